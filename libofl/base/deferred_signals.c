// Only the signals that are sent to the process can wait: a fault has to be handled where it happens.
#include "libofl/base/deferred_signals.h"

#include "libofl/base/pool.h"

#include <pthread.h>

static _Thread_local uint32_t depth;
static _Thread_local sigset_t own_mask;
static atomic_bool is_driver_guarded;

void defer_signals(void) {
    if (depth++ == 0)
        block_process_signals(&own_mask);
}

void resume_signals(void) {
    if (--depth == 0)
        pthread_sigmask(SIG_SETMASK, &own_mask, NULL);
}

bool has_deferred_signal(void) {
    sigset_t pending;
    if (depth == 0 || sigpending(&pending) != 0)
        return false;
    for (int number = 1; number <= SIGRTMAX && !sigisemptyset(&pending); number++)
        if (sigismember(&pending, number) && !sigismember(&own_mask, number))
            return true;
    return false;
}

// A handler may launch, or leave by a jump.
void admit_signals(void) {
    if (!has_deferred_signal())
        return;
    uint32_t outer_depth = depth;
    depth = 1;
    resume_signals();
    defer_signals();
    depth = outer_depth;
}

void keep_handlers_out_of_driver(void) {
    is_driver_guarded = true;
}

bool enter_driver_calls(void) {
    bool defers = is_driver_guarded;
    if (defers)
        defer_signals();
    return defers;
}

void leave_driver_calls(bool has_deferred) {
    if (has_deferred)
        resume_signals();
}
