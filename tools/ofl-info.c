// ofl-info: lists the devices, says which is the best and why, and tests the one in use for a second.
#include "libofl/base/clock.h"
#include "libofl/report/describe.h"

#include <inttypes.h>
#include <ofl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NODE_COUNT = 4096, STEPS = 16, EXIT_USAGE = 2 };

static const char usage[] = "usage: ofl-info [--no-test | --help | --version]\n"
                            "Lists the devices that offloaded code can run on, and tests the one in use.\n"
                            "OFL_DEVICE, OFL_CACHE and the other settings apply as in any program.\n";

struct node {
    const struct node *next;
    uint32_t key;
    float weight;
};

static struct node nodes[NODE_COUNT];
static float results[NODE_COUNT];

static void link_nodes(void) {
    for (uint32_t i = 0; i < NODE_COUNT; i++)
        nodes[i] = (struct node){&nodes[(i * 1237 + 11) % NODE_COUNT], i * 2654435761U, 1 + (float)i / 7};
}

static float walk(const struct node *node, uint32_t round) {
    float value = (float)round;
    for (int step = 0; step < STEPS; step++, node = node->next)
        value = (value + (float)(node->key >> 20)) / node->weight;
    return value;
}

// Covers pointers, arithmetic, a reduction and a host call. Returns whether the host agrees with all of it.
static bool run_round(uint32_t round) {
    uint32_t keys = 0;
    pid_t process = 0;
    __offload_for (int i = 0; i < NODE_COUNT; i++)
        __reduce(^ : keys) {
            results[i] = walk(&nodes[i], round);
            keys ^= nodes[i].key + round;
            if (i == 0)
                process = getpid();
        }
    bool agrees = process == getpid();
    for (int i = 0; i < NODE_COUNT; i++) {
        agrees &= results[i] == walk(&nodes[i], round);
        keys ^= nodes[i].key + round;
    }
    return agrees && keys == 0;
}

static bool test(void) {
    link_nodes();
    int64_t start = clock_now();
    bool passed = run_round(0);
    int64_t built = clock_now();
    uint32_t rounds = 1;
    for (; passed && clock_now() - built < SECOND; rounds++)
        passed = run_round(rounds);
    ofl_stats stats;
    ofl_get_stats(&stats);
    if (passed)
        printf("self-test      passed on %s: %u loops, of which the first took %" PRId64 " ms\n",
               stats.device, rounds, (built - start) / MILLISECOND);
    else
        printf("self-test      FAILED on %s: loop %u differs from the host's\n", stats.device, rounds);
    return passed;
}

int main(int argc, char **argv) {
    const char *option = argc > 1 ? argv[1] : "";
    if (argc == 2 && strcmp(option, "--help") == 0)
        return fputs(usage, stdout) < 0;
    if (argc == 2 && strcmp(option, "--version") == 0)
        return puts("ofl-info " OFL_VERSION) < 0;
    if (argc > 2 || (argc == 2 && strcmp(option, "--no-test") != 0)) {
        fprintf(stderr, "ofl-info: unexpected argument '%s'\n%s", argv[argc - 1], usage);
        return EXIT_USAGE;
    }
    // Left to itself, the test would run on the host.
    if (argc == 1 && !getenv("OFL_DEVICE"))
        ofl_set_option("DEVICE", "best");
    if (__offload_describe(stdout) != OFL_OK)
        return EXIT_FAILURE;
    fflush(stdout);
    return argc == 2 || test() ? EXIT_SUCCESS : EXIT_FAILURE;
}
