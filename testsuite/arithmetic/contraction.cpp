// Where the flags let products fuse with sums, host and device fuse the same ones.
// test-run: -O3 -mfma
// test-run: -O2 -mfma -flto -g OFL_CACHE=paged
#include "expect.h"

#include <cmath>
#include <xmmintrin.h>

namespace {

constexpr int count = 256;

struct Results {
    float values[12];
    double wide;
};

float inputs[count + 16];
Results on_device[count];

// GCC inlines this only after device code has been made.
float chain(const float *numbers, int length) {
    float product = 1;
    for (int k = 0; k < length; k++)
        product = std::fabs(product) > 9 ? product / numbers[k]
                                         : product * numbers[k] - numbers[k + 1] * numbers[k + 2];
    return product * numbers[0];
}

__attribute__((noipa)) void compute(const float *in, Results &out) {
    const float shared = in[0] * in[1];
    out.values[0] = in[0] * in[2] - in[0] * in[2 + (in[0] > 99)];
    out.values[1] = in[2] * in[3] + in[4] * in[5];
    out.values[2] = shared + in[6];
    out.values[3] = shared;
    out.values[4] = chain(in, 3) + chain(in + 1, 5);
    out.values[5] = in[7] - in[8] * in[9];
    out.values[6] = 0;
    for (int k = 0; k < 16; k++)
        out.values[6] += in[k] * in[15 - k];
    out.values[7] = in[3] * in[9] - in[1];
    _mm_storeu_ps(out.values + 8, _mm_loadu_ps(in) * _mm_loadu_ps(in + 4) + _mm_loadu_ps(in + 8));
    out.wide = in[0] / 3.0 * in[1] - in[2];
}

} // namespace

int main() {
    if (!__builtin_cpu_supports("fma")) {
        __blockingoffload {
            inputs[0] = 0;
        }
        return 0;
    }
    for (int i = 0; i < count + 16; i++)
        inputs[i] = static_cast<float>(i * 7919 % 1013 + 1) / 331;
    __offload_for (int i = 0; i < count; i++)
        compute(inputs + i, on_device[i]);
    for (int i = 0; i < count; i++) {
        Results on_host;
        compute(inputs + i, on_host);
        EXPECT(on_host.wide == on_device[i].wide);
        for (int k = 0; k < 12; k++)
            EXPECT(on_host.values[k] == on_device[i].values[k]);
        EXPECT(on_host.values[5] == std::fma(-inputs[i + 8], inputs[i + 9], inputs[i + 7]));
    }
}
