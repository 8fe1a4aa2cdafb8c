// Routes to a private or reduced variable in C: pointers, threads' variables and host calls.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2 OFL_DEVICE=host
// test-declined
#include "expect.h"
#include <stdio.h>
#include <string.h>

enum { COUNT = 600 };

struct totals {
    int hits;
    char text[8];
};

static _Thread_local long visits;
static int logged;
static int results[COUNT];

static void visit(struct totals *totals) {
    totals->hits++;
    visits += 2;
}

static void pointers(int width) {
    struct totals totals = {.hits = 1};
    long *bins = calloc(width, sizeof *bins);
    char text[8] = "old";
    char *line = text;
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : totals.hits, visits, *(long(*)[width])bins) __private(text) {
            visit(&totals);
            bins[i % width] += i;
            results[i] = line[0] == 'o';
            if (i % 100 == 0) {
                snprintf(line, sizeof text, "%d", i);
                results[i] = text[0] == '0' + i / 100;
            }
        }
    EXPECT(totals.hits == 1 + COUNT && visits == 2 * COUNT && bins[0] == 89700 && bins[1] == 90000);
    EXPECT(strcmp(text, "old") == 0);
    for (int i = 0; i < COUNT; i++)
        EXPECT(results[i] == 1);
    free(bins);
}

__outer_call static void log_on_host(int amount) {
    logged += amount;
}

// No device can send that function to a copy.
static void host_calls(void) {
    __offload_for (int i = 0; i < COUNT; i++)
        __private(logged) {
            log_on_host(i);
            results[i] = logged;
        }
    for (int i = 0; i < COUNT; i++)
        EXPECT(results[i] == i && logged == 0);
}

int main(void) {
    pointers(2);
    host_calls();
}
