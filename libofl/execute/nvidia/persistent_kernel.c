// The host's half of stay.cl. Each slice of a station is a turn. The host writes an order for it, and the
// kernel answers that it has taken it or has closed.

#include "libofl/execute/nvidia/persistent_kernel.h"
#include "libofl/base/sizes.h"
#include "libofl/execute/executor.h"

#include <string.h>

#define LONGEST_GAP (30 * MICROSECOND)
#define LONGEST_SLICE (150 * MICROSECOND)
// Other kernels get their chance this often.
#define LONGEST_STAY (2 * MILLISECOND)
#define LONGEST_SPIN MILLISECOND

enum {
    // All groups must be on the device at once. If they are not, the kernel closes before its slice ends.
    MOST_LANES_A_UNIT = 1024,
    MOST_VAIN_STAYS = 4,
    // The first group copies the order, and a small one would be slow to.
    SMALLEST_GROUP = 32,
};

static struct ofl_orders *orders_of(const struct stay *stay) {
    return (struct ofl_orders *)stay->orders.host;
}

// Remembers the slice for the next, and returns whether the last one's kernel could run it.
static bool repeats_last_slice(const struct execution *execution) {
    struct station *station = execution->station;
    struct stay *stay = &station->stay;
    const cl_mem buffers[] = {station->launch.memory, station->mailbox.memory, station->partials.memory,
                              station->stacks.memory};
    bool repeats = stay->program == execution->run->program && stay->groups == execution->launch->groups &&
                   stay->group_size == execution->plan.group_size &&
                   memcmp(stay->buffers, buffers, sizeof buffers) == 0;
    stay->program = execution->run->program;
    stay->groups = execution->launch->groups;
    stay->group_size = execution->plan.group_size;
    memcpy(stay->buffers, buffers, sizeof buffers);
    return repeats;
}

static bool suits_stay(const struct execution *execution) {
    const struct executor_program *program = execution->run->program->executor;
    const struct stay *stay = &execution->station->stay;
    return program->staying_kernel &&
           !(execution->run->settings->disabled & OPTIMISATION_PERSISTENT_KERNEL) &&
           program->vain_stays < MOST_VAIN_STAYS && execution->station->has_clear_progress &&
           stay->group_size >= SMALLEST_GROUP &&
           stay->groups * stay->group_size <= execution->device->compute_units * MOST_LANES_A_UNIT &&
           stay->ended_at - stay->began_at < LONGEST_SLICE;
}

// The kernel may have lost the device to another process, or died.
static bool is_order_taken(const struct execution *execution) {
    const struct stay *stay = &execution->station->stay;
    struct ofl_orders *orders = orders_of(stay);
    memcpy(orders + 1, execution->launch, execution->launch_bytes);
    __atomic_store_n(&orders->order, OFL_TAKEN(stay->turn), __ATOMIC_RELEASE);
    int64_t end = clock_now() + LONGEST_SPIN;
    while (__atomic_load_n(&orders->answer, __ATOMIC_ACQUIRE) < OFL_TAKEN(stay->turn) && clock_now() < end)
        __builtin_ia32_pause();
    if (__atomic_load_n(&orders->answer, __ATOMIC_ACQUIRE) < OFL_TAKEN(stay->turn))
        clFinish(execution->station->queue);
    uint64_t answer = __atomic_load_n(&orders->answer, __ATOMIC_ACQUIRE);
    return OFL_WAS_TAKEN(answer, stay->turn);
}

bool stay_offer(struct execution *execution) {
    struct stay *stay = &execution->station->stay;
    struct executor_program *program = execution->run->program->executor;
    int64_t now = clock_now();
    bool is_wanted =
        repeats_last_slice(execution) && suits_stay(execution) && now - stay->ended_at < LONGEST_GAP;
    stay->began_at = now;
    execution->launch->turn = ++stay->turn;
    if (stay->is_open && is_wanted && now - stay->opened_at < LONGEST_STAY) {
        bool is_taken = is_order_taken(execution);
        program->vain_stays = is_taken ? 0 : program->vain_stays + 1;
        if (is_taken)
            return true;
    } else if (stay->is_open) {
        __atomic_store_n(&orders_of(stay)->order, OFL_CLOSED(stay->turn), __ATOMIC_RELEASE);
    }
    struct failure ignored = {0};
    stay->is_open =
        is_wanted && buffer_reserve(&stay->orders, execution->device, BUFFER_SHARED,
                                    sizeof(struct ofl_orders) + execution->launch_bytes, &ignored);
    stay->opened_at = now;
    return false;
}
