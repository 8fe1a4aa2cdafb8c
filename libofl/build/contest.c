// Each entrant has one turn. The quickest then takes turns with the usual way, and must beat the best that
// that has ever done, several times in a row. So noise, or work that varies from launch to launch, may keep
// the usual way when another is quicker, but can hardly choose a slower one.
#include "libofl/build/contest.h"

enum { WINS_NEEDED = 3 };

#define CLEAR_GAIN 0.97

static void end_with(struct contest *contest, uint32_t winner) {
    contest->entrant = winner;
    contest->is_over = true;
}

static bool beats_usual(const struct contest *contest, double cost, double slightest) {
    return cost < CLEAR_GAIN * contest->least_costs[0] && cost < contest->least_costs[0] - slightest;
}

static void record_heat(struct contest *contest, uint32_t entrants, double slightest) {
    uint32_t later = entrants >> contest->entrant >> 1;
    if (later) {
        contest->entrant += 1 + __builtin_ctz(later);
        return;
    }
    const float *costs = contest->least_costs;
    for (uint32_t i = 1; i < MOST_ENTRANTS; i++)
        if (costs[i] > 0 && costs[i] < costs[contest->challenger] &&
            beats_usual(contest, costs[i], slightest))
            contest->challenger = i;
    contest->entrant = 0;
    contest->is_over = contest->challenger == 0;
}

struct contest contest_rematch(const struct contest *ended) {
    return ended->entrant ? (struct contest){.challenger = ended->entrant, .wins = WINS_NEEDED - 1} : *ended;
}

void contest_record(struct contest *contest, uint32_t entrants, double cost, double slightest) {
    float *least = &contest->least_costs[contest->entrant];
    if (*least == 0 || cost < *least)
        *least = (float)cost;
    if (!contest->challenger)
        record_heat(contest, entrants, slightest);
    else if (contest->entrant == 0)
        contest->entrant = contest->challenger;
    else if (!beats_usual(contest, cost, slightest))
        end_with(contest, 0);
    else if (++contest->wins == WINS_NEEDED)
        end_with(contest, contest->challenger);
    else
        contest->entrant = 0;
}
