// Trials choose the quickest way, and leave the usual one only for a clear gain that noise cannot explain.
#include "libofl/build/contest.h"
#include "seeded.h"
#include "tap.h"

enum { ALL = 0xf, MOST_TURNS = 20, NOISY_CONTESTS = 1000 };

// The turn numbered `slow_turn` takes ten times as long as it should.
static struct contest hold(const double *costs, uint32_t entrants, int slow_turn, int *turns) {
    struct contest contest = {0};
    for (*turns = 0; !contest.is_over && *turns < MOST_TURNS; ++*turns)
        contest_record(&contest, entrants, costs[contest.entrant] * (*turns == slow_turn ? 10 : 1), 1);
    return contest;
}

// The others take a tenth longer than the usual way, and any turn may take up to twice its time.
static int count_wrong_choices(void) {
    uint64_t state = 1;
    int wrong = 0;
    for (int i = 0; i < NOISY_CONTESTS; i++) {
        struct contest contest = {0};
        while (!contest.is_over)
            contest_record(&contest, ALL,
                           (contest.entrant ? 1.1 : 1) * (100 + (int)random_below(&state, 100)), 1);
        wrong += contest.entrant != 0;
    }
    return wrong;
}

// Returns the winner, or -1.
static int rematch(double usual_cost, double winners_cost) {
    struct contest contest = contest_rematch(&(struct contest){.is_over = true, .entrant = 2});
    for (int turn = 0; turn < 2; turn++)
        contest_record(&contest, ALL, contest.entrant ? winners_cost : usual_cost, 1);
    return contest.is_over ? contest.entrant : -1;
}

int main(void) {
    int turns;
    tap_ok(hold((double[]){100, 90, 80, 110}, ALL, -1, &turns).entrant == 2, "the quickest wins");
    tap_ok(hold((double[]){100, 99, 100, 100}, ALL, -1, &turns).entrant == 0 && turns == 4,
           "a slight gain changes nothing, and costs one turn each");
    tap_ok(hold((double[]){5, 4.5, 5, 5}, ALL, -1, &turns).entrant == 0,
           "nor does one that is too short to time");
    tap_ok(hold((double[]){80, 90, 100, 110}, ALL, 0, &turns).entrant == 0,
           "a slow first launch is forgiven");
    tap_ok(hold((double[]){100, 50, 110, 110}, 0x9, -1, &turns).entrant == 0 && turns == 2,
           "only those that are entered have turns");
    tap_ok(rematch(100, 80) == 2 && rematch(100, 150) == 0,
           "two turns confirm a stored winner, or unseat it");
    tap_ok(count_wrong_choices() < NOISY_CONTESTS / 50, "heavy noise seldom makes a slower way win");
    return tap_done();
}
