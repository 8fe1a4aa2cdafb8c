// A loop flushes denormals and traps as its thread does.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2
// test-run: -O2 OFL_BACKEND=generic
// test-stats: !$stats->{host_launches}
#define _GNU_SOURCE
#include "expect.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pmmintrin.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

static const float singles[] = {0,         -1,     0.5f, 0.9f, 2, FLT_MIN, -FLT_MIN * 1.5f, 0x1.fffffep-126f,
                                0x1p-140f, FLT_MAX};
static const double doubles[] = {
    0, -1, 0.5, 0x1.ffffffp-127, 2, DBL_MIN, -DBL_MIN * 1.5, 0x1.fffffffffffffp-1022, 0x1p-1060, DBL_MAX};

enum { VALUES = sizeof singles / sizeof *singles, COUNT = VALUES * VALUES };

struct results {
    float singles[6];
    double doubles[5];
};

static __attribute__((noipa)) struct results compute(int i) {
    float a = singles[i / VALUES];
    float b = singles[i % VALUES];
    double c = doubles[i / VALUES];
    double d = doubles[i % VALUES];
    return (struct results){{a + b, a - b, a * b, b != 0 ? a / b : 0, (float)(a < b), (float)c},
                            {c + d, c * d, d != 0 ? c / d : 0, a, sqrt(fabs(c))}};
}

static void test_flushing(unsigned mode) {
    static struct results results[COUNT];
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | mode);
    __offload_for (int i = 0; i < COUNT; i++)
        results[i] = compute(i);
    for (int i = 0; i < COUNT; i++) {
        struct results expected = compute(i);
        EXPECT(memcmp((char *)&results[i], (char *)&expected, sizeof expected) == 0);
    }
    _mm_setcsr(before);
}

static sigjmp_buf trapped;

static void note_trap(int number, siginfo_t *details, void *context) {
    (void)number;
    (void)context;
    siglongjmp(trapped, details->si_code);
}

// Returns the signal's code, or 0.
static int divide(float dividend, float divisor, int is_guarded) {
    static float quotients[COUNT];
    switch (sigsetjmp(trapped, 1)) {
    case 0:
        break;
    case FPE_FLTDIV:
        return FPE_FLTDIV;
    case FPE_FLTOVF:
        return FPE_FLTOVF;
    default:
        return FPE_FLTINV;
    }
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
    __offload_for (int i = 0; i < COUNT; i++) {
        float own = i == 50 ? divisor : 1;
        if (!is_guarded || own != 0)
            quotients[i] = dividend / own;
        if (is_guarded ? isless(own, -1) || own == -1 : own < -1)
            quotients[i] = 0;
    }
    fedisableexcept(FE_ALL_EXCEPT);
    EXPECT(quotients[0] == dividend);
    return 0;
}

int main(void) {
    test_flushing(_MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    test_flushing(_MM_FLUSH_ZERO_ON);
    test_flushing(0);
    sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = note_trap, .sa_flags = SA_SIGINFO}, NULL);
    EXPECT(divide(1, 0, 1) == 0 && divide(INFINITY, 0, 0) == 0);
    EXPECT(divide(1, 0, 0) == FPE_FLTDIV && divide(0, 0, 0) == FPE_FLTINV);
    EXPECT(divide(FLT_MAX, 0.5f, 0) == FPE_FLTOVF);
    EXPECT(divide(1, NAN, 1) == 0 && divide(1, NAN, 0) == FPE_FLTINV);
}
