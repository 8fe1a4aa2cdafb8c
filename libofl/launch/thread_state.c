// What cannot be handed to another thread or a device keeps the launch on its own thread.
#include "libofl/launch/thread_state.h"

#include "libofl/base/exceptions.h"
#include "libofl/base/host_memory.h"
#include "libofl/launch/host_mutexes.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/model.h"

#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DEVICE_MODES = FLOAT_DENORMALS_ARE_ZERO | FLOAT_FLUSHES_TO_ZERO | FLOAT_TRAPS,
    X87_ARITHMETIC = 0xf00,
    MOST_STREAMS = 4096,
};

uint32_t float_mode_of(struct float_control control) {
    return (control.sse ^ SSE_DEFAULT_MODE) & DEVICE_MODES;
}

// The kernel's own call takes eight bytes where libc's takes 128. With a null `mask` it only reads.
static uint64_t swap_signal_mask(const uint64_t *mask) {
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, &before, sizeof before);
    return before;
}

void enter_launch(struct launch *launch) {
    launch->thread = pthread_self();
    launch->error_number = launch->state.error_number = errno;
    launch->last_float_control = launch->state.float_control = float_control_reset();
    launch->state.locale = uselocale(NULL);
    model_see_launch(true);
}

void leave_launch(const struct launch *launch) {
    model_see_launch(false);
    bool is_blocking = launch->shape.flags & OFFLOAD_BLOCKING;
    float_control_swap(is_blocking ? launch->last_float_control : launch->state.float_control);
    errno = is_blocking ? launch->error_number : launch->state.error_number;
}

static const char *float_obstacle(struct float_control control) {
    uint32_t unusual = (control.sse ^ SSE_DEFAULT_MODE) & ~(SSE_FLAGS | DEVICE_MODES);
    if (unusual & SSE_DEFAULT_MODE)
        return "its thread traps on inexact or denormal results";
    if (unusual || (control.x87 ^ X87_DEFAULT_MODE) & X87_ARITHMETIC)
        return "its thread has changed the rounding mode";
    return NULL;
}

// The program may have pointed `stdout` at a stream that it has since closed, but these always exist.
extern struct _IO_FILE standard_input __asm__("_IO_2_1_stdin_");
extern struct _IO_FILE standard_output __asm__("_IO_2_1_stdout_");
extern struct _IO_FILE standard_error __asm__("_IO_2_1_stderr_");

extern FILE *all_streams __asm__("_IO_list_all");

// glibc's, which flockfile takes.
struct stream_lock {
    int word;
    int count;
    _Atomic pthread_t owner;
};

static bool holds_lock_of(const FILE *stream) {
    const struct stream_lock *lock = (const void *)stream->_lock;
    return lock && pthread_equal(lock->owner, pthread_self());
}

// Another thread may close a stream meanwhile, and may hold the list's lock while it waits for this one.
static bool holds_any_stream(void) {
    uintptr_t next = (uintptr_t)__atomic_load_n(&all_streams, __ATOMIC_RELAXED);
    for (uint32_t count = 0; next && count < MOST_STREAMS; count++) {
        _Alignas(FILE) char bytes[sizeof(FILE)];
        const FILE *stream = (const FILE *)bytes;
        struct stream_lock lock;
        if (read_host(bytes, next, sizeof bytes) < sizeof bytes)
            return false;
        if (read_host(&lock, (uintptr_t)stream->_lock, sizeof lock) == sizeof lock &&
            pthread_equal(lock.owner, pthread_self()))
            return true;
        next = (uintptr_t)stream->_chain;
    }
    return false;
}

static bool holds_stream(const struct thread_needs *needs) {
    return holds_lock_of(&standard_input) || holds_lock_of(&standard_output) ||
           holds_lock_of(&standard_error) || (needs->may_lock_streams && holds_any_stream());
}

bool may_wait_for_lane(const struct thread_needs *needs) {
    return needs->takes_locks || needs->waits || needs->host_keeps_locks || needs->calls_unseen_code;
}

// Why only the launching thread can run the launch, or null.
static const char *need_of_own_thread(struct launch *launch, uint32_t uncaught_exceptions) {
    const struct thread_needs *needs = &launch->closure->needs;
    bool is_blocking = launch->shape.flags & OFFLOAD_BLOCKING;
    bool is_loop = launch->shape.flags & OFFLOAD_LOOP;
    if (needs->host_reason)
        return needs->host_reason;
    if (needs->uses_float_state)
        return "it sets the floating-point mode, or its program uses the flags";
    if (is_blocking && needs->reads_exceptions &&
        (uncaught_exceptions || (is_loop && launch->state.caught_exceptions)))
        return "it may use the exception that its thread is handling";
    if ((needs->uses_keys && (is_loop || !is_blocking)) || (needs->asks_for_thread && is_loop))
        return "it asks for its thread's identity or keys";
    if (is_blocking && is_loop && needs->has_host_calls && holds_stream(needs))
        return "its thread has locked a stream";
    if (needs->host_uses_thread && (!is_blocking || (is_loop && may_wait_for_lane(needs))))
        return "its host calls use the thread's own data";
    if (!watch_host_mutexes(launch))
        return "its host calls may lock a mutex that its thread holds";
    return NULL;
}

void bind_thread_state(struct launch *launch) {
    const struct thread_needs *needs = &launch->closure->needs;
    bool is_blocking = launch->shape.flags & OFFLOAD_BLOCKING;
    uint32_t uncaught_exceptions = 0;
    if (needs->has_host_calls) {
        const struct exception_globals *globals = exception_globals();
        launch->state.signal_mask = swap_signal_mask(NULL);
        launch->state.has_signal_mask = true;
        launch->state.caught_exceptions = globals ? globals->caught : NULL;
        uncaught_exceptions = globals ? globals->uncaught_count : 0;
    }
    const char *need = need_of_own_thread(launch, uncaught_exceptions);
    const char *reason = need ? need : float_obstacle(launch->state.float_control);
    launch->host_reason = reason ? reason : launch->host_reason;

    launch->calls_go_home = is_blocking && (!(launch->shape.flags & OFFLOAD_LOOP) || needs->host_uses_thread);
    launch->has_home_thread = launch->calls_go_home || needs->takes_owned_locks;
    launch->is_tied_to_thread |= need || needs->host_uses_thread;
}

static bool is_own_thread(const struct launch *launch) {
    return launch->shape.flags & OFFLOAD_BLOCKING && pthread_equal(launch->thread, pthread_self());
}

void take_thread_state(struct launch *launch, struct thread_state *own) {
    if (is_own_thread(launch)) {
        own->float_control = float_control_swap(launch->last_float_control);
        return;
    }
    own->float_control = float_control_swap(launch->state.float_control);
    own->locale = uselocale(launch->state.locale);
    if (launch->state.has_signal_mask)
        own->signal_mask = swap_signal_mask(&launch->state.signal_mask);
}

void return_thread_state(struct launch *launch, const struct thread_state *own) {
    struct float_control left = float_control_swap(own->float_control);
    if (is_own_thread(launch)) {
        launch->last_float_control = left;
        return;
    }
    uselocale(own->locale);
    if (launch->state.has_signal_mask)
        swap_signal_mask(&own->signal_mask);
}

// A trap's bit is seven above that of its exception.
void raise_float_trap(uint32_t trap) {
    int exception = (int)(trap >> 7);
    int enabled = feenableexcept(exception);
    feraiseexcept(exception);
    fedisableexcept(exception & ~enabled);
}
