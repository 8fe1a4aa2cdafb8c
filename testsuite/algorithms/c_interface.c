// The scans and sorts of <ofl.h> agree with a plain loop and with qsort, at sizes around those of tiles and
// chunks.
// test-run: -O2
// test-run: -O2 OFL_DEVICE=host OFL_WORK_GROUPS=on
#include "c_cases.h"

int main(void) {
    check_all();
    // Device code may call them too.
    static uint16_t keys[4][300];
    uint64_t state = 7;
    for (int i = 0; i < 4 * 300; i++)
        keys[i / 300][i % 300] = (uint16_t)random_word(&state);
    static uint32_t sums[4][3];
    __offload_for (int row = 0; row < 4; row++) {
        uint32_t counts[3] = {row, 10, 100};
        ofl_sort(keys[row], 300);
        ofl_inclusive_scan(counts, sums[row], 3);
    }
    for (int i = 0; i < 4 * 300; i++)
        EXPECT(i % 300 == 0 || keys[i / 300][i % 300 - 1] <= keys[i / 300][i % 300]);
    EXPECT(sums[3][0] == 3 && sums[3][1] == 13 && sums[3][2] == 113);
}
