// Starts with little fuel, and steers by the time that bursts take.
#include "libofl/execute/generic/fuel.h"

#include "libofl/base/sizes.h"

#define SHORT_BURST (8 * MILLISECOND)
#define USUAL_BURST (30 * MILLISECOND)
#define LONG_BURST (60 * MILLISECOND)

enum {
    LEAST_FUEL = 2 * KERNEL_DEAREST_TRIP,
    FIRST_FUEL = 1 << 16,
    // A burst is also short when most lanes are waiting, and all of them may go on in the next.
    MOST_FUEL = 1 << 22,
    GROWTH = 4,
    LANES_COUNTED_AS_ONE = 8,
};

static struct generic_program *program_of(const struct execution *execution) {
    return execution->run->program->executor->backend_state;
}

static uint32_t lanes_of(const struct execution *execution) {
    return execution->launch->groups * execution->plan.group_size;
}

static uint32_t within_limits(const struct execution *execution, uint64_t fuel) {
    // A driver that cuts loops short may count the trips of all loops, and of several lanes, together.
    uint64_t most =
        execution->device->longest_loop ? execution->device->longest_loop / LANES_COUNTED_AS_ONE : MOST_FUEL;
    return clamp(fuel, LEAST_FUEL, most);
}

uint32_t fuel_for_first_burst(const struct execution *execution) {
    const struct generic_program *program = program_of(execution);
    uint64_t fuel = program->fuel;
    uint64_t lanes = program->lanes;
    if (fuel && lanes < lanes_of(execution))
        fuel = larger(fuel * lanes / lanes_of(execution), smaller(fuel, FIRST_FUEL));
    return within_limits(execution, fuel ? fuel : FIRST_FUEL);
}

uint32_t fuel_for_next_burst(const struct execution *execution, int64_t nanoseconds) {
    const struct ofl_burst *burst = &execution->launch->burst;
    // A burst in which lanes asked for something may have been short for that reason.
    bool wants_more = burst->outcome & OFL_BURST_HAS_READY_LANES && !burst->misses && !burst->end_of_callers;
    uint64_t fuel = burst->fuel;
    if (nanoseconds > LONG_BURST)
        fuel = larger(fuel * USUAL_BURST / nanoseconds, fuel / GROWTH / GROWTH);
    else if (nanoseconds < SHORT_BURST && wants_more)
        fuel *= GROWTH;
    fuel = within_limits(execution, fuel);

    // Only in a first burst are all of the lanes sure to have work.
    struct generic_program *program = program_of(execution);
    if (fuel != burst->fuel && (!burst->is_resumed || fuel < program->fuel)) {
        program->fuel = fuel;
        program->lanes = lanes_of(execution);
    }
    return fuel;
}
