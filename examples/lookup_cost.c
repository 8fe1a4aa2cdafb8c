// What a warm lookup in the `paged` cache costs, against a plain load.
//
// Each loop runs twice, with all of its data on the device. With its ranges preloaded it has no lookups.
// Without, and without the passes for resident data, each access looks its line up first.
//
//   lookup_cost [MEBIBYTES]
#include "examples/support/device.h"
#include "examples/support/device_clock.h"
#include "examples/support/random.h"

#include <math.h>
#include <ofl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 256, PASSES = 4, WALKS = 1 << 22, DEPTH = 20, TREE_ITEMS = 1 << 23, RUNS = 6 };

struct data {
    const uint32_t *items;
    uint32_t *results;
    long count;
};

// Each gives a sum of what it has read. This one makes a load and a store in each iteration.
static uint32_t scale(struct data data) {
    const uint32_t *items = data.items;
    uint32_t *results = data.results;
    __offload_for (long i = 0; i < data.count; i++)
        __cache(paged) results[i] = 2 * items[i];
    return 0;
}

// Each load gives the address of the next, as in the search of a tree.
static uint32_t chase(struct data data) {
    const uint32_t *items = data.items;
    uint32_t sum = 0;
    __offload_for (uint32_t walk = 0; walk < WALKS; walk++)
        __cache(paged) __reduce(+ : sum) {
            uint32_t item = walk;
            for (int level = 0; level < DEPTH; level++)
                item = items[(item + walk) & (TREE_ITEMS - 1)];
            sum += item;
        }
    return sum;
}

// Nothing but loads, which overlap as far as the device allows.
static uint32_t add_up(struct data data) {
    const uint32_t *items = data.items;
    long columns = data.count / ROWS;
    uint32_t sum = 0;
    __offload_for (long i = 0; i < PASSES * columns; i++)
        __cache(paged) __reduce(+ : sum) {
            const uint32_t *column = items + i % columns;
            for (long row = 0; row < ROWS; row++)
                sum += column[row * columns];
        }
    return sum;
}

static const struct loop {
    const char *name;
    uint32_t (*run)(struct data);
} LOOPS[] = {{"stream", scale}, {"chase", chase}, {"sum", add_up}};
enum { LOOP_COUNT = sizeof LOOPS / sizeof *LOOPS };

struct outcome {
    double seconds;
    uint32_t check;
};

static struct outcome time_loop(const struct loop *loop, struct data data) {
    struct outcome outcome = {INFINITY, 0};
    memset(data.results, 0, data.count * sizeof *data.results);
    ofl_resident_begin(data.results, data.count * sizeof *data.results);
    for (int run = 0; run < RUNS; run++) {
        double start = seconds_after_kernels();
        outcome.check = loop->run(data);
        outcome.seconds = fmin(outcome.seconds, seconds_after_kernels() - start);
    }
    ofl_resident_end(data.results);
    for (long i = 0; i < data.count; i++)
        outcome.check += data.results[i];
    return outcome;
}

// In a process of its own, since the option holds from the first launch on.
static bool time_loops(struct data data, bool looks_up, struct outcome *outcomes) {
    int status = 1;
    pid_t child = fork();
    if (child != 0)
        return child > 0 && waitpid(child, &status, 0) == child && status == 0;
    ofl_set_option("RANGES", looks_up ? "off" : "on");
    if (looks_up)
        ofl_set_option("DISABLE", "resident_arrays");
    ofl_resident_begin(data.items, data.count * sizeof *data.items);
    for (int k = 0; k < LOOP_COUNT; k++)
        outcomes[k] = time_loop(&LOOPS[k], data);
    exit(EXIT_SUCCESS);
}

int main(int argc, char **argv) {
    name_a_device();
    enum { ALIGNMENT = 1 << 15 };
    long count = (argc > 1 ? atol(argv[1]) : 512) * (1 << 20) / (long)sizeof(uint32_t);
    uint32_t *items = count >= TREE_ITEMS ? aligned_alloc(ALIGNMENT, 2 * count * sizeof *items) : NULL;
    if (!items) {
        fprintf(stderr, "usage: %s [MEBIBYTES], for at least 32 that fit in memory twice\n", argv[0]);
        return 2;
    }
    for (long i = 0; i < count; i++)
        items[i] = scramble(i);
    struct data data = {items, items + count, count};
    struct outcome *plain =
        mmap(NULL, 2 * LOOP_COUNT * sizeof *plain, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct outcome *looked_up = plain + LOOP_COUNT;
    bool is_right =
        plain != MAP_FAILED && time_loops(data, false, plain) && time_loops(data, true, looked_up);
    for (int k = 0; k < LOOP_COUNT && is_right; k++) {
        printf("%s: plain loads %.3f ms, warm lookups %.3f ms: %.2f times\n", LOOPS[k].name,
               plain[k].seconds * 1e3, looked_up[k].seconds * 1e3, looked_up[k].seconds / plain[k].seconds);
        is_right = plain[k].check == looked_up[k].check;
    }
    free(items);
    return !is_right;
}
