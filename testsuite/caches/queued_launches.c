// Launches that nothing waits for are queued, and whatever comes next at random sees all of their results.
// Some turn out to be slow, so that a missing wait would show.
//
// test-flags: -pthread -D_GNU_SOURCE
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy NO_PRIVILEGE=1
// test-stats: $stats->{queued_launches} > 0
#include "expect.h"
#include "restricted_linux.h"
#include "seeded.h"

#include <ofl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CELLS = 2048, BYTES = CELLS * sizeof(unsigned), SLOW_ROUNDS = 300 };

static unsigned *cells;
static unsigned *weights;
static unsigned model[CELLS];
static uint64_t seed = 1;
static bool is_resident;

static inline unsigned stirred(unsigned cell, unsigned weight, int rounds) {
    for (int round = 0; round < rounds; round++)
        cell = (cell ^ cell >> 7) * 5 + weight;
    return cell;
}

static void stir(int rounds) {
    unsigned *to = cells;
    const unsigned *from = weights;
    for (int k = 0; k < CELLS; k++)
        model[k] = stirred(model[k], from[k], rounds);
    __offload_for (int k = 0; k < CELLS; k++)
        to[k] = stirred(to[k], from[k], rounds);
}

static void *follow_pointers(void *unused) {
    const unsigned *from = cells;
    unsigned sum = 0;
    __offload_for (int k = 0; k < CELLS; k++)
        __reduce(+ : sum) sum += from[from[k] % CELLS];
    for (int k = 0; k < CELLS; k++)
        sum -= model[model[k] % CELLS];
    EXPECT(sum == 0);
    return unused;
}

static void read_on_host(void) {
    EXPECT(ofl_update_host(cells, BYTES) == OFL_OK && memcmp(cells, model, BYTES) == 0);
}

static void write_on_host(void) {
    size_t k = random_below(&seed, CELLS);
    cells[k] = model[k] = k;
    EXPECT(ofl_update_device(&cells[k], sizeof *cells) == OFL_OK);
}

static void look_from_child(void) {
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        ofl_stats stats;
        _exit(ofl_get_stats(&stats) != OFL_OK || (!is_resident && memcmp(cells, model, BYTES) != 0));
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void act_at_random(void) {
    pthread_t thread;
    switch (random_below(&seed, 7)) {
    case 0:
        read_on_host();
        break;
    case 1:
        write_on_host();
        break;
    case 2:
        follow_pointers(NULL);
        break;
    case 3:
        EXPECT(pthread_create(&thread, NULL, follow_pointers, NULL) == 0 && pthread_join(thread, NULL) == 0);
        break;
    case 4:
        look_from_child();
        break;
    case 5:
        EXPECT(!is_resident ||
               (ofl_resident_end(cells) == OFL_OK && ofl_resident_begin(cells, BYTES) == OFL_OK));
        break;
    default:
        // The kernel that is running must not see this, and the next must.
        weights[random_below(&seed, CELLS)]++;
    }
}

static void run_steps(void) {
    for (int step = 0; step < 80; step++) {
        for (uint64_t left = 20 + random_below(&seed, 20); left; left--)
            stir(1);
        stir(SLOW_ROUNDS);
        act_at_random();
    }
    read_on_host();
}

int main(void) {
    restrict_linux();
    cells = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    weights = calloc(CELLS, sizeof *weights);
    EXPECT(cells != MAP_FAILED && weights);
    for (int k = 0; k < CELLS; k++)
        weights[k] = k + 1;
    run_steps();
    is_resident = true;
    EXPECT(ofl_resident_begin(cells, BYTES) == OFL_OK);
    run_steps();
    // The process ends with a kernel running.
    for (int step = 0; step < 20; step++)
        stir(step == 19 ? SLOW_ROUNDS : 1);
}
