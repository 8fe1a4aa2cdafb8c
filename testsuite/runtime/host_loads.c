// The host makes a loop's invariant loads, unless the address is unreadable or the device has newer bytes.
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"

#include <ofl.h>

enum { COUNT = 512 };

struct tuning {
    long gain;
};

static float results[COUNT];

static void apply(const struct tuning *tuning, int is_tuned) {
    __offload_for (int i = 0; i < COUNT; i++)
        results[i] = is_tuned ? (float)(i * tuning->gain) : -1;
}

int main(void) {
    static struct tuning tuning = {2};
    apply(&tuning, 1);
    EXPECT(results[100] == 200);
    apply(NULL, 0);
    EXPECT(results[100] == -1);

    EXPECT(ofl_resident_begin(&tuning, sizeof tuning) == OFL_OK);
    __blockingoffload {
        tuning.gain = 3;
    }
    apply(&tuning, 1);
    EXPECT(results[100] == 300);
    EXPECT(ofl_resident_end(&tuning) == OFL_OK && tuning.gain == 3);
}
