// Game code as it is usually written: each iteration copies a battle, with its heap of virtual units, and
// plays it out through behaviour trees, scripts and path searches.
#include "examples/bench/workload.h"
#include "examples/skirmish/game.h"

static void play_all(int count, const Game &game, const uint32_t *lucks, float *leads) {
    PARALLEL_FOR (i, count) {
        leads[i] = static_cast<float>(game.play_out(lucks[i], 12));
    };
}

static const Workload workload("skirmish", [] {
    constexpr int PLAYS = 1 << 15;
    const Game game;
    Array<uint32_t> lucks(PLAYS);
    for (int i = 0; i < PLAYS; i++)
        lucks[i] = scramble(i);
    Array<float> leads(PLAYS);
    measure({{&lucks}, leads, [&] { play_all(PLAYS, game, lucks.for_loop(), leads.for_loop()); }, 0, true});
});
