// libgcc divides complex floats in double. Any bits are tried, and numbers of like size whose products
// cancel.
#include "expect.h"
#include "seeded.h"

#include <complex.h>
#include <math.h>
#include <string.h>

enum { CASES = 100000 };

static float number(uint64_t *state, int kind) {
    static const float edges[] = {0, -0.0F, 1, -3, 1e-45F, 3e38F, INFINITY, -INFINITY, NAN};
    uint32_t bits = (uint32_t)random_word(state);
    float any = 0;
    memcpy(&any, &bits, sizeof any);
    return kind == 0 ? any : kind == 1 ? edges[bits % 9] : (float)((int)(bits % 41) - 20) / 7;
}

static int is_same(float a, float b) {
    return isnan(a) ? isnan(b) : memcmp(&a, &b, sizeof a) == 0;
}

int main(void) {
    static float complex operands[CASES][2];
    static float complex quotients[CASES];
    static float complex others[CASES];
    uint64_t state = 3;
    for (int i = 0; i < 2 * CASES; i++) {
        float real = number(&state, i / 2 % 3);
        operands[i / 2][i % 2] = __builtin_complex(real, number(&state, i / 2 % 3));
    }
    __offload_for (int i = 0; i < CASES; i++) {
        quotients[i] = operands[i][0] / operands[i][1];
        others[i] = cexpf(csqrtf(clogf(operands[i][0])));
    }
    for (int i = 0; i < CASES; i++) {
        float complex expected = operands[i][0] / operands[i][1];
        EXPECT(is_same(crealf(quotients[i]), crealf(expected)) &&
               is_same(cimagf(quotients[i]), cimagf(expected)));
    }
}
