// A scene crosses once, whether or not the program asks for it to be kept. After that only changes do.
// test-flags: -pthread
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 -fsanitize=address OFL_CACHE=paged OLD_LINUX=1
#include "expect.h"
#include "observed.h"
#include "restricted_linux.h"

#include <ofl.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { NODES = 40000 };

struct node {
    struct node *next;
    long value;
    long visits;
};

static struct node *nodes[NODES];

static long visit_all(const long *weights) {
    long sum = 0;
    __offload_for (int k = 0; k < NODES; k++)
        __reduce(+ : sum) {
            sum += nodes[k]->next->value * weights[k % 2];
            nodes[k]->visits++;
        }
    return sum;
}

static void *visit_twice(void *sum) {
    long weights[2] = {1, 1};
    *(long *)sum = visit_all(weights);
    weights[0] = weights[1] = 3;
    EXPECT(visit_all(weights) == 3 * *(long *)sum);
    return NULL;
}

// Rewritten arrays are sent with no comparison, which must stop when the rewriting does.
static void rewrite_and_stop(void) {
    enum { COUNT = 1 << 17 };
    long *values = malloc(COUNT * sizeof *values);
    for (long round = 0; round < 7; round++) {
        for (int k = 0; k < COUNT && round < 4; k++)
            values[k] = k + round;
        long sum = 0;
        take_counts();
        __offload_for (int k = 0; k < COUNT; k++)
            __reduce(+ : sum) sum += values[k] - k;
        take_counts();
        EXPECT(sum == (round < 4 ? round : 3) * COUNT && (round < 5 || bytes_sent < COUNT));
    }
    free(values);
}

// Only what a loop is sure to touch may be copied with no guard. Here that stops short of a hole.
static void rewrite_beside_hole(void) {
    enum { COUNT = 1 << 18, HOLE = COUNT / 2, HOLE_COUNT = 1 << 14 };
    long *values =
        mmap(NULL, COUNT * sizeof *values, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *is_there = malloc(COUNT);
    memset(is_there, 1, COUNT);
    for (long round = 0; round < 8; round++) {
        if (round == 4) {
            memset(is_there + HOLE, 0, HOLE_COUNT);
            EXPECT(mprotect(values + HOLE, HOLE_COUNT * sizeof *values, PROT_NONE) == 0);
        }
        for (int k = 0; k < COUNT; k++)
            if (is_there[k])
                values[k] = round;
        long sum = 0;
        __offload_for (int k = 0; k < COUNT; k++)
            __reduce(+ : sum) sum += (is_there[k] ? values[k] : 0) + values[k % HOLE];
        __offload_for (int k = 0; k < HOLE; k++)
            __reduce(+ : sum) sum += values[k];
        EXPECT(sum == round * (2 * COUNT + HOLE - (round < 4 ? 0 : HOLE_COUNT)));
    }
    munmap(values, COUNT * sizeof *values);
    free(is_there);
}

int main(void) {
    restrict_linux();
    for (int k = 0; k < NODES; k++)
        nodes[k] = calloc(1, sizeof **nodes);
    for (int k = 0; k < NODES; k++)
        *nodes[k] = (struct node){nodes[k * 7 % NODES], 1, 0};
    const uint64_t scene_bytes = NODES * sizeof **nodes;
    long sum = 0;

    visit_twice(&sum);
    take_counts();
    EXPECT(sum == NODES && bytes_sent > scene_bytes);

    ofl_keep_begin();
    visit_twice(&sum);
    take_counts();
    nodes[5]->value = 10;
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, visit_twice, &sum) == 0 && pthread_join(thread, NULL) == 0);
    EXPECT(sum == NODES + 9 && nodes[NODES - 1]->visits == 6);
    take_counts();
    EXPECT(bytes_sent < scene_bytes / 4);
    ofl_keep_end();

    nodes[6]->value = 10;
    take_counts();
    visit_twice(&sum);
    take_counts();
    EXPECT(sum == NODES + 18 && bytes_sent < scene_bytes / 16 && misses < 8);

    // What comes back is what changed, not what might have. On a GPU a new kernel's pages may come back whole
    // once.
    for (int round = 0; round < 3; round++) {
        nodes[round * 999]->value = -1;
        __offload_for (int k = 0; k < NODES; k++)
            nodes[k]->visits += nodes[k]->value < 0;
        take_counts();
        EXPECT(nodes[0]->visits == 9 + round && (round == 0 || bytes_returned < scene_bytes / 16));
    }
    rewrite_and_stop();
    rewrite_beside_hole();
}
