// The scheduler's state, and the calls that it makes to the layers above it.
//
// Processes run in the order of Accellera's kernel, which the standard leaves open, so that a model's output
// can be compared with diff. The functions that fix that order say so.
#pragma once

#include "dataflow/base/memory.h"

#define kernel ofl_sc_kernel
#define RARELY OFL_SC_RARELY
#define HOT static inline __attribute__((always_inline))

// The bits of kernel.interrupts.
enum {
    INTERRUPT_STOP = 1,
    INTERRUPT_PAUSE = 2,
    INTERRUPT_FAILURE = 4,
    INTERRUPT_ABANDON = 8,  // no further process runs, even in this delta cycle
    INTERRUPT_COLLECT = 16, // a process has finished
    INTERRUPT_END_OF_RUN = INTERRUPT_STOP | INTERRUPT_PAUSE | INTERRUPT_FAILURE,
};

enum waits {
    WAITS_STATICALLY,
    WAITS_FOR_EVENT,     // process->event
    WAITS_FOR_CONDITION, // process->awaited, and its time-out if that is pending
    WAITS_FOREVER,       // it has finished, or is another rank's
};

// How a process uses an event.
enum event_use { EVENT_NOTIFIED, EVENT_AWAITED, EVENT_BLOCKS_FIFO };

// Each is called only under the bit of kernel.watch that is named.
struct watcher {
    bool (*is_offloaded)(void);                                        // LAUNCHES
    void (*use_event)(struct ofl_sc_event *event, enum event_use use); // USES
    void (*begin_activation)(struct ofl_sc_process *process);          // ACTIVATIONS
    void (*end_activation)(struct ofl_sc_process *process);            // ACTIVATIONS
    void (*update_fifo)(const struct ofl_sc_fifo *fifo);               // ACTIVATIONS
    void (*end_delta)(void);                                           // CYCLES, after the update
    void (*end_time_step)(void);                                       // CYCLES, before time advances
};

extern struct watcher watcher;
extern const struct ofl_sc_language *language;

enum severity { INFO, WARNING, ERROR };

// An SC_REPORT_*, which by default throws an error. The model may have asked to go on instead.
#define REPORT(severity, message, ...) report(severity, OFL_SC_##message, __FILE__, __LINE__, __VA_ARGS__)
void report(enum severity severity, enum ofl_sc_message message, const char *file, int line,
            const char *format, ...) __attribute__((format(printf, 5, 6)));

static inline void refuse_if_offloaded(const char *what, const struct ofl_sc_object *object) {
    if (RARELY(kernel.watch & OFL_SC_WATCH_LAUNCHES) && watcher.is_offloaded())
        ofl_sc_refuse_offloaded(what, object);
}

// A launch on another thread may set a bit at the same time.
static inline void set_watch(uint32_t bits, bool is_on) {
    if (is_on)
        __atomic_fetch_or(&kernel.watch, bits, __ATOMIC_RELAXED);
    else
        __atomic_fetch_and(&kernel.watch, ~bits, __ATOMIC_RELAXED);
}

static inline bool is_thread(const struct ofl_sc_process *process) {
    return process->kind != OFL_SC_METHOD;
}

HOT void enqueue(struct ofl_sc_process *process, bool thread) {
    process->is_queued = true;
    process->next = NULL;
    *kernel.ready[thread].end = process;
    kernel.ready[thread].end = &process->next;
}

HOT bool has_ready_process(void) {
    return kernel.ready[0].first || kernel.ready[1].first || kernel.next_thread;
}
