// Runs and checks data sets. For each it prints: kernel, set, its throughput, and the paper's on its GPU.
//
//   PROGRAM [--check] [--resident] [KERNEL...]
//
// --check runs each kernel's small set just once. --resident keeps the arrays on the device while they are
// timed.
#include <ofl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "examples/hpec/hpec.h"
#include "examples/support/device.h"
#include "examples/support/device_clock.h"

enum { LINE = 1 << 15, MOST_ARRAYS = 8, LEAST_RUNS = 2, MOST_RUNS = 100 };

static const double SECONDS_A_SET = 0.05;

// The work of a run is in units that make its throughput GFLOPS; for CT GB/s, and for DB millions of
// transactions a second. It is table II's, which for GA and DB is that of one generation or cycle.
//
// For SVD, table II has under five operations an element, which cannot be a whole decomposition. These rows
// have the usual count for U, S and V instead: 6 m n^2 + 20 n^3, and four times that for complex numbers.
static const struct row {
    const char *kernel;
    bool (*run)(int set);
    int set;
    bool is_small;
    double work;
    double paper;
} ROWS[] = {
    {"TDFIR", run_tdfir, 1, false, 268.4e-3, 97.506},
    {"TDFIR", run_tdfir, 2, true, 1.97e-3, 23.130},
    {"FDFIR", run_fdfir, 1, false, 34e-3, 61.681},
    {"FDFIR", run_fdfir, 2, true, 2.21e-3, 11.955},
    {"CT", run_corner_turn, 1, true, 2e-3, 17.177},
    {"CT", run_corner_turn, 2, false, 30e-3, 35.545},
    {"PM", run_pattern_match, 1, true, 1.21e-3, 7.761},
    {"PM", run_pattern_match, 2, false, 13.59e-3, 21.241},
    {"CFAR", run_cfar, 1, true, 0.17e-3, 2.234},
    {"CFAR", run_cfar, 2, false, 150.5e-3, 17.319},
    {"CFAR", run_cfar, 3, false, 41.1e-3, 13.962},
    {"CFAR", run_cfar, 4, false, 17.7e-3, 8.301},
    {"GA", run_genetic, 1, true, 0.011e-3 * 500, 1.177},
    {"GA", run_genetic, 2, false, 0.51e-3 * 2000, 8.571},
    {"GA", run_genetic, 3, false, 0.015e-3 * 500, 0.589},
    {"GA", run_genetic, 4, false, 0.11e-3 * 5000, 2.249},
    {"QR", run_qr, 1, false, 397e-3, 54.309},
    {"QR", run_qr, 2, true, 30.5e-3, 5.679},
    {"QR", run_qr, 3, false, 45e-3, 6.686},
    {"SVD", run_svd, 1, false, 200e-3, 4.175},
    {"SVD", run_svd, 2, true, 32.8e-3, 2.684},
    {"DB", run_database, 1, true, 440e-6 * 1000, 126.8},
    {"DB", run_database, 2, false, 700e-6 * 1000, 8.459},
};

static bool check_only;
static bool resident;

static struct trial {
    void *arrays[MOST_ARRAYS];
    size_t bytes[MOST_ARRAYS];
    int array_count;
    int runs;
    double start;
    double total;
    double best;
} trial;

// Whole cache lines, since a line that a resident array shares with other data is fetched at each launch.
void *new_array(size_t count, size_t size) {
    size_t bytes = (count * size + LINE - 1) / LINE * LINE;
    void *array = trial.array_count < MOST_ARRAYS ? aligned_alloc(LINE, bytes) : NULL;
    if (!array) {
        fputs("there is no room for another array\n", stderr);
        exit(EXIT_FAILURE);
    }
    trial.arrays[trial.array_count] = array;
    trial.bytes[trial.array_count++] = bytes;
    return memset(array, 0, bytes);
}

// The first run builds the kernel, so it does not use up the time for a set.
bool another_run(void) {
    double seconds = seconds_after_kernels() - trial.start;
    if (trial.runs == 0) {
        for (int k = 0; resident && k < trial.array_count; k++)
            ofl_resident_begin(trial.arrays[k], trial.bytes[k]);
        trial.best = INFINITY;
    } else {
        trial.best = fmin(trial.best, seconds);
        trial.total += trial.runs > 1 ? seconds : 0;
    }
    bool enough = trial.runs >= MOST_RUNS || (trial.runs >= LEAST_RUNS && trial.total > SECONDS_A_SET);
    if (check_only ? trial.runs == 1 : enough) {
        for (int k = 0; resident && k < trial.array_count; k++)
            ofl_resident_end(trial.arrays[k]);
        return false;
    }
    trial.runs++;
    trial.start = seconds_after_kernels();
    return true;
}

static bool run_row(const struct row *row) {
    trial = (struct trial){0};
    bool right = row->run(row->set - 1);
    if (right)
        printf("%s %d %.4f %.3f\n", row->kernel, row->set, row->work / trial.best, row->paper);
    else
        fprintf(stderr, "%s, set %d: the result is wrong\n", row->kernel, row->set);
    fflush(stdout);
    for (int k = 0; k < trial.array_count; k++)
        free(trial.arrays[k]);
    return right;
}

// With no name, runs them all.
static bool run_kernel(const char *name) {
    bool right = true;
    bool found = false;
    for (const struct row *row = ROWS; row < ROWS + sizeof ROWS / sizeof *ROWS; row++) {
        if ((name && strcmp(name, row->kernel) != 0) || (check_only && !row->is_small))
            continue;
        found = true;
        right &= run_row(row);
    }
    if (!found)
        fprintf(stderr, "%s is neither an option nor a kernel\n", name);
    return right && found;
}

int main(int count, char **arguments) {
    name_a_device();
    bool right = true;
    bool named = false;
    for (int k = 1; k < count; k++) {
        if (strcmp(arguments[k], "--check") == 0) {
            check_only = true;
        } else if (strcmp(arguments[k], "--resident") == 0) {
            resident = true;
        } else {
            named = true;
            right &= run_kernel(arguments[k]);
        }
    }
    right &= named || run_kernel(NULL);
    ofl_stats stats;
    ofl_get_stats(&stats);
    if (stats.launches)
        printf("device %s\n", stats.device);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
