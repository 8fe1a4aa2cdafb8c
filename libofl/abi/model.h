// What the SystemC scheduler in dataflow/, which is linked into a model, needs of libofl.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

struct offload_model {
    // Called on the launching thread, before and after each launch and each join.
    void (*see_launch)(bool begins);
    const uint64_t *activations;
};

void __offload_attach_model(const struct offload_model *model);
// Whether this thread is running offloaded code, or a host call for it.
bool __offload_is_inside(void);
// The text of a setting, or null. Unlike a launch, this leaves the settings open to ofl_set_option.
const char *__offload_setting(const char *variable);
// Unless OFL_DEVICE gives numbers, the GPU of this index, modulo their count, counts as the first.
void __offload_prefer_gpu(uint32_t index);
// The nanoseconds of all builds so far.
int64_t __offload_build_time(void);
// For OFL_TRACE: a span from `start` until now, and the new level of a counter.
void __offload_trace_process(const char *name, int64_t start);
void __offload_trace_level(const char *name, uint64_t level);

#pragma GCC visibility pop
