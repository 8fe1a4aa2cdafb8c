#include "libofl/launch/shared_cores.h"

#include "libofl/base/clock.h"
#include "libofl/base/deferred_signals.h"
#include "libofl/base/pool.h"
#include "libofl/device/processors.h"
#include "libofl/launch/host_mutexes.h"
#include "libofl/launch/placement.h"

#include <errno.h>

// Of the cores, beside the part that the GPU's iterations would have had. With all of them, a trial's new
// data could take the launch far past its allowance.
#define PART_FOR_TRANSFERS 0.25

bool uses_cores(const struct processors *processors, uint32_t way) {
    return way == WAY_HOST || processors->items[way].facts->device.shares_memory;
}

// A share that is less than two cores' work gets no core, unless its data is new: the thread that serves it
// mostly sleeps.
void plan_cores(struct shared_cores *cores, const struct processors *processors,
                const struct placing *placing) {
    const struct plan *plan = &placing->plan;
    bool is_cold = plan->kind == PLAN_DEALT || plan->has_new_data;
    uint64_t length = placing->end - placing->begin;
    double part = 0;
    bool are_busy = false;
    *cores = (struct shared_cores){0};
    for (uint32_t rest = plan->members; rest; rest &= rest - 1) {
        uint32_t way = (uint32_t)__builtin_ctz(rest);
        double own = plan->kind == PLAN_DEALT ? 1 : (double)plan->counts[way] / (double)length;
        if (uses_cores(processors, way)) {
            are_busy = true;
        } else {
            cores->spared += is_cold || own * core_count() > 2;
            part += own;
        }
    }
    if (!are_busy || part == 0)
        return;
    if (cores->spared)
        claim_core(&cores->claims);
    cores->busy.most_threads = 1 + (uint32_t)((part + PART_FOR_TRANSFERS) * core_count() + 0.5);
    cores->busy.lend_threads = plan->members >> WAY_HOST & 1;
}

// The thread has the program's signal mask, floating-point mode and mutexes, and the driver must meet none.
void lend_thread(struct launch *launch) {
    int64_t start = clock_now();
    int error_number = errno;
    set_host_code_launch(NULL);
    struct float_control control = float_control_reset();
    defer_signals();
    cache_lend_thread(&launch->cores.busy);
    resume_signals();
    float_control_swap(control);
    set_host_code_launch(launch);
    errno = error_number;
    launch->cores.lent_nanoseconds += clock_now() - start;
}

void return_cores(struct shared_cores *cores) {
    cores->busy.most_threads = 0;
}
