// Trials choose the quickest way through noise, and leave the usual one only for a clear gain.
#include "libofl/build/contest.h"
#include "tap.h"

enum { ENTRANTS = 4, MOST_TURNS = 20 };

// The turn numbered `slow_turn` takes ten times as long as it should.
static struct contest hold(const double *costs, int slow_turn, int *turns) {
    struct contest contest = {0};
    for (*turns = 0; !contest.is_over && *turns < MOST_TURNS; ++*turns)
        contest_record(&contest, ENTRANTS, costs[contest.entrant] * (*turns == slow_turn ? 10 : 1));
    return contest;
}

int main(void) {
    int turns;
    tap_ok(hold((double[]){10, 9, 8, 11}, -1, &turns).entrant == 2, "the quickest wins");
    tap_ok(turns == 2 * ENTRANTS, "after two turns each");
    tap_ok(hold((double[]){10, 9.9, 10, 10}, -1, &turns).entrant == 0, "a slight gain changes nothing");
    tap_ok(hold((double[]){8, 9, 10, 11}, 0, &turns).entrant == 0, "a slow first launch is forgiven");
    tap_ok(hold((double[]){10, 9, 8, 11}, 6, &turns).entrant == 2, "and so is a slow second turn");
    tap_ok(hold((double[]){10, 40, 9, 40}, -1, &turns).entrant == 2 && turns == ENTRANTS + 2,
           "a way that is far slower gets only one turn");
    return tap_done();
}
