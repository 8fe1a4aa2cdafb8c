// An accessor stores only what was changed through it, so it loses nobody else's write.
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"

#include <ofl.hpp>

int main() {
    static int cells[4] = {1, 2, 3, 4};
    __blockingoffload {
        {
            ofl::Array<int, 4> all(cells);
            all[0] += all[3];
            cells[1] = 20;
        }
        OFL_ARRAY(int, all, cells, 4);
        all[2] += all[1];
        cells[3] = 40;
    }
    EXPECT(cells[0] == 5 && cells[1] == 20 && cells[2] == 23 && cells[3] == 40);
}
