// A work-group that has bursts to itself gives way in the end, whatever it waits for.
#include "libofl/execute/generic/solo.h"
#include "tap.h"

enum { GROUP_SIZE = 64, GROUPS = 100, MOST_BURSTS = 1000 };

static struct ofl_burst burst_after(struct solo *solo, const struct ofl_burst *last) {
    struct ofl_burst next = {.end_of_runners = UINT32_MAX, .first_ready = UINT32_MAX};
    solo_next_burst(solo, GROUP_SIZE, last, &next);
    return next;
}

// Lane 0 holds a lock for which all others wait.
static struct ofl_burst first_solo_burst(struct solo *solo) {
    const struct ofl_burst contended = {.outcome = OFL_BURST_HAS_POLLED_IN_VAIN, .releasers = 1};
    struct ofl_burst burst = {0};
    for (int k = 0; k < MOST_BURSTS && !burst.is_solo; k++)
        burst = burst_after(solo, &contended);
    return burst;
}

// In each burst, the first lane that is still ready moves on by `progress`.
static int count_solo_bursts(uint32_t progress) {
    struct solo solo = {0};
    struct ofl_burst burst = first_solo_burst(&solo);
    int count = 0;
    for (uint32_t ready = progress; burst.is_solo && count < MOST_BURSTS; ready += progress, count++) {
        burst.first_ready = ready < GROUPS * GROUP_SIZE ? ready : UINT32_MAX;
        burst = burst_after(&solo, &burst);
    }
    return count;
}

int main(void) {
    tap_ok(count_solo_bursts(GROUP_SIZE) == GROUPS, "groups that finish take one turn each");
    tap_ok(count_solo_bursts(GROUP_SIZE / 2) == 2 * GROUPS, "or two, if they need them");
    int stuck = count_solo_bursts(0);
    tap_ok(stuck > 0 && stuck < 10, "one that waits for a block from another lets all run");
    return tap_done();
}
