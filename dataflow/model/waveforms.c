// Writes value change dumps (IEEE 1364), laid out as Accellera's are so that the two can be compared.
#include "dataflow/model/waveforms.h"

#include "dataflow/base/failure.h"
#include "dataflow/model/objects.h"
#include "dataflow/scheduler/time.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { CODE_LETTERS = 5, MOST_VARIABLES = 26 * 26 * 26 * 26 * 26 };

struct variable {
    struct ofl_sc_wave wave;
    char *name;
    char code[CODE_LETTERS + 1];
    uint64_t number;
    char *bits;
    bool is_signal;
};

// A time in the file's unit. If that is finer than a tick, `fraction` counts the delta cycles within the
// tick.
struct file_time {
    uint64_t whole;
    uint64_t fraction;
};

struct ofl_sc_vcd {
    char *path;
    FILE *file;
    ARRAY(struct variable) variables;
    double unit; // in femtoseconds, or 0 until it is chosen
    bool shows_deltas;
    bool has_begun;
    struct file_time last;
    char *scratch; // as long as the widest variable
};

bool waveforms_are_discarded;
static struct ofl_sc_list open_files;
static bool has_remote_values;

struct ofl_sc_vcd *ofl_sc_vcd_open(const char *name) {
    if (!name || !*name)
        REPORT(ERROR, TRACING_FOPEN_FAILED, "no name given");
    struct ofl_sc_vcd *vcd = allocate(1, sizeof *vcd);
    vcd->path = format_text("%s.vcd", name ? name : "");
    APPEND(open_files) = vcd;
    set_watch(OFL_SC_WATCH_CYCLES, true);
    return vcd;
}

static FILE *file_of(struct ofl_sc_vcd *vcd) {
    if (!vcd->file)
        vcd->file = fopen(waveforms_are_discarded ? "/dev/null" : vcd->path, "we");
    if (!vcd->file) {
        REPORT(ERROR, TRACING_FOPEN_FAILED, "%s", vcd->path);
        fatal("cannot write %s", vcd->path);
    }
    return vcd->file;
}

void ofl_sc_vcd_comment(struct ofl_sc_vcd *vcd, const char *text) {
    FILE *file = file_of(vcd);
    fputs("$comment\n", file);
    // The keyword would end the comment.
    for (; *text; text++)
        fputc(strncmp(text, "$end", 4) == 0 ? '_' : *text, file);
    fputs("\n$end\n\n", file);
}

void ofl_sc_vcd_show_deltas(struct ofl_sc_vcd *vcd, bool shows) {
    vcd->shows_deltas = shows;
}

static void format_unit(double femtoseconds, char text[OFL_SC_TIME_TEXT_BYTES]) {
    format_femtoseconds(1, (int)lround(log10(femtoseconds)), text);
}

void ofl_sc_vcd_set_unit(struct ofl_sc_vcd *vcd, double value, int unit) {
    double femtoseconds = round(value * femtoseconds_of_unit[unit]);
    if (vcd->has_begun) {
        REPORT(ERROR, TRACING_ALREADY_INITIALIZED,
               "%s\n\tTimescale unit cannot be changed once tracing has begun.\n"
               "\tTo change the scale, create a new trace file.",
               vcd->path);
    } else if (!is_power_of_ten(femtoseconds) || femtoseconds > 1e17) {
        REPORT(ERROR, TRACING_INVALID_TIMESCALE_UNIT, "not a power of ten: %.0f fs", femtoseconds);
    } else {
        char text[OFL_SC_TIME_TEXT_BYTES];
        vcd->unit = femtoseconds;
        format_unit(femtoseconds, text);
        REPORT(INFO, TRACING_TIMESCALE_UNIT, "%s%s (%s)", text, femtoseconds >= 1e15 ? "ec" : "", vcd->path);
    }
}

void ofl_sc_vcd_add(struct ofl_sc_vcd *vcd, const char *name, const struct ofl_sc_wave *wave) {
    if (vcd->has_begun) {
        REPORT(ERROR, TRACING_ALREADY_INITIALIZED,
               "sc_trace() failed:\n\tNo traces can be added to '%s' once trace recording has started.\n"
               "\tTo add tracing of '%s', create a new trace file.",
               vcd->path, name);
        return;
    }
    if (vcd->variables.count == MOST_VARIABLES)
        fatal("%s has more than %d variables", vcd->path, MOST_VARIABLES);
    struct variable variable = {.wave = *wave, .name = copy_text(name)};
    uint32_t rest = vcd->variables.count;
    for (int i = CODE_LETTERS; i-- > 0; rest /= 26)
        variable.code[i] = (char)('a' + rest % 26);
    if (wave->kind == OFL_SC_EVENT)
        variable.number = wave->number(wave->object);
    APPEND(vcd->variables) = variable;
}

static int compare_addresses(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)(*(struct variable *const *)a)->wave.object;
    uintptr_t right = (uintptr_t)(*(struct variable *const *)b)->wave.object;
    return (left > right) - (left < right);
}

static void mark_signal(struct ofl_sc_signal *signal, const struct ofl_sc_list *sorted) {
    // The next value follows the current one.
    uint32_t low = 0;
    for (uint32_t high = sorted->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if ((uintptr_t)((struct variable *)sorted->items[middle])->wave.object < (uintptr_t)signal->value)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < sorted->count; low++) {
        struct variable *variable = sorted->items[low];
        if ((uintptr_t)variable->wave.object >= (uintptr_t)signal->next_value)
            break;
        variable->is_signal = signal->is_traced = true;
    }
}

void waveforms_mark_signals(void) {
    has_remote_values = true;
    struct ofl_sc_list sorted = {0};
    for (uint32_t i = 0; i < open_files.count; i++) {
        struct ofl_sc_vcd *vcd = open_files.items[i];
        for (uint32_t k = 0; k < vcd->variables.count; k++)
            APPEND(sorted) = &vcd->variables.items[k];
    }
    if (sorted.count == 0)
        return;
    qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_addresses);
    for (uint32_t i = 0; i < objects[OFL_SC_CHANNEL].count; i++) {
        const struct ofl_sc_channel *channel =
            ((struct ofl_sc_object *)objects[OFL_SC_CHANNEL].items[i])->part;
        if (channel->kind == OFL_SC_SIGNAL || channel->kind == OFL_SC_CLOCK)
            mark_signal(channel->part, &sorted);
    }
    RELEASE(sorted);
}

// The other ranks send only the signals that were traced when simulation began.
static void warn_of_local_values(const struct ofl_sc_vcd *vcd) {
    for (uint32_t i = 0; has_remote_values && !waveforms_are_discarded && i < vcd->variables.count; i++) {
        if (!vcd->variables.items[i].is_signal) {
            say("%s shows rank 0's copy of '%s'. Other ranks send only signals that are traced before the "
                "first sc_start",
                vcd->path, vcd->variables.items[i].name);
            return;
        }
    }
}

// Names are paths. A scope's own variables come first, as they were added, and then its scopes by name.
static int compare_paths(const void *a, const void *b) {
    const struct variable *left = *(struct variable *const *)a;
    const struct variable *right = *(struct variable *const *)b;
    for (const char *x = left->name, *y = right->name;;) {
        size_t x_length = strcspn(x, ".");
        size_t y_length = strcspn(y, ".");
        if (!x[x_length] || !y[y_length])
            return x[x_length] ? 1 : y[y_length] ? -1 : (left > right) - (left < right);
        int order = strncmp(x, y, x_length < y_length ? x_length : y_length);
        if (order || x_length != y_length)
            return order ? order : x_length < y_length ? -1 : 1;
        x += x_length + 1;
        y += y_length + 1;
    }
}

// A viewer takes brackets for a range of bits, and white space for the end of the name.
static void make_name_legal(char *name) {
    if (strpbrk(name, "[]"))
        REPORT(WARNING, TRACING_OBJECT_NAME_FILTERED,
               "%s:\n\tTraced objects found with name containing [], which may be\n"
               "\tinterpreted by the waveform viewer in unexpected ways.\n"
               "\tSo the [] is automatically replaced by ().",
               name);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '[' ? '(' : *at == ']' ? ')' : (unsigned char)*at <= ' ' ? '_' : *at);
}

// Leaves the scopes of the name `from` that the name `to` is not in, and enters its others. Returns its last
// part.
static const char *change_scope(FILE *file, const char *from, const char *to) {
    size_t common = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '.')
            common = i + 1;
    for (from += common; (from = strchr(from, '.')); from++)
        fputs("$upscope $end\n", file);
    to += common;
    for (const char *dot; (dot = strchr(to, '.')); to = dot + 1)
        fprintf(file, "$scope module %.*s $end\n", (int)(dot - to), to);
    return to;
}

static void declare_variables(struct ofl_sc_vcd *vcd) {
    static const char *const types[] = {"wire", "wire", "real", "time", "event", "wire"};
    uint32_t count = vcd->variables.count;
    SCOPED struct variable **sorted = allocate(count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = &vcd->variables.items[i];
        make_name_legal(sorted[i]->name);
    }
    qsort(sorted, count, sizeof *sorted, compare_paths);
    fputs("$scope module SystemC $end\n", vcd->file);
    for (uint32_t i = 0; i < count; i++) {
        const struct variable *variable = sorted[i];
        const char *name = change_scope(vcd->file, i > 0 ? sorted[i - 1]->name : "", variable->name);
        int width = variable->wave.width;
        if (width <= 0) {
            REPORT(ERROR, TRACING_OBJECT_IGNORED, "'%s' has 0 bits", variable->name);
            continue;
        }
        fprintf(vcd->file, "$var %s  % 3d  %s  %s", types[variable->wave.kind], width, variable->code, name);
        if (width == 1)
            fputs("       $end\n", vcd->file);
        else
            fprintf(vcd->file, " [%d:0]  $end\n", width - 1);
    }
    change_scope(vcd->file, count > 0 ? sorted[count - 1]->name : "", "");
    fputs("$upscope $end\n$enddefinitions  $end\n\n", vcd->file);
}

// Takes the variable's present value, and returns whether it differs from the last.
static bool refresh(struct ofl_sc_vcd *vcd, struct variable *variable) {
    const struct ofl_sc_wave *wave = &variable->wave;
    if (wave->width <= 0)
        return false;
    if (wave->kind != OFL_SC_BITS) {
        uint64_t before = variable->number;
        variable->number = wave->number(wave->object);
        return variable->number != before;
    }
    wave->bits(wave->object, vcd->scratch);
    if (memcmp(variable->bits, vcd->scratch, (size_t)wave->width) == 0)
        return false;
    memcpy(variable->bits, vcd->scratch, (size_t)wave->width);
    return true;
}

// A number that does not fit its width is unknown.
static void spell_number(const struct variable *variable) {
    int width = variable->wave.width;
    uint64_t number = variable->number;
    bool is_signed = variable->wave.kind == OFL_SC_SIGNED;
    bool is_negative = is_signed && (int64_t)number < 0;
    bool fits = width >= 64 || (is_negative ? ~number : number) >> (width - is_signed) == 0;
    for (int bit = 0; bit < width; bit++)
        variable->bits[width - 1 - bit] =
            (char)(!fits ? 'x' : '0' + (bit < 64 ? number >> bit & 1 : is_negative));
}

// The program's locale may have a decimal comma.
static void write_real(FILE *file, const char *format, double value) {
    static locale_t plain;
    if (!plain)
        plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t before = uselocale(plain);
    fprintf(file, format, value);
    uselocale(before);
}

static void write_value(FILE *file, const struct variable *variable) {
    if (variable->wave.kind == OFL_SC_EVENT) {
        fprintf(file, "1%s\n", variable->code);
        return;
    }
    if (variable->wave.kind == OFL_SC_REAL) {
        double value;
        memcpy(&value, &variable->number, sizeof value);
        write_real(file, "r%.16g ", value);
        fprintf(file, "%s\n", variable->code);
        return;
    }
    if (variable->wave.kind != OFL_SC_BITS)
        spell_number(variable);
    // A reader extends a value to the left with its first digit, or with 0 if that is 1.
    const char *bits = variable->bits;
    while (bits[0] != '1' && (bits[1] == bits[0] || (bits[0] == '0' && bits[1] == '1')))
        bits++;
    fprintf(file, variable->wave.width == 1 ? "%s%s\n" : "b%s %s\n", bits, variable->code);
}

static uint64_t units_of_tick(const struct ofl_sc_vcd *vcd) {
    return (uint64_t)llround(kernel.femtoseconds_of_tick / vcd->unit);
}

static struct file_time time_in(const struct ofl_sc_vcd *vcd) {
    uint64_t deltas = vcd->shows_deltas ? kernel.deltas - kernel.deltas_before_now : 0;
    uint64_t finer = units_of_tick(vcd);
    if (finer > 1)
        return (struct file_time){kernel.now + deltas / finer, deltas % finer};
    uint64_t ticks = (uint64_t)llround(vcd->unit / kernel.femtoseconds_of_tick);
    return (struct file_time){kernel.now / ticks + deltas, kernel.now % ticks};
}

static bool is_later(struct file_time time, struct file_time than) {
    return time.whole > than.whole || (time.whole == than.whole && time.fraction > than.fraction);
}

static void write_time(const struct ofl_sc_vcd *vcd, const char *before, struct file_time time,
                       const char *after) {
    fprintf(vcd->file, "%s%" PRIu64, before, time.whole);
    if (units_of_tick(vcd) > 1)
        fprintf(vcd->file, "%0*" PRIu64, (int)lround(log10((double)units_of_tick(vcd))), time.fraction);
    fputs(after, vcd->file);
}

static void begin_file(struct ofl_sc_vcd *vcd) {
    FILE *file = file_of(vcd);
    vcd->has_begun = true;
    warn_of_local_values(vcd);
    char unit[OFL_SC_TIME_TEXT_BYTES];
    bool is_default = vcd->unit == 0;
    if (is_default)
        vcd->unit = kernel.femtoseconds_of_tick;
    format_unit(vcd->unit, unit);
    // Accellera's library keeps this from the logs of its own tests.
    if (is_default && !getenv("SYSTEMC_REGRESSION"))
        REPORT(INFO, TRACING_TIMESCALE_DEFAULT, "%s (%s)", unit, vcd->path);
    char date[64];
    strftime(date, sizeof date, "%b %d, %Y       %H:%M:%S",
             localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    fprintf(file, "$date\n     %s\n$end\n\n$version\n ofl\n$end\n\n$timescale\n     %s\n$end\n\n", date,
            unit);
    size_t widest = 0;
    for (uint32_t i = 0; i < vcd->variables.count; i++) {
        struct variable *variable = &vcd->variables.items[i];
        size_t width = variable->wave.width > 0 ? (size_t)variable->wave.width : 0;
        variable->bits = allocate(width + 1, 1);
        widest = width > widest ? width : widest;
    }
    vcd->scratch = allocate(widest, 1);
    declare_variables(vcd);

    vcd->last = time_in(vcd);
    write_real(file, "$comment\nAll initial values are dumped below at time %g",
               (double)kernel.now * kernel.femtoseconds_of_tick * 1e-15);
    write_time(vcd, " sec = ", vcd->last, " timescale units.\n$end\n\n$dumpvars\n");
    for (uint32_t i = 0; i < vcd->variables.count; i++) {
        struct variable *variable = &vcd->variables.items[i];
        if (refresh(vcd, variable) || (variable->wave.kind != OFL_SC_EVENT && variable->wave.width > 0))
            write_value(file, variable);
        else
            fputc('\n', file);
    }
    fputs("$end\n\n", file);
}

static const char finer_unit_advice[] =
    "\n\tUse 'tracefile->set_time_unit(double, sc_time_unit);' to increase the time resolution.";

// Returns whether the present values belong in the file.
static bool check_time(struct ofl_sc_vcd *vcd, struct file_time time, bool is_end_of_delta) {
    static bool has_explained_deltas;
    bool is_rounded = units_of_tick(vcd) <= 1 && time.fraction != 0;
    if (!is_rounded && !vcd->shows_deltas)
        return true;
    char now[OFL_SC_TIME_TEXT_BYTES];
    char unit[OFL_SC_TIME_TEXT_BYTES];
    ofl_sc_format_time(kernel.now, now);
    format_unit(vcd->unit, unit);
    if (is_rounded)
        REPORT(WARNING, TRACING_VCD_TIME_RESOLUTION,
               "\n\tCurrent kernel time is %s\n\tVCD trace time unit is %s%s", now, unit, finer_unit_advice);
    if (!vcd->shows_deltas)
        return true;
    if (!is_end_of_delta) {
        if (is_later(time, vcd->last))
            vcd->last = time;
        return false;
    }
    if (!has_explained_deltas)
        REPORT(INFO, TRACING_VCD_DELTA_CYCLE, "%s", unit);
    has_explained_deltas = true;
    if (kernel.deltas > kernel.deltas_before_now || is_later(time, vcd->last))
        return true;
    REPORT(WARNING, TRACING_REVERSED_TIME,
           "\n\tThis can occur when delta cycle tracing is activated.\n\tSome delta cycles at %s are not "
           "shown in vcd.%s",
           now, finer_unit_advice);
    return false;
}

static void sample(struct ofl_sc_vcd *vcd, bool is_end_of_delta) {
    if (is_end_of_delta && !vcd->shows_deltas)
        return;
    if (!vcd->has_begun) {
        begin_file(vcd);
        return;
    }
    struct file_time time = time_in(vcd);
    if (!check_time(vcd, time, is_end_of_delta))
        return;
    bool has_change = false;
    for (uint32_t i = 0; i < vcd->variables.count; i++) {
        if (!refresh(vcd, &vcd->variables.items[i]))
            continue;
        if (!has_change)
            write_time(vcd, "#", time, "\n");
        has_change = true;
        write_value(vcd->file, &vcd->variables.items[i]);
    }
    if (has_change)
        fputc('\n', vcd->file);
}

void waveforms_sample(bool is_end_of_delta) {
    for (uint32_t i = open_files.count; i-- > 0;)
        sample(open_files.items[i], is_end_of_delta);
}

void ofl_sc_vcd_close(struct ofl_sc_vcd *vcd) {
    SCOPED char *path = vcd->path;
    bool has_begun = vcd->has_begun;
    list_remove(&open_files, vcd);
    if (has_begun && is_later(time_in(vcd), vcd->last))
        write_time(vcd, "#", time_in(vcd), "\n");
    if (vcd->file && (ferror(vcd->file) | fclose(vcd->file)))
        say("cannot write %s: %m", path);
    for (uint32_t i = 0; i < vcd->variables.count; i++) {
        free(vcd->variables.items[i].name);
        free(vcd->variables.items[i].bits);
    }
    RELEASE(vcd->variables);
    free(vcd->scratch);
    free(vcd);
    if (!has_begun)
        REPORT(WARNING, TRACING_CLOSE_EMPTY_FILE, "%s", path);
}
