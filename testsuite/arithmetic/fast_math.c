// Under -ffast-math a GPU uses its approximate instructions, which must still be close.
// test-run: -O2 -ffast-math
#include "expect.h"

#include <math.h>

enum { COUNT = 600, KINDS = 8 };
static float results[COUNT][KINDS];

static inline void compute(int i, float *to) {
    float x = (float)(i + 1) / 100;
    to[0] = sinf(x) + cosf(x / 2);
    to[1] = expf(-x) + exp2f(x);
    to[2] = logf(x) + log10f(x + 1);
    to[3] = sqrtf(x) / (x + 2);
    to[4] = x / sqrtf(x + 1);
    to[5] = powf(x, x / 3);
    to[6] = powf(-x, (float)(i % 5));
    to[7] = powf((float)(i % 2), (float)(i % 3));
}

int main(void) {
    __offload_for (int i = 0; i < COUNT; i++)
        compute(i, results[i]);
    for (int i = 0; i < COUNT; i++) {
        float wanted[KINDS];
        compute(i, wanted);
        for (int k = 0; k < KINDS; k++)
            EXPECT(fabsf(results[i][k] - wanted[k]) <= 1e-5f * (1 + fabsf(wanted[k])));
    }
}
