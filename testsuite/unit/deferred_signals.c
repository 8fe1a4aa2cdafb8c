// A deferred signal is handled only when it is admitted, or when the outermost deferral ends.
#include "libofl/base/deferred_signals.h"
#include "tap.h"

#include <signal.h>

static volatile sig_atomic_t handled;

static void count(int number) {
    (void)number;
    handled++;
}

int main(void) {
    signal(SIGUSR1, count);
    bool has_deferred = enter_driver_calls();
    raise(SIGUSR1);
    tap_ok(!has_deferred && handled == 1, "the driver is not guarded at first");

    keep_handlers_out_of_driver();
    has_deferred = enter_driver_calls();
    defer_signals();
    raise(SIGUSR1);
    tap_ok(has_deferred_signal() && handled == 1, "a signal waits");
    admit_signals();
    tap_ok(!has_deferred_signal() && handled == 2, "until it is admitted");
    raise(SIGUSR1);
    resume_signals();
    tap_ok(handled == 2, "the next waits past the inner deferral");
    leave_driver_calls(has_deferred);
    tap_ok(handled == 3, "and no longer");
    return tap_done();
}
