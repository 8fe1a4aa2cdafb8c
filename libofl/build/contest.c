// Noise only adds time, so an entrant's cost is the least of its turns. The rounds are interleaved, so that
// work which grows or shrinks from launch to launch favours nobody by much.
#include "libofl/build/contest.h"

enum { ROUNDS = 2 };

#define CLEAR_GAIN 0.97
#define HOPELESS 1.5 // times the best so far

static uint32_t leader(const struct contest *contest, uint32_t entrant_count) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < entrant_count; i++)
        if (contest->least_costs[i] < contest->least_costs[best])
            best = i;
    return best;
}

// The usual way always gets another turn, since its first may have been the kernel's first.
static bool is_hopeless(const struct contest *contest, uint32_t entrant_count) {
    const float *costs = contest->least_costs;
    return contest->round > 0 && contest->entrant > 0 &&
           costs[contest->entrant] > HOPELESS * costs[leader(contest, entrant_count)];
}

void contest_record(struct contest *contest, uint32_t entrant_count, double cost) {
    float *least = &contest->least_costs[contest->entrant];
    if (contest->round == 0 || cost < *least)
        *least = (float)cost;
    do {
        contest->entrant = (contest->entrant + 1) % entrant_count;
        contest->round += contest->entrant == 0;
    } while (is_hopeless(contest, entrant_count));
    if (contest->round < ROUNDS)
        return;
    uint32_t best = leader(contest, entrant_count);
    contest->entrant = contest->least_costs[best] < CLEAR_GAIN * contest->least_costs[0] ? best : 0;
    contest->is_over = true;
}
