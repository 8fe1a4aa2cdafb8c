// With no device named nothing here waits: a device takes part once its kernel has been built in the
// background.
#include "libofl/launch/placement_state.h"

#include "libofl/base/clock.h"

enum {
    VECTOR_UNIT = 64,   // iterations; a share of whole units keeps vectors whole
    LEAST_UNITS = 64,   // in a loop, so that shares can be balanced
    LANE_SLOWDOWN = 16, // a GPU's lane is at least this many times slower than a core
};

#define HARMLESS_LAUNCH (200.0 * MICROSECOND)
// Blocks that share data should begin their trials together, so a kernel waits this long for the others.
#define WAIT_FOR_OTHER_BUILDS (3 * SECOND)

static void adopt_kernel(struct placement *placement, uint32_t device, const struct build *build) {
    if (placement->kernels[device] == build)
        return;
    if (build->program.kernel.traits.has_atomics && survey_atomics(build->recipe.request.closure))
        placement->with_atomics |= bit(device);
    placement->kernels[device] = build;
}

static void look_for_kernel(struct launch *launch, const struct processors *processors, uint32_t device,
                            enum build_patience patience) {
    struct placement *placement = launch->placement;
    bool is_refused = false;
    const struct build *build = find_build(launch, processors->items[device].facts, 0, patience, &is_refused);
    if (build && build->program.kernel.traits.has_unsupported && patience != BUILD_AND_WAIT) {
        placement->excuse = "it has a statement that no device can run";
        is_refused = true;
    }
    if (is_refused)
        placement->refused |= bit(device);
    else if (build)
        adopt_kernel(placement, device, build);
}

static void look_for_new_kernels(struct launch *launch, const struct processors *processors,
                                 uint32_t devices) {
    struct placement *placement = launch->placement;
    uint32_t ended = builds_ended();
    if (placement->builds_seen == ended ||
        (builds_are_pending() && clock_now() - placement->last_request < WAIT_FOR_OTHER_BUILDS))
        return;
    placement->builds_seen = ended;
    for (uint32_t device = 0; device < processors->host; device++)
        if (devices & bit(device))
            look_for_kernel(launch, processors, device, BUILD_NOTHING);
}

void request_kernels(struct launch *launch, const struct processors *processors, uint32_t devices) {
    struct placement *placement = launch->placement;
    devices &= ~placement->requested;
    if (!devices)
        return;
    placement->requested |= devices;
    placement->last_request = clock_now();
    placement->builds_seen = 0;
    for (uint32_t device = 0; device < processors->host; device++)
        if (devices & bit(device))
            find_build(launch, processors->items[device].facts, 0, BUILD_IN_BACKGROUND, &(bool){false});
}

static void wait_for_kernels(struct launch *launch, const struct processors *processors) {
    request_kernels(launch, processors, bit(processors->host) - 1);
    for (uint32_t device = 0; device < processors->host && !launch->failure; device++)
        look_for_kernel(launch, processors, device, BUILD_AND_WAIT);
}

static uint32_t ready_devices(const struct placement *placement, const struct processors *processors) {
    uint32_t ready = 0;
    for (uint32_t device = 0; device < processors->host; device++)
        ready |= placement->kernels[device] ? bit(device) : 0;
    return ready & ~placement->refused;
}

uint64_t unit_of(const struct launch *launch, uint64_t count) {
    uint64_t row = launch->counts[0];
    if (row >= VECTOR_UNIT && count / row >= LEAST_UNITS)
        return row;
    return count / VECTOR_UNIT >= LEAST_UNITS ? VECTOR_UNIT : 1;
}

void describe_situation(struct launch *launch, const struct processors *processors, uint64_t count,
                        struct situation *situation) {
    struct placement *placement = launch->placement;
    bool is_automatic = !launch->waits_for_builds;
    *situation = (struct situation){
        .iteration_count = count, .unit = unit_of(launch, count), .is_automatic = is_automatic};
    for (uint32_t device = 0; device < processors->host; device++) {
        if (is_automatic &&
            !is_candidate(launch->closure, &launch->shape, launch->settings, processors, device))
            continue;
        situation->candidates |= bit(device);
        if (has_own_memory(&launch->shape, launch->settings, &processors->items[device]))
            situation->own_memory |= bit(device);
    }
    if (is_automatic)
        look_for_new_kernels(launch, processors, situation->candidates);
    else
        wait_for_kernels(launch, processors);
    situation->candidates &= ~placement->refused;
    situation->own_memory &= situation->candidates;
    situation->ready = ready_devices(placement, processors) & situation->candidates;
    if (processors->host < processors->count) {
        situation->candidates |= bit(WAY_HOST);
        situation->ready |= bit(WAY_HOST);
    }
    const char *obstacle = sharing_obstacle(launch, situation);
    if (placement->sharing_obstacle != obstacle)
        placement->sharing_obstacle = obstacle;
    situation->can_share = count > 1 && !obstacle;
}

// A trial cannot give a device less than one iteration, and must not wait for a slow lane to do a long one.
void drop_narrow_devices(const struct placement *placement, const struct history *history,
                         struct situation *situation) {
    uint64_t count = situation->iteration_count;
    if (count >= (uint64_t)LANE_SLOWDOWN * core_count() ||
        history_cost(history, WAY_HOST) * (double)count < HARMLESS_LAUNCH)
        return;
    for (uint32_t device = 0; device < WAY_HOST; device++) {
        const struct build *build = situation->candidates & bit(device) ? placement->kernels[device] : NULL;
        if (!build || build->program.kernel.traits.is_grouped ||
            build->program.kernel.traits.vector_lanes > 1 || (count > 1 && !build->program.device->is_gpu))
            continue;
        situation->candidates &= ~bit(device);
        situation->ready &= ~bit(device);
        situation->own_memory &= ~bit(device);
    }
}
