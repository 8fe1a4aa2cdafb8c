// The benchmark's engine plays alike on the device: virtual recursion, scripts, containers and allocation.
// test-run: -O2 OFL_CACHE=paged
// test-flags: -I.
#include "examples/skirmish/game.h"
#include "expect.h"

int main() {
    const Game game;
    std::vector<int> leads(40);
    __offload_for (int i = 0; i < 40; i++)
        leads[i] = game.play_out(i, 12);
    for (int i = 0; i < 40; i++)
        EXPECT(leads[i] == game.play_out(i, 12));
    EXPECT(std::count(leads.begin(), leads.end(), leads[0]) < 20);
}
