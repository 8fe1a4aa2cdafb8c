// A handle is a slot's number and the slot's count of uses, so one that is stale or made up is recognised
// without being followed.
#include "libofl/abi/public.h"

#include "libofl/base/clock.h"
#include "libofl/base/large_stack.h"
#include "libofl/base/locks.h"
#include "libofl/base/trace.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/launch/handles.h"
#include "libofl/launch/model.h"
#include "libofl/launch/thread_locals.h"
#include "libofl/link/blocks.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define PATIENCE_AT_EXIT (2 * SECOND)
#define POLL_AT_EXIT (20 * MILLISECOND)

struct slot {
    struct launch *launch;     // null if the slot is free
    const struct block *block; // of the launch that holds it, or last did
    uint32_t uses;
    uint32_t fork_depth;
    uint32_t next_free;
};

// Slot 0 is never used, and ends the list of free ones.
static struct slot *slots;
static uint32_t slot_count;
static uint32_t first_free;

// glibc's registration of a thread's destructors, which C++ uses for thread_local.
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;

static bool add_slots(void) {
    uint32_t count = slot_count ? slot_count * 2 : 16;
    struct slot *larger = realloc(slots, count * sizeof *slots);
    if (!larger)
        return false;
    slots = larger;
    for (uint32_t number = count; number-- > slot_count;) {
        slots[number] = (struct slot){.next_free = first_free};
        first_free = number ? number : first_free;
    }
    slot_count = count;
    return true;
}

static struct slot *find_slot(const void *handle, const char *function, struct failure *failure) {
    uint32_t number = (uint32_t)(uintptr_t)handle;
    uint32_t uses = (uint32_t)((uintptr_t)handle >> 32);
    struct slot *slot = number < slot_count ? &slots[number] : NULL;
    bool is_latest = slot && uses != 0 && uses == slot->uses;
    if (is_latest && slot->launch && slot->fork_depth == fork_depth())
        return slot;
    failure_clear(failure);
    if (is_latest && slot->block)
        failure_locate(failure, slot->block->file, slot->block->line);
    if (is_latest && slot->launch)
        fail(failure, OFL_ERROR_USAGE, "%s: the handle belongs to the process before fork", function);
    else if (slot && uses != 0 && uses <= slot->uses)
        fail(failure, OFL_ERROR_USAGE, "%s: the handle was already joined", function);
    else
        fail(failure, OFL_ERROR_USAGE, "%s: %p is not the handle of a launch", function, handle);
    return NULL;
}

// Returns the launch with a reference of its own, so that a join on another thread cannot free it.
static struct launch *borrow(const void *handle, const char *function, struct failure *failure) {
    lock(LOCK_HANDLES);
    const struct slot *slot = find_slot(handle, function, failure);
    struct launch *launch = slot ? slot->launch : NULL;
    if (launch)
        launch->references++;
    unlock(LOCK_HANDLES);
    return launch;
}

static void *handle_of(uint32_t number) {
    return (void *)((uintptr_t)slots[number].uses << 32 | number);
}

// A driver that is compiling would crash under its own destructors, so the time that it takes does not count.
static void wait_at_exit(struct launch *launch, int64_t *deadline) {
    while (!pool_wait(&launch->job, clock_now() + POLL_AT_EXIT)) {
        if (launch->waits_for_builds && (driver_is_busy() || builds_are_awaited()))
            *deadline = clock_now() + PATIENCE_AT_EXIT;
        if (clock_now() < *deadline)
            continue;
        launch->is_stopped = true;
        note("%s:%u: the program ends while this block is still running; it was never joined",
             launch->closure->block->file, launch->closure->block->line);
        return;
    }
    const struct failure *failure = launch->failure;
    if (failure)
        note("%s:%u: a block that was never joined failed: %s", failure->file, failure->line,
             failure->message);
    else if (launch->exception && launch->closure)
        note("%s:%u: an exception left a block that was never joined", launch->closure->block->file,
             launch->closure->block->line);
}

static void wait_for_unjoined(void) {
    static atomic_flag has_waited = ATOMIC_FLAG_INIT;
    if (run_being_served || is_running_on_host() || atomic_flag_test_and_set(&has_waited))
        return;
    int64_t deadline = clock_now() + PATIENCE_AT_EXIT;
    for (uint32_t number = 1;; number++) {
        lock(LOCK_HANDLES);
        void *handle = number < slot_count ? handle_of(number) : NULL;
        unlock(LOCK_HANDLES);
        if (!handle)
            return;
        struct failure ignored = {0};
        struct launch *launch = borrow(handle, "exit", &ignored);
        if (launch) {
            wait_at_exit(launch, &deadline);
            launch_release(launch);
        }
    }
}

static void leave_main_thread(void *unused) {
    (void)unused;
    wait_for_unjoined();
}

// The main thread's destructors run before every atexit function, even those that a driver adds later.
static void watch_for_exit(void) {
    static _Thread_local bool is_watching;
    static atomic_flag is_registered = ATOMIC_FLAG_INIT;
    if (is_watching)
        return;
    is_watching = true;
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(leave_main_thread, NULL, &__dso_handle);
    if (!atomic_flag_test_and_set(&is_registered))
        atexit(wait_for_unjoined);
}

void *handle_open(struct launch *launch) {
    watch_for_exit();
    void *handle = NULL;
    lock(LOCK_HANDLES);
    if (first_free || add_slots()) {
        uint32_t number = first_free;
        struct slot *slot = &slots[number];
        first_free = slot->next_free;
        slot->launch = launch;
        slot->block = launch->closure ? launch->closure->block : NULL;
        slot->uses = slot->uses == UINT32_MAX ? 1 : slot->uses + 1;
        slot->fork_depth = fork_depth();
        handle = handle_of(number);
    }
    unlock(LOCK_HANDLES);
    return handle;
}

static struct launch *close_handle(const void *handle, struct failure *failure) {
    lock(LOCK_HANDLES);
    struct slot *slot = find_slot(handle, "__offload_join", failure);
    struct launch *launch = slot ? slot->launch : NULL;
    if (slot) {
        slot->launch = NULL;
        slot->next_free = first_free;
        first_free = (uint32_t)(slot - slots);
    }
    unlock(LOCK_HANDLES);
    return launch;
}

static void finish(void *argument) {
    struct launch *launch = argument;
    int64_t start = trace_start();
    pool_finish(&launch->job);
    store_thread_locals(launch);
    if (launch->closure)
        trace_block("join", start, &launch->closure->location);
}

EXPORT int __offload_join(void *handle) {
    struct failure failure;
    struct launch *launch = close_handle(handle, &failure);
    if (!launch)
        return report_fatal(&failure);
    int error_number = errno;
    struct float_control control = float_control_reset();
    model_see_launch(true);
    call_on_large_stack(finish, launch);
    model_see_launch(false);
    float_control_swap(control);
    errno = error_number;
    return launch_conclude(launch);
}

int ofl_wait(void *handle, int64_t nanoseconds) {
    struct failure failure;
    struct launch *launch = borrow(handle, "ofl_wait", &failure);
    if (!launch) {
        report_fatal(&failure);
        return 1;
    }
    int64_t deadline;
    if (nanoseconds < 0 || __builtin_add_overflow(clock_now(), nanoseconds, &deadline))
        deadline = NEVER;
    bool is_done = pool_wait(&launch->job, deadline);
    launch_release(launch);
    return is_done;
}

int ofl_cancel(void *handle) {
    struct failure failure;
    struct launch *launch = borrow(handle, "ofl_cancel", &failure);
    if (!launch)
        return report_fatal(&failure);
    launch->is_cancelled = true;
    launch->is_stopped = true;
    launch_release(launch);
    return OFL_OK;
}
