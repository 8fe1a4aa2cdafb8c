// Chooses between the two forms of the algorithms, and lends them memory.
//
// A workspace for work-groups is a resident range, so that what one pass leaves for the next never crosses
// the bus. Making one takes longer than most algorithms do, so some are kept for later calls.
#include "libofl/abi/public.h"

#include "libofl/abi/layout.h"
#include "libofl/base/locks.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/residency.h"

#include <errno.h>
#include <ofl/algorithms/workspace.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    GROUPS_A_UNIT = 8,
    LEAST_UNITS = 4,
    // Below this the host is quicker than a GPU's launches, so placement is left free to choose it.
    LEAST_COUNT_FOR_A_GPU = 1 << 16,
    MOST_IDLE = 4,
    IDLE_SHARE_OF_DEVICE = 32,
    IDLE_SHARE_OF_CACHE = 8,
};

#define HUGE_PAGE_BYTES (2 * MIB)
#define MOST_IDLE_BYTES GIB

struct workspace {
    void *memory;
    size_t bytes;
    bool is_resident;
    bool is_idle;
    struct workspace *next;
};

// Those for groups, the most recently made first. Under LOCK_RESIDENCY.
static struct workspace *workspaces;

// Null if one is bad, which is left for the launch to report.
static const struct settings *fixed_settings(void) {
    struct failure ignored;
    failure_clear(&ignored);
    return settings_fix(&ignored);
}

// Null if it is the host. A failure is left for the launch to report.
static const struct device *first_device(const struct settings *settings) {
    struct failure ignored = {0};
    int error_number = errno;
    const struct processors *processors = processors_open_here(&settings, &ignored);
    errno = error_number;
    if (!processors || processors->items[0].kind != PROCESSOR_OPENCL)
        return NULL;
    return &processors->items[0].facts->device;
}

size_t __offload_algorithm_groups(size_t count) {
    const struct settings *settings = fixed_settings();
    // A launch inside a launch runs where it stands, which is the host.
    if (!settings || run_being_served || is_running_on_host() ||
        (!settings->device && count < LEAST_COUNT_FOR_A_GPU))
        return 0;
    const struct device *device = first_device(settings);
    bool has_groups = settings->work_groups == WORK_GROUPS_DEFAULT ? device && device_can(device, FULL_GROUPS)
                                                                   : settings->work_groups == WORK_GROUPS_ON;
    return has_groups ? larger(device ? device->compute_units : 0, LEAST_UNITS) * GROUPS_A_UNIT : 0;
}

static uint64_t idle_budget(void) {
    const struct settings *settings = fixed_settings();
    const struct device *device = settings ? first_device(settings) : NULL;
    if (!device)
        return 0;
    uint64_t cache_bytes = settings->run.cache_bytes;
    return smaller(cache_bytes ? cache_bytes / IDLE_SHARE_OF_CACHE
                               : device->memory_bytes / IDLE_SHARE_OF_DEVICE,
                   MOST_IDLE_BYTES);
}

// Resident data draws launches to its device, which a scan of other data is often too light to repay.
static bool is_placement_settled(void) {
    const struct settings *settings = fixed_settings();
    return residency_is_in_use() || (settings && !processors_are_automatic(settings));
}

// A sort scatters its stores, and touches every page for the first time.
static void *allocate_aligned(size_t bytes, size_t alignment) {
    bool is_large = bytes >= 2 * HUGE_PAGE_BYTES;
    alignment = is_large ? HUGE_PAGE_BYTES : alignment;
    bytes = round_up(larger(bytes, 1), alignment);
    int error_number = errno;
    void *memory = aligned_alloc(alignment, bytes);
    if (memory && is_large)
        madvise(memory, bytes, MADV_HUGEPAGE);
    errno = error_number;
    return memory;
}

// The smallest that is large enough, unless it is so large that another call is likely to want it.
static void *reuse(size_t bytes) {
    enum { MOST_WASTE = 16 };
    lock(LOCK_RESIDENCY);
    struct workspace *best = NULL;
    for (struct workspace *each = workspaces; each; each = each->next)
        if (each->is_idle && each->bytes >= bytes && each->bytes / MOST_WASTE <= bytes &&
            (!best || each->bytes < best->bytes))
            best = each;
    if (best)
        best->is_idle = false;
    unlock(LOCK_RESIDENCY);
    if (!best || residency_unpark(best->memory, best->bytes))
        return best ? best->memory : NULL;
    lock(LOCK_RESIDENCY);
    best->is_idle = true;
    unlock(LOCK_RESIDENCY);
    return NULL;
}

// Takes the idle ones that are over the limits off the list. Needs the lock.
static struct workspace *unlink_surplus(uint64_t budget) {
    struct workspace *surplus = NULL;
    uint32_t kept = 0;
    for (struct workspace **link = &workspaces; *link;) {
        struct workspace *each = *link;
        if (each->is_idle && (!each->is_resident || kept == MOST_IDLE || each->bytes > budget)) {
            *link = each->next;
            each->next = surplus;
            surplus = each;
            continue;
        }
        kept += each->is_idle;
        budget -= each->is_idle ? each->bytes : 0;
        link = &each->next;
    }
    return surplus;
}

void *__offload_workspace_take(size_t count, size_t item_bytes, enum ofl_workspace_use use) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes >> OFL_ADDRESS_BITS)
        return NULL;
    if (use == OFL_FOR_CHUNKS)
        return allocate_aligned(bytes, OFL_WORKSPACE_ALIGNMENT);
    // Whole lines of the cache, and up to an eighth more, so that a count that creeps up finds room.
    bytes = round_up(larger(bytes, 1), larger(OFL_LINE_BYTES, power_of_two_below(bytes) / 8));
    bool should_be_resident = use == OFL_FOR_TILES || is_placement_settled();
    void *memory = should_be_resident ? reuse(bytes) : NULL;
    if (memory)
        return memory;

    struct workspace *made = malloc(sizeof *made);
    memory = made ? allocate_aligned(bytes, OFL_LINE_BYTES) : NULL;
    if (!memory) {
        free(made);
        return NULL;
    }
    *made = (struct workspace){memory, bytes,
                               .is_resident = should_be_resident && residency_try_to_begin(memory, bytes)};
    lock(LOCK_RESIDENCY);
    made->next = workspaces;
    workspaces = made;
    unlock(LOCK_RESIDENCY);
    return memory;
}

void __offload_workspace_return(void *workspace, enum ofl_workspace_use use) {
    if (use == OFL_FOR_CHUNKS) {
        free(workspace);
        return;
    }
    uint64_t budget = idle_budget();
    residency_park(workspace);
    lock(LOCK_RESIDENCY);
    for (struct workspace *each = workspaces; each; each = each->next)
        each->is_idle |= each->memory == workspace;
    struct workspace *surplus = unlink_surplus(budget);
    unlock(LOCK_RESIDENCY);
    while (surplus) {
        struct workspace *next = surplus->next;
        // While the device has the range, its addresses must not go to anything else.
        if (!surplus->is_resident || (residency_unpark(surplus->memory, surplus->bytes) &&
                                      ofl_resident_end(surplus->memory) == OFL_OK))
            free(surplus->memory);
        free(surplus);
        surplus = next;
    }
}
