// A helper is a task of the pool that lingers after its work, and watches for more. There are always as many
// lingering helpers as `idle` plus the open seats, so a seat that is opened is sure to be taken.
#include "libofl/base/fan_out.h"

#include "libofl/base/futex.h"
#include "libofl/base/pool.h"

#include <string.h>

enum { MOST_SEATINGS = 32 };

// Long enough to span the serial code between a frame's loops.
#define LINGERING_TIME MILLISECOND

// The low half of `seats` counts the open ones, and the high half the helpers at work.
#define SEATED (UINT32_C(1) << 16)
#define OPEN_SEATS (SEATED - 1)

// One call of fan_out.
struct seating {
    _Alignas(64) atomic_uint seats;
    atomic_bool has_sleeper;
    void (*work)(void *argument, bool is_caller);
    void *argument;
};

static struct {
    _Alignas(64) atomic_uint openings; // counts them
    atomic_uint in_use;                // a bit for each seating
    _Alignas(64) atomic_uint idle;
    struct seating seatings[MOST_SEATINGS];
} helpers;

// ThreadSanitizer does not see the atomic operations of a library that was built without it.
void __tsan_acquire(void *address) __attribute__((weak));
void __tsan_release(void *address) __attribute__((weak));

static void note_order(void (*of_sanitizer)(void *), void *address) {
    if (of_sanitizer)
        of_sanitizer(address);
}

// Returns how many there were, up to `wanted`.
static uint32_t take_idle(uint32_t wanted) {
    uint32_t idle = helpers.idle;
    uint32_t taken = 0;
    do
        taken = idle < wanted ? idle : wanted;
    while (taken > 0 && !atomic_compare_exchange_weak(&helpers.idle, &idle, idle - taken));
    return taken;
}

static bool help_at(struct seating *seating) {
    uint32_t seats = seating->seats;
    do
        if (!(seats & OPEN_SEATS))
            return false;
    while (!atomic_compare_exchange_weak(&seating->seats, &seats, seats - 1 + SEATED));
    note_order(__tsan_acquire, &seating->work);
    seating->work(seating->argument, false);
    note_order(__tsan_release, &seating->argument);
    helpers.idle++;
    if (atomic_fetch_sub(&seating->seats, SEATED) == SEATED && seating->has_sleeper)
        wake_on_word(&seating->seats);
    return true;
}

static void linger(void *unused) {
    (void)unused;
    for (;;) {
        uint32_t openings = helpers.openings;
        bool has_helped = false;
        for (uint32_t rest = helpers.in_use; rest && !has_helped; rest &= rest - 1)
            has_helped = help_at(&helpers.seatings[__builtin_ctz(rest)]);
        if (!has_helped && !watch_word(&helpers.openings, openings, LINGERING_TIME) && take_idle(1))
            return;
    }
}

static void forget_helpers(void) {
    memset(&helpers, 0, sizeof helpers);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_helpers);
}

// Returns null if all are in use, when the cores have enough to do anyway.
static struct seating *take_seating(void) {
    uint32_t in_use = helpers.in_use;
    while (in_use != UINT32_MAX)
        if (atomic_compare_exchange_weak(&helpers.in_use, &in_use, in_use | (in_use + 1)))
            return &helpers.seatings[__builtin_ctz(~in_use)];
    return NULL;
}

static void wait_for_helpers(struct seating *seating) {
    for (uint32_t seats = seating->seats; seats != 0; seats = seating->seats) {
        if (!seating->has_sleeper && watch_word(&seating->seats, seats, LINGERING_TIME))
            continue;
        seating->has_sleeper = true;
        sleep_on_word(&seating->seats, seats, SECOND);
    }
    seating->has_sleeper = false;
    note_order(__tsan_acquire, &seating->argument);
}

void fan_out(uint32_t helper_count, void (*work)(void *argument, bool is_caller), void *argument) {
    struct seating *seating = helper_count > 0 ? take_seating() : NULL;
    if (!seating) {
        work(argument, true);
        return;
    }
    seating->work = work;
    seating->argument = argument;
    note_order(__tsan_release, &seating->work);
    uint32_t count = take_idle(helper_count);
    seating->seats = count;
    helpers.openings++;
    for (; count < helper_count && start_task(linger, NULL); count++) {
        seating->seats++;
        helpers.openings++;
    }
    work(argument, true);
    uint32_t untaken = atomic_fetch_and(&seating->seats, ~OPEN_SEATS) & OPEN_SEATS;
    if (untaken > 0)
        helpers.idle += untaken;
    wait_for_helpers(seating);
    helpers.in_use &= ~(UINT32_C(1) << (seating - helpers.seatings));
}
