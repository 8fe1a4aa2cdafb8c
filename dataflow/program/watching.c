// The slow paths of channels, events and activations.
#include "dataflow/program/watching.h"

#include "dataflow/base/failure.h"
#include "dataflow/model/objects.h"
#include "dataflow/model/waveforms.h"
#include "dataflow/program/settings.h"
#include "dataflow/ranks/placement.h"
#include "dataflow/ranks/routes.h"
#include "dataflow/scheduler/channels.h"
#include "dataflow/scheduler/cycles.h"
#include "dataflow/watch/model_graph.h"
#include "dataflow/watch/profile.h"
#include "libofl/abi/model.h"
#include "libofl/abi/public.h"
#include "libofl/base/clock.h"

#include <pthread.h>
#include <unistd.h>

static bool is_profiled;
static bool is_traced;
static bool has_routes;
static pid_t profiled_process;

// Only the scheduler's own system thread has a running activation.
static _Thread_local struct {
    int64_t start;
    int64_t launch_start;
    int64_t build_time_at_launch;
    int64_t in_launches;
    int64_t in_builds;
} activation;
static int64_t cost_of_clock;

static void see_launch(bool begins) {
    if (!(kernel.watch & OFL_SC_WATCH_LAUNCHES))
        set_watch(OFL_SC_WATCH_LAUNCHES, true);
    if (!is_profiled || __offload_is_inside())
        return;
    int64_t now = clock_now();
    int64_t built = __offload_build_time();
    if (activation.launch_start) {
        int64_t time = now - activation.launch_start;
        int64_t building =
            built - activation.build_time_at_launch < time ? built - activation.build_time_at_launch : time;
        activation.in_builds += building;
        activation.in_launches += time - building;
    }
    activation.build_time_at_launch = built;
    activation.launch_start = begins ? now : 0;
}

static void begin_activation(struct ofl_sc_process *process) {
    (void)process;
    activation.in_launches = activation.in_builds = activation.launch_start = 0;
    activation.start = clock_now();
}

static void end_activation(struct ofl_sc_process *process) {
    if (process->drives_clock)
        return;
    if (is_profiled)
        profile_activation(process, clock_now() - activation.start - activation.in_builds - cost_of_clock,
                           activation.in_launches);
    if (is_traced)
        __offload_trace_process(process->object->name, activation.start);
}

static void update_fifo(const struct ofl_sc_fifo *fifo) {
    if (is_profiled)
        profile_fifo_level(fifo);
    if (is_traced)
        __offload_trace_level(fifo->channel->object->name,
                              fifo->available > 0 ? (uint64_t)fifo->available : 0);
}

static void end_delta(void) {
    waveforms_sample(true);
    if (is_profiled)
        profile_end_delta();
}

static void end_time_step(void) {
    waveforms_sample(false);
    if (is_profiled)
        profile_end_time_step();
}

static void use(uint32_t link, int access) {
    if (has_routes)
        route_check(link, access);
    if (is_profiled)
        profile_use(link, access);
}

static bool watches_uses(void) {
    return (kernel.watch & OFL_SC_WATCH_USES) && kernel.current;
}

static void use_event(struct ofl_sc_event *event, enum event_use how) {
    if (how == EVENT_BLOCKS_FIFO) {
        if (is_profiled)
            profile_block(event);
    } else if (event->channel && event->channel->kind == OFL_SC_FIFO) {
        ofl_sc_watch_fifo_poll(event->channel->part);
    } else {
        use(link_of_event(event), OFL_SC_READS);
        if (is_profiled)
            profile_sees_deltas(how == EVENT_AWAITED ? "waits for" : "uses", event_label(event));
    }
}

void ofl_sc_watch_update_request(struct ofl_sc_channel *channel) {
    refuse_if_offloaded("writes the channel", channel->object);
    if (!watches_uses())
        return;
    use(channel->link, OFL_SC_WRITES);
    if (is_profiled)
        profile_sees_deltas("writes the channel", channel->object->name);
}

// The lanes of an offloaded loop may read a signal, all at once.
void ofl_sc_watch_signal_read(struct ofl_sc_channel *channel) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (watches_uses())
        use(channel->link, OFL_SC_READS);
    channel->last_reader = kernel.current;
    pthread_mutex_unlock(&lock);
}

void ofl_sc_watch_signal_write(struct ofl_sc_signal *signal) {
    struct ofl_sc_channel *channel = signal->channel;
    refuse_if_offloaded("writes the signal", channel->object);
    signal_check_writer(signal);
    if (!watches_uses())
        return;
    use(channel->link, OFL_SC_WRITES);
    if (has_routes)
        route_signal_written(channel->link);
    if (is_profiled) {
        profile_item(channel, signal->next_value);
        profile_sees_deltas("writes the signal", channel->object->name);
    }
}

void ofl_sc_watch_fifo_use(struct ofl_sc_fifo *fifo, int access) {
    refuse_if_offloaded(access == OFL_SC_READS ? "reads the fifo" : "writes the fifo", fifo->channel->object);
    if (watches_uses())
        use(fifo->channel->link, access);
}

void ofl_sc_watch_fifo_item(struct ofl_sc_fifo *fifo, int access, const void *item) {
    if (!watches_uses())
        return;
    if (has_routes)
        route_fifo_item(fifo->channel->link, access, item);
    if (is_profiled && access == OFL_SC_WRITES)
        profile_item(fifo->channel, item);
}

void ofl_sc_watch_fifo_poll(const struct ofl_sc_fifo *fifo) {
    uint32_t link = fifo->channel->link;
    if (!watches_uses() || __offload_is_inside())
        return;
    if (has_routes)
        route_check_poll(link);
    if (!is_profiled || !link)
        return;
    profile_sees_deltas("looks at the fill of", fifo->channel->object->name);
    // With no access of its own, it is still listed among the users.
    profile_use(link, 0);
}

void watch_stop(void) {
    if (is_profiled && kernel.current)
        profile_stop();
}

void watch_launches(void) {
    static const struct offload_model model = {see_launch, &kernel.activations};
    watcher = (struct watcher){__offload_is_inside, use_event, begin_activation, end_activation,
                               update_fifo,         end_delta, end_time_step};
    __offload_attach_model(&model);
}

static void finish_profile(void) {
    if (getpid() == profiled_process)
        profile_finish();
}

static void begin_profile(const struct model_settings *settings) {
    // Until its kernel is built, a loop would run on the host.
    if (settings->profile_path)
        ofl_prepare();
    enum { READINGS = 64 };
    int64_t start = clock_now();
    for (int i = 1; i < READINGS; i++)
        clock_now();
    cost_of_clock = (clock_now() - start) / READINGS;
    profile_begin(settings->profile_path, settings->prints_profile, job.rank, job.size);
    profiled_process = getpid();
    atexit(finish_profile);
    set_watch(OFL_SC_WATCH_CYCLES, true);
}

void watch_model(void) {
    const struct model_settings *settings = model_settings();
    if (settings->profile_path && job.size > 1)
        fatal("OFL_MODEL_PROFILE needs a run on one rank");
    is_profiled = settings->profile_path || settings->prints_profile;
    is_traced = settings->is_traced;
    has_routes = job.size > 1;
    if (settings->is_shuffled)
        cycles_shuffle(settings->seed);
    if (is_profiled || has_routes)
        model_graph_build();
    if (has_routes)
        place_model(settings->map_path);
    if (is_profiled)
        begin_profile(settings);
    set_watch(OFL_SC_WATCH_USES, is_profiled || has_routes);
    set_watch(OFL_SC_WATCH_ACTIVATIONS, is_profiled || is_traced);
}
