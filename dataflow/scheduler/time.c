// The resolution of time, and its units.
#include "dataflow/scheduler/time.h"

#include "dataflow/scheduler/kernel.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { UNIT_COUNT = 6, LAST_UNIT_EXPONENT = 3 * (UNIT_COUNT - 1) };

const double femtoseconds_of_unit[UNIT_COUNT] = {1, 1e3, 1e6, 1e9, 1e12, 1e15};
static const char *const symbols[UNIT_COUNT] = {"fs", "ps", "ns", "us", "ms", "s"};
static const char *const enumerators[UNIT_COUNT] = {"SC_FS", "SC_PS", "SC_NS", "SC_US", "SC_MS", "SC_SEC"};

void format_femtoseconds(uint64_t count, int exponent, char text[OFL_SC_TIME_TEXT_BYTES]) {
    for (; count % 10 == 0 && exponent < LAST_UNIT_EXPONENT; exponent++)
        count /= 10;
    int unit = exponent < LAST_UNIT_EXPONENT ? exponent / 3 : UNIT_COUNT - 1;
    snprintf(text, OFL_SC_TIME_TEXT_BYTES, "%" PRIu64 "%.*s %s", count, count ? exponent - 3 * unit : 0,
             "000000000000", symbols[unit]);
}

void ofl_sc_format_time(uint64_t time, char text[OFL_SC_TIME_TEXT_BYTES]) {
    format_femtoseconds(time, (int)lround(log10(kernel.femtoseconds_of_tick)), text);
}

int ofl_sc_parse_unit(const char *symbol) {
    bool is_given = symbol && *symbol;
    for (int unit = 0; is_given && unit < UNIT_COUNT; unit++)
        if (strcmp(symbol, symbols[unit]) == 0 || strcmp(symbol, enumerators[unit]) == 0)
            return unit;
    REPORT(ERROR, TIME_CONVERSION_FAILED, is_given ? "invalid unit given" : "no time unit given");
    return -1;
}

bool is_power_of_ten(double value) {
    return value > 0 && log10(value) == floor(log10(value));
}

static const char *fault_in_setting(double value) {
    if (value < 0)
        return "value not positive";
    if (value > 0 && !is_power_of_ten(value))
        return "value not a power of ten";
    return kernel.is_running ? "simulation running" : NULL;
}

static const char too_late[] = "sc_time object(s) constructed";
static const char repeated[] = "already specified";

void ofl_sc_set_time_resolution(double value, int unit) {
    static bool is_set;
    double tick = value * femtoseconds_of_unit[unit];
    const char *fault = fault_in_setting(value);
    if (!fault)
        fault = is_set                       ? repeated
                : kernel.is_resolution_fixed ? too_late
                : tick < 1                   ? "value smaller than 1 fs"
                                             : NULL;
    if (fault) {
        REPORT(ERROR, SET_TIME_RESOLUTION, "%s", fault);
        return;
    }
    double default_unit = (double)kernel.default_time_unit * (kernel.femtoseconds_of_tick / tick);
    if (default_unit < 1)
        REPORT(WARNING, DEFAULT_TIME_UNIT_CHANGED, "%s", "");
    kernel.default_time_unit = default_unit < 1 ? 1 : (uint64_t)default_unit;
    kernel.femtoseconds_of_tick = tick;
    for (int each = 0; each < UNIT_COUNT; each++)
        kernel.ticks_of_unit[each] = femtoseconds_of_unit[each] / tick;
    is_set = true;
}

void ofl_sc_set_default_time_unit(double value, int unit) {
    static bool is_set;
    double ticks = value * femtoseconds_of_unit[unit] / kernel.femtoseconds_of_tick;
    const char *fault = fault_in_setting(value);
    if (!fault)
        fault = kernel.is_resolution_fixed ? too_late
                : is_set                   ? repeated
                : ticks < 1                ? "value smaller than time resolution"
                                           : NULL;
    if (fault) {
        REPORT(ERROR, SET_DEFAULT_TIME_UNIT, "%s", fault);
        return;
    }
    kernel.default_time_unit = (uint64_t)ticks;
    is_set = true;
}
