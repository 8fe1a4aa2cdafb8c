// Transfers are shared among threads, and wait for the slowest. Beside the host's share some of those would
// have no core for milliseconds. So the two take turns:
//
//   the GPU's data crosses, on all cores
//   the host runs its share, and one thread serves the GPU
//   what the GPU has yet to write back gets all cores again
#include "libofl/launch/shared_cores.h"

#include "libofl/base/pool.h"
#include "libofl/device/processors.h"
#include "libofl/launch/placement.h"

// Of the cores, beside the part that the GPU's iterations would have had. Lanes that miss need them at once.
#define PART_FOR_NEW_DATA 0.25
// Of the loop. A smaller share saves the host less than a turn costs it.
#define LEAST_PART_WITH_A_TURN 0.125
// Of a launch's usual time.
#define LONGEST_WAIT 0.25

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
    double part = PART_FOR_NEW_DATA;
    *cores = (struct shared_cores){0};
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++) {
        if (!(plan->members >> way & 1) || uses_cores(processors, way))
            continue;
        double own = plan->kind == PLAN_DEALT ? 1 : (double)plan->counts[way] / (double)length;
        cores->gpu_count++;
        cores->spared += is_cold || own * core_count() > 2;
        if (plan->kind != PLAN_DEALT && own > LEAST_PART_WITH_A_TURN)
            cores->deadline = clock_now() + (int64_t)(LONGEST_WAIT * plan->usual_time);
        part += own;
    }
    cores->copy_threads_beside = 1 + (is_cold ? (uint32_t)(part * core_count()) : 0);
    cores->most_copy_threads = cores->deadline || !cores->gpu_count ? 0 : cores->copy_threads_beside;
}

void take_cores(struct shared_cores *cores) {
    for (uint32_t signals; (signals = cores->started.signals) < cores->gpu_count;) {
        int64_t left = cores->deadline - clock_now();
        if (left <= 0)
            break;
        event_wait(&cores->started, signals, left);
    }
    cores->most_copy_threads = cores->gpu_count ? cores->copy_threads_beside : 0;
}

void return_cores(struct shared_cores *cores) {
    cores->most_copy_threads = 0;
}
