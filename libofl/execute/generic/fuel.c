// Starts with little fuel, and steers by the time that bursts take.
#include "libofl/execute/generic/fuel.h"

#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"

// Lanes that have suspended in different places are slow to come together again, so a frame's work should fit
// in one burst.
#define SHORT_BURST (50 * MILLISECOND)
#define USUAL_BURST (80 * MILLISECOND)
#define LONG_BURST (160 * MILLISECOND)

enum {
    LEAST_FUEL = 2 * KERNEL_DEAREST_TRIP,
    FIRST_FUEL = 1 << 16,
    GROWTH = 8,
};

static uint32_t lanes_of(const struct execution *execution) {
    return execution->launch->groups * execution->plan.group_size;
}

static uint32_t within_limits(const struct execution *execution, uint64_t fuel) {
    return clamp(fuel, LEAST_FUEL, most_fuel(execution->device));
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
    // A burst in which many lanes asked for something may have been short for that reason.
    bool wants_more =
        burst->outcome & OFL_BURST_RAN_OUT_OF_FUEL && burst->asking_groups <= execution->launch->groups / 4;
    uint64_t fuel = burst->fuel;
    if (nanoseconds > LONG_BURST)
        fuel = larger(fuel * USUAL_BURST / nanoseconds, fuel / GROWTH);
    else if (nanoseconds < SHORT_BURST && wants_more)
        fuel = fuel * USUAL_BURST / larger(nanoseconds, USUAL_BURST / GROWTH);
    fuel = within_limits(execution, fuel);

    // Only in a first burst are all of the lanes sure to have work.
    struct generic_program *program = program_of(execution);
    if (fuel != burst->fuel && (!burst->is_resumed || fuel < program->fuel)) {
        program->fuel = fuel;
        program->lanes = lanes_of(execution);
    }
    return fuel;
}
