// What a launch takes from the thread that makes it, so that other threads and devices can act for that one.
#pragma once

#include "libofl/base/float_control.h"

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>

struct launch;
struct thread_needs;

struct thread_state {
    struct float_control float_control;
    int error_number;
    locale_t locale;
    uint64_t signal_mask; // the kernel's
    bool has_signal_mask; // only a launch with host calls has
    void *caught_exceptions;
};

// The float_mode for the kernels of a thread with this control.
uint32_t float_mode_of(struct float_control control);

// These two go around all else that the launching thread does for a launch. In between, it has the default
// floating-point mode.
void enter_launch(struct launch *launch);
void leave_launch(const struct launch *launch);
// Once the launch has its closure: decides where it can act for its thread.
void bind_thread_state(struct launch *launch);
// Whether a host call may wait for another lane. One thread could not then make the calls of all.
bool may_wait_for_lane(const struct thread_needs *needs);

// These two go around the program's own code, on whichever thread runs it.
void take_thread_state(struct launch *launch, struct thread_state *own);
void return_thread_state(struct launch *launch, const struct thread_state *own);

// Raises on this thread the exception of a float_mode bit that a device has met.
void raise_float_trap(uint32_t trap);
