#include "libofl/report/figures.h"

#include <stdio.h>

static struct figure scaled(double value, double step, const char *const *units, size_t unit_count) {
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < unit_count; unit++)
        value /= step;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%s", unit > 0 && value < 100, value, units[unit]);
    return figure;
}

struct figure as_count(uint64_t count) {
    static const char *const units[] = {"", "k", "M", "G", "T"};
    return scaled((double)count, 1000, units, sizeof units / sizeof *units);
}

struct figure as_bytes(uint64_t bytes) {
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    return scaled((double)bytes, 1024, units, sizeof units / sizeof *units);
}

struct figure as_time(uint64_t nanoseconds) {
    static const char *const units[] = {" ns", " us", " ms", " s"};
    return scaled((double)nanoseconds, 1000, units, sizeof units / sizeof *units);
}
