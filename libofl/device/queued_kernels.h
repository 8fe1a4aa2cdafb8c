// Kernels that their launches did not wait for. Whatever could see their results waits for them instead.
//
// They are all in one queue, and the device has no other kernel: one that waited for a transfer, which waits
// for these, could be keeping them off the cores.
#pragma once

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>

// Enqueues a kernel and gives its event, unless `event` is null; or returns false.
typedef bool kernel_enqueuer(void *context, cl_event *event);

// Calls the function once few enough kernels are unfinished. await_queued_kernels waits for that call too.
// `nanoseconds` is the kernel's time, or 0 if only an event of its own would tell of its failure. Returns the
// kernel's number, or 0.
uint64_t queue_kernel(cl_command_queue queue, int64_t nanoseconds, kernel_enqueuer *enqueue, void *context);
// Waits for them, unless they are in this queue, which may be null.
void await_queued_kernels(cl_command_queue unless_in);
// Comes before any other kernel goes behind them, so that a wait for them is not one for that too.
void mark_queued_kernels(void);
// Waits for those that are enqueued by now, on behalf of something that could see what they wrote.
void await_queued_results(void);
// The number of the last kernel that such a call had to wait for with no other beside it, or 0.
uint64_t last_kernel_queued_in_vain(void);
// The first that a wait has met since the last call.
cl_int take_queued_error(void);
