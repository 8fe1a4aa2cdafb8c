// Each replica claims the next position when it is free, so uneven work balances itself.
#include "libofl/stream/stage.h"

#include "libofl/base/pool.h"
#include "libofl/launch/thread_locals.h"

#include <stdlib.h>

static void work_until_end(struct stage *stage) {
    for (uint64_t served = 0;; served++) {
        uint64_t position = stage->is_replicated ? stage->next_position++ : served;
        void *value = queue_take(stage->input, position);
        if (!value) {
            queue_end(stage->output, position);
            return;
        }
        stage->work(stage->context, value);
        queue_put(stage->output, position, value);
    }
}

static void *serve(void *argument) {
    struct stage *stage = argument;
    pthread_setname_np(pthread_self(), stage->name);
    struct acting_thread own;
    if (stage->launcher)
        act_for_launcher(stage->launcher, &own);
    work_until_end(stage);
    if (stage->launcher)
        stop_acting(stage->launcher, &own);
    return NULL;
}

bool stage_start(struct stage *stage, uint32_t replicas) {
    stage->is_replicated = replicas > 1;
    stage->threads = calloc(replicas, sizeof *stage->threads);
    if (!stage->threads)
        return false;
    while (stage->thread_count < replicas &&
           start_own_thread(&stage->threads[stage->thread_count], NULL, serve, stage))
        stage->thread_count++;
    return stage->thread_count > 0;
}

void stage_join(struct stage *stage) {
    for (uint32_t index = 0; index < stage->thread_count; index++)
        pthread_join(stage->threads[index], NULL);
    free(stage->threads);
    stage->threads = NULL;
    stage->thread_count = 0;
}
