// One thread copies host memory at a fraction of what the bus can carry.

#include "cache/paged/copy_threads.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"

bool crew_open(struct crew *crew, const struct device *device, struct failure *failure) {
    crew->size = smaller(core_count() * 3 / 4 + 1, LARGEST_CREW);
    crew->spin = device->is_gpu ? 300 * MICROSECOND : 0;
    for (uint32_t k = 0; k < crew->size; k++)
        if (!channel_open(&crew->channels[k], device, CREW_CHANNEL_BYTES, failure))
            return false;
    return true;
}

static void take_tasks(struct crew *crew, struct channel *channel) {
    for (size_t index; (index = crew->next++) < crew->count;) {
        crew->task(crew->context, channel, index);
        channel_start(channel);
    }
    channel_finish(channel);
}

// The director waits only for threads that came while the work was open.
static void serve_in_crew(void *argument) {
    struct crew *crew = argument;
    struct channel *channel = &crew->channels[++crew->seated];
    for (;;) {
        uint32_t signals = crew->event.signals;
        crew->working++;
        if (crew->is_open)
            take_tasks(crew, channel);
        if (--crew->working == 0 && !crew->spin)
            wake_on_word(&crew->working);
        if (spin_on_word(&crew->event.signals, signals, crew->spin))
            continue;
        while (crew->event.signals == signals)
            event_wait(&crew->event, signals, 3600 * SECOND);
    }
}

void crew_run(struct crew *crew, crew_task *task, void *context, size_t count) {
    if (count == 1) {
        task(context, &crew->channels[0], 0);
        return;
    }
    while (crew->started + 1 < smaller(count, crew->size) && start_task(serve_in_crew, crew))
        crew->started++;
    // Other threads' transfers must not overtake those that the director has yet to start.
    channel_start(&crew->channels[0]);
    crew->task = task;
    crew->context = context;
    crew->count = count;
    crew->next = 0;
    crew->is_open = true;
    event_signal(&crew->event);
    take_tasks(crew, &crew->channels[0]);
    crew->is_open = false;
    for (uint32_t working; (working = crew->working);)
        if (!spin_on_word(&crew->working, working, crew->spin))
            sleep_on_word(&crew->working, working, 50 * MICROSECOND);
}

bool crew_check(struct crew *crew, struct failure *failure) {
    bool is_well = true;
    for (uint32_t k = 0; k <= crew->started; k++)
        is_well &= channel_check(&crew->channels[k], failure);
    return is_well;
}
