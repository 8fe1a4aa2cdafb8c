#include "libofl/execute/sampler.h"

#include "libofl/base/sizes.h"

#include <string.h>
#include <unistd.h>

enum { PERIOD_MICROSECONDS = 100 };

static void take_samples(struct job *job) {
    struct sampler *sampler = (struct sampler *)job;
    const struct execution *execution = sampler->execution;
    const struct program *program = execution->run->program;
    uint64_t lanes = clamp(execution->device->backend->tuning.warp_lanes, 1, execution->plan.group_size);
    for (; !sampler->must_stop; usleep(PERIOD_MICROSECONDS)) {
        for (uint32_t k = 0; k < OFL_PROBES; k++) {
            uint64_t probe = __atomic_load_n(&execution->mailbox->probes[k], __ATOMIC_RELAXED);
            uint32_t site = (uint32_t)probe;
            if (!probe || site >= program->kernel.sites.count)
                continue;
            program->samples[site].count++;
            program->samples[site].active_lanes += (uint32_t)__builtin_popcountll(probe >> 32);
            program->samples[site].lanes += lanes;
        }
    }
}

// A first launch mostly waits for its data, and would hide what later ones do.
static void forget_first_launch(const struct execution *execution) {
    struct program *program = execution->run->program;
    if (execution->launch->begin == 0 && ++program->sampled_launches == 2)
        memset(program->samples, 0, program->kernel.sites.count * sizeof *program->samples);
}

void sampler_start(struct sampler *sampler, const struct execution *execution) {
    *sampler = (struct sampler){.execution = execution->launch->is_sampled ? execution : NULL};
    if (!sampler->execution)
        return;
    forget_first_launch(execution);
    pool_start_internal(&sampler->job, take_samples);
}

void sampler_stop(struct sampler *sampler) {
    if (!sampler->execution)
        return;
    sampler->must_stop = true;
    pool_finish(&sampler->job);
    memset(sampler->execution->mailbox->probes, 0, sizeof sampler->execution->mailbox->probes);
}
