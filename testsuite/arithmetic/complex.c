// Complex products and quotients have the host's bits, with overflows, infinities and NaNs.
// test-run: -O1
// test-stats: !%{$stats->{host_calls}} || run([compiler('a.c'), '-dumpversion'])->{stdout} =~ /^11/
#include "samples.h"

#include <complex.h>

enum { CASES = 30000, RESULT_COUNT = 6 };

static const char *const names[RESULT_COUNT] = {"float *",  "float /",       "double *",
                                                "double /", "long double *", "long double /"};

static void compute(const long double *in, long double complex *out) {
    long double complex z = CMPLXL(in[0], in[1]);
    long double complex w = CMPLXL(in[2], in[3]);
    out[0] = (float complex)z * (float complex)w;
    out[1] = (float complex)z / (float complex)w;
    out[2] = (double complex)z * (double complex)w;
    out[3] = (double complex)z / (double complex)w;
    out[4] = z * w;
    out[5] = z / w;
}

int main(void) {
    static long double in[CASES + 3];
    static long double complex device[CASES][RESULT_COUNT];
    uint64_t state = 4;
    for (int i = 0; i < CASES + 3; i++)
        in[i] = sample_number(&state);
    __offload_for (int i = 0; i < CASES; i++)
        compute(in + i, device[i]);
    for (int i = 0; i < CASES; i++) {
        long double complex host[RESULT_COUNT];
        compute(in + i, host);
        for (int k = 0; k < RESULT_COUNT; k++) {
            long double complex got = device[i][k];
            EXPECT(
                agree(identical(creall(got), creall(host[k])), names[k], i, 0, creall(got), creall(host[k])));
            EXPECT(
                agree(identical(cimagl(got), cimagl(host[k])), names[k], i, 1, cimagl(got), cimagl(host[k])));
        }
    }
}
