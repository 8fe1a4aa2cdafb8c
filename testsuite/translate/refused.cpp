// Each statement that a block reaches and no device can run is one error, with the calls that lead to it.
#include <csetjmp>
#include <ofl.h>
#include <pthread.h>

struct Clock {
    static unsigned now() {     // expect-note: declare 'Clock::now' with '__outer_call'
        asm volatile("lfence"); // expect-error: inline assembly cannot run on the device
        return 1;
    }
};

template <typename T>
static T stamp() {
    return Clock::now(); // expect-note: 'Clock::now' is called here
}

static unsigned on_the_host() __outer_call;
static unsigned on_the_host() {
    asm volatile("nop");
    return 1;
}

static void never_on_the_device() {
    asm volatile("nop");
}

void reach_twice(unsigned *out) {
    __blockingoffload {             // expect-note: in the device code that starts here
        out[0] = stamp<unsigned>(); // expect-note: 'stamp' is called here
    }
    __offload_for (int i = 0; i < 2; i++)
        out[i] = stamp<long>();
}

void stay_out_of_reach(unsigned *out) {
    __blockingoffload {
        *out = on_the_host();
        if (!ofl_on_device())
            never_on_the_device();
    }
}

void refuse_in_place(std::jmp_buf context, __float128 *quad, void **caller) {
    __blockingoffload {
        if (setjmp(context)) // expect-error: setjmp cannot run on the device
            return;
    }
    __blockingoffload {
        pthread_exit(nullptr); // expect-error: pthread_exit cannot run on the device
    }
    __blockingoffload {
        *quad += 1; // expect-error: floating-point type other than _Float16, float, double and long double
    }
    __blockingoffload {
        *caller = __builtin_return_address(0); // expect-error: __builtin_return_address cannot run
    }
}
