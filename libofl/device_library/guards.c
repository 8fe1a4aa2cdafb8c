// The first use of a function's static variable, which every lane of a launch may reach at once.
//
// The host's guard decides who initialises, since host threads and other launches compete too. But only one
// lane of a launch, the *delegate*, goes to ask: the others wait on the device. Nothing blocks in a host
// call, so a launch whose delegate has failed can still end.
#include "libofl/device_library/libstdcxx.h"
#include "libofl/device_library/tables.h"
#include "libofl/link/static_guard.h"

#include <ofl/portable.h>
#include <stdbool.h>
#include <time.h>

enum answer { ALREADY_DONE, INITIALISE, BUSY };

// The delegate may have failed, so after this many looks a lane asks for itself.
enum { PATIENCE = 1 << 20 };

OFL_OUTER_CALL static enum answer ask_host(struct guard *guard) {
    // A kernel has the real guard only once that is done, but kept memory may show it as it was.
    if (!guard->is_stand_in)
        return ALREADY_DONE;
    struct guard_stand_in *stand_in = (struct guard_stand_in *)guard;
    if (__atomic_load_n(&stand_in->real->is_pending, __ATOMIC_ACQUIRE)) {
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        return BUSY;
    }
    if (!host_guard_acquire(stand_in->real))
        return ALREADY_DONE;
    stand_in->is_held = true;
    return INITIALISE;
}

// Only the delegate is sure to see all that its host call brought, so it is the one to tell the others.
static void resign(struct guard *guard, bool is_done) {
    if (is_done)
        __atomic_store_n(&guard->is_done_in_kernel, 1, __ATOMIC_SEQ_CST);
    __atomic_store_n(&guard->has_delegate, 0, __ATOMIC_SEQ_CST);
}

// Returns whether the lane must ask the host.
static bool wait_for_turn(struct guard *guard) {
    for (uint32_t look = 0; look < PATIENCE; look++) {
        if (__atomic_load_n(&guard->has_delegate, __ATOMIC_RELAXED))
            continue;
        if (__atomic_load_n(&guard->is_done_in_kernel, __ATOMIC_ACQUIRE))
            return false;
        if (!__atomic_exchange_n(&guard->has_delegate, 1, __ATOMIC_SEQ_CST))
            break;
    }
    return true;
}

OUT_OF_LINE static int acquire(struct guard *guard) {
    if (!wait_for_turn(guard))
        return 0;
    enum answer answer = BUSY;
    while (answer == BUSY)
        answer = ask_host(guard);
    if (answer == ALREADY_DONE)
        resign(guard, true);
    return answer == INITIALISE;
}

OFL_OUTER_CALL static void tell_host(struct guard_stand_in *stand_in, bool succeeded) {
    stand_in->is_held = false;
    if (succeeded)
        host_guard_release(stand_in->real);
    else
        host_guard_abort(stand_in->real);
}

static void release(struct guard *guard) {
    tell_host((struct guard_stand_in *)guard, true);
    resign(guard, true);
}

static void abandon(struct guard *guard) {
    tell_host((struct guard_stand_in *)guard, false);
    resign(guard, false);
}

const struct replacement guard_replacements[] = {
    {"__cxa_guard_acquire", acquire},
    {"__cxa_guard_release", release},
    {"__cxa_guard_abort", abandon},
    {NULL, NULL},
};
