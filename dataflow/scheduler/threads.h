// Threads are coroutines. One that waits switches straight to the next of its batch, and the last one
// switches back to the scheduler.
#pragma once

#include "dataflow/scheduler/kernel.h"

// The C++ library's record of the exceptions that this system thread is throwing and handling.
struct exception_globals {
    void *caught;
    unsigned uncaught;
};

extern struct exception_globals *exception_globals;
extern struct ofl_sc_context scheduler_context;

// Before each run, on the system thread that makes it.
void threads_attach(void);
void thread_make_stack(struct ofl_sc_process *process);
void thread_release_stack(struct ofl_sc_process *process);

// Stores the stack pointer, and makes the call that stored `to` return `result`.
int switch_stacks(void **from, void *to, int result);
// Null stands for the scheduler.
int switch_watched(struct ofl_sc_process *from, struct ofl_sc_process *to);

HOT bool needs_watched_switch(void) {
    uint32_t bits = OFL_SC_WATCH_ACTIVATIONS | OFL_SC_WATCH_SWITCHES;
    return RARELY((uintptr_t)exception_globals->caught | exception_globals->uncaught | (kernel.watch & bits));
}

HOT void make_current(struct ofl_sc_process *thread) {
    kernel.current = thread;
    kernel.next_thread = thread->next;
    kernel.activations++;
    thread->is_queued = false;
}

// Returns when the thread runs again, with whether it is in reset. As a tail call it returns to the model's
// code by a jump, which the processor predicts. A return would be mispredicted, and that costs as much as all
// the rest.
HOT int suspend(struct ofl_sc_process *thread) {
    struct ofl_sc_process *next = kernel.next_thread;
    if (needs_watched_switch())
        return switch_watched(thread, next);
    if (!next)
        return switch_stacks(&thread->context.stack_pointer, scheduler_context.stack_pointer, 0);
    make_current(next);
    return switch_stacks(&thread->context.stack_pointer, next->context.stack_pointer, next->active_resets);
}

// For the scheduler.
HOT void run_threads(struct ofl_sc_process *first) {
    if (needs_watched_switch()) {
        switch_watched(NULL, first);
        return;
    }
    make_current(first);
    switch_stacks(&scheduler_context.stack_pointer, first->context.stack_pointer, first->active_resets);
}
