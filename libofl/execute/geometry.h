// How a run is spread over a device. The plan depends only on the device, the kernel, the settings, the
// layout and the count, so that a reduction is grouped alike on every run.
#pragma once

#include "cache/caches.h"
#include "libofl/execute/run.h"

struct plan {
    uint32_t groups;
    uint32_t group_size;
    uint64_t chunk_size;    // iterations that a group takes at a time
    uint32_t most_chunks;   // in one slice
    uint32_t partial_words; // for each chunk
    uint64_t lane_stack_bytes;
};

// The run's program must have been prepared.
struct plan plan_run(const struct run *run);
// The same before executor_run, which will choose this plan. On a failure the run has it.
bool plan_ahead(struct run *run, struct plan *plan);
// A bit for each layout whose plan for this run is that of no earlier one.
uint32_t distinct_layouts(const struct run *run);

static inline uint32_t plan_lanes(const struct plan *plan) {
    return plan->groups * plan->group_size;
}

// For lanes that suspend: how many records follow the stacks, and their size with that of the groups' arrays.
uint32_t plan_records(const struct plan *plan);
uint64_t plan_record_bytes(const struct plan *plan, const struct kernel_traits *traits);
