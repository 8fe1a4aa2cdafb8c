// The scheduler's loop.
//
// Accellera's order: an evaluation takes the methods that are ready as one batch, then the threads, and so on
// until neither is left. Channels are updated from the last request to the first.
//
// A clock's edge takes a delta cycle, in which a process of the clock's sets its value. When nothing else
// happens at that time, run_clocks does this in place and only counts the cycle. If the edge's processes wait
// for nothing else, they also run from lists that last from one period to the next, and are never queued.
#include "dataflow/scheduler/cycles.h"

#include "dataflow/scheduler/events.h"
#include "dataflow/scheduler/processes.h"
#include "dataflow/scheduler/threads.h"

// After an edge's processes could not be listed, this many periods pass before the next try.
enum { PERIODS_BETWEEN_LISTINGS = 64 };

// An array of these is read in order, where a list of processes would miss the cache at each link.
struct ofl_sc_call {
    void (*run)(void *argument);
    void *argument;
    struct ofl_sc_process *process;
};

static unsigned short shuffle_state[3];

void cycles_shuffle(uint64_t seed) {
    seed *= UINT64_C(0x9e3779b97f4a7c15);
    for (int i = 0; i < 3; i++)
        shuffle_state[i] = (unsigned short)(seed >> (16 + 16 * i));
    set_watch(OFL_SC_WATCH_ORDER, true);
}

static struct ofl_sc_process *shuffled(struct ofl_sc_process *first) {
    static struct ofl_sc_list batch;
    for (; first; first = first->next)
        APPEND(batch) = first;
    while (batch.count > 0) {
        uint32_t index = (uint32_t)(erand48(shuffle_state) * batch.count);
        struct ofl_sc_process *process = batch.items[index];
        batch.items[index] = batch.items[--batch.count];
        process->next = first;
        first = process;
    }
    return first;
}

HOT struct ofl_sc_process *take_batch(bool thread) {
    struct ofl_sc_queue *queue = &kernel.ready[thread];
    struct ofl_sc_process *first = queue->first;
    queue->first = NULL;
    queue->end = &queue->first;
    return RARELY(kernel.watch & OFL_SC_WATCH_ORDER) ? shuffled(first) : first;
}

HOT void run_methods(struct ofl_sc_process *method, bool is_timed) {
    do {
        kernel.current = method;
        kernel.activations++;
        method->is_queued = false;
        if (is_timed)
            watcher.begin_activation(method);
        method->run(method->argument);
        if (is_timed)
            watcher.end_activation(method);
        method = method->next;
    } while (method && !RARELY(kernel.interrupts & INTERRUPT_ABANDON));
}

static __attribute__((noinline)) void run_watched_methods(void) {
    // In a shuffled run the threads go first half of the time.
    if ((kernel.watch & OFL_SC_WATCH_ORDER) && kernel.ready[true].first && erand48(shuffle_state) < 0.5)
        return;
    run_methods(take_batch(false), kernel.watch & OFL_SC_WATCH_ACTIVATIONS);
}

// Some process must be ready.
HOT void evaluate(void) {
    do {
        if (kernel.ready[false].first) {
            if (RARELY(kernel.watch & (OFL_SC_WATCH_ACTIVATIONS | OFL_SC_WATCH_ORDER)))
                run_watched_methods();
            else
                run_methods(take_batch(false), false);
            if (RARELY(kernel.interrupts & INTERRUPT_ABANDON))
                break;
        }
        if (RARELY(kernel.next_thread))
            run_threads(kernel.next_thread);
        else if (kernel.ready[true].first)
            run_threads(take_batch(true));
    } while ((kernel.ready[false].first || kernel.ready[true].first) &&
             !(kernel.interrupts & INTERRUPT_ABANDON));
    kernel.current = NULL;
}

HOT void update_channels(void) {
    struct ofl_sc_channel *channel = kernel.updates;
    kernel.updates = OFL_SC_NO_UPDATES;
    while (channel != OFL_SC_NO_UPDATES) {
        struct ofl_sc_channel *next = channel->next_update;
        channel->update(channel->argument);
        channel->next_update = NULL;
        channel = next;
    }
}

static __attribute__((noinline)) void finish_watched_delta(bool has_run) {
    if (kernel.interrupts & INTERRUPT_COLLECT)
        processes_collect();
    if (kernel.interrupts & INTERRUPT_ABANDON)
        return;
    kernel.stamp += has_run;
    update_channels();
    if (kernel.watch & OFL_SC_WATCH_CYCLES)
        watcher.end_delta();
    if (kernel.interrupts & INTERRUPT_STOP)
        return;
    fire_delta_events();
    kernel.deltas += has_run;
}

HOT void finish_plain_delta(void) {
    kernel.stamp++;
    update_channels();
    if (notifications.next_delta.count > 0)
        fire_delta_events();
    kernel.deltas++;
}

HOT void run_delta(void) {
    evaluate();
    if (RARELY(kernel.interrupts | (kernel.watch & OFL_SC_WATCH_CYCLES)))
        finish_watched_delta(true);
    else
        finish_plain_delta();
}

static __attribute__((noinline)) void run_deltas(void) {
    while (has_ready_process() && !RARELY(kernel.interrupts & INTERRUPT_END_OF_RUN))
        run_delta();
}

bool run_evaluation(void) {
    if (!has_ready_process())
        return false;
    evaluate();
    return true;
}

void finish_delta(bool has_run) {
    finish_watched_delta(has_run);
}

void run_one_delta(void) {
    finish_delta(run_evaluation());
}

void advance_time(uint64_t time) {
    if (time <= kernel.now)
        return;
    if (RARELY(kernel.watch & OFL_SC_WATCH_CYCLES))
        watcher.end_time_step();
    kernel.now = time;
    kernel.stamp++;
    kernel.deltas_before_now = kernel.deltas;
}

bool step_to(uint64_t time, uint64_t until) {
    if (time > until || time == OFL_SC_NEVER)
        return false;
    advance_time(time);
    fire_timed_events();
    return time < until;
}

bool has_activity_now(void) {
    return has_ready_process() || kernel.updates != OFL_SC_NO_UPDATES || notifications.next_delta.count > 0;
}

void cycles_begin(void) {
    processes_prepare();
    update_channels();
    processes_start();
    fire_delta_events();
}

static bool waits_only_for_edge(const struct ofl_sc_process *process) {
    return process->sensitivity.count == 1 && process->waits == WAITS_STATICALLY &&
           process->cycles_left <= 0 && !process->has_asynchronous_reset;
}

// Queueing the threads links them in the same order, so a period on the slow path only spoils the last link.
static void list_processes(struct ofl_sc_edge *edge) {
    const struct ofl_sc_list *methods = &edge->event->sensitive[false];
    const struct ofl_sc_list *threads = &edge->event->sensitive[true];
    edge->listed = NOT_LISTED;
    edge->cycles_until_listing = PERIODS_BETWEEN_LISTINGS;
    for (uint32_t i = 0; i < methods->count + threads->count; i++)
        if (!waits_only_for_edge(i < methods->count ? methods->items[i] : threads->items[i - methods->count]))
            return;
    free(edge->methods);
    edge->methods = allocate(methods->count, sizeof *edge->methods);
    edge->method_count = methods->count;
    for (uint32_t i = 0; i < methods->count; i++) {
        struct ofl_sc_process *method = methods->items[methods->count - 1 - i];
        method->edge = edge;
        edge->methods[i] = (struct ofl_sc_call){method->run, method->argument, method};
    }
    edge->first_thread = NULL;
    edge->last_thread = threads->count > 0 ? threads->items[0] : NULL;
    for (uint32_t i = 0; i < threads->count; i++) {
        struct ofl_sc_process *thread = threads->items[i];
        thread->edge = edge;
        thread->next = edge->first_thread;
        edge->first_thread = thread;
    }
    edge->listed = methods->count + threads->count;
}

static __attribute__((noinline)) void run_edge_from_queue(struct ofl_sc_edge *edge) {
    if (edge->listed != edge->event->watchers && edge->cycles_until_listing-- == 0)
        list_processes(edge);
    if (edge->signal->resets.count > 0)
        ofl_sc_signal_change_resets(edge->signal);
    event_fire(edge->event);
    event_fire(edge->signal->changed);
    run_deltas();
}

// The listed methods have woken threads, which share the batch of the listed ones.
static __attribute__((noinline)) void run_threads_after_methods(const struct ofl_sc_edge *edge) {
    struct ofl_sc_process *woken = take_batch(true);
    if (edge->last_thread)
        edge->last_thread->next = woken;
    run_threads(edge->first_thread ? edge->first_thread : woken);
}

static __attribute__((noinline)) void finish_listed_delta(void) {
    if (has_ready_process() && !(kernel.interrupts & INTERRUPT_ABANDON))
        evaluate();
    kernel.current = NULL;
    finish_watched_delta(true);
    run_deltas();
}

HOT void run_edge_from_lists(const struct ofl_sc_edge *edge) {
    kernel.activations += edge->method_count;
    for (const struct ofl_sc_call *call = edge->methods, *end = call + edge->method_count; call < end;
         call++) {
        kernel.current = call->process;
        call->run(call->argument);
        if (RARELY(kernel.interrupts & INTERRUPT_ABANDON)) {
            kernel.activations -= (uint64_t)(end - call - 1);
            finish_listed_delta();
            return;
        }
    }
    if (RARELY(kernel.ready[true].first)) {
        run_threads_after_methods(edge);
    } else if (edge->first_thread) {
        edge->last_thread->next = NULL;
        run_threads(edge->first_thread);
    }
    if (RARELY(kernel.ready[false].first || kernel.ready[true].first || kernel.interrupts ||
               (kernel.watch & OFL_SC_WATCH_CYCLES))) {
        finish_listed_delta();
        return;
    }
    kernel.current = NULL;
    finish_plain_delta();
    if (RARELY(has_ready_process()))
        run_deltas();
}

// The first edge on the heap, unless something else is due with it or before it.
static struct ofl_sc_edge *find_lone_edge(void) {
    const struct timed_entry *heap = notifications.heap.items;
    uint32_t count = notifications.heap.count;
    if (count == 0 || !heap[0].event || !heap[0].event->is_edge)
        return NULL;
    if (count > 1 && (heap[1].time == heap[0].time || (count > 2 && heap[2].time == heap[0].time)))
        return NULL;
    return (struct ofl_sc_edge *)heap[0].event;
}

// Takes the edge off the heap, puts the next one on, and does the clock's delta cycle.
HOT void pass_edge(struct ofl_sc_edge *edge, uint64_t time, uint64_t next_time) {
    struct ofl_sc_event *next = &edge->other->due;
    kernel.now = time;
    edge->due.pending = OFL_SC_NOT_PENDING;
    if (RARELY(notifications.heap.count > 1)) {
        heap_remove_first();
        event_schedule(next, edge->lasts);
    } else {
        notifications.heap.items[0] = (struct timed_entry){next_time, next};
        next->pending = OFL_SC_TIMED;
        next->index = 0;
    }
    struct ofl_sc_signal *signal = edge->signal;
    // One stamp is for the step in time, and one for the delta cycle.
    signal->changed->fired_at = edge->event->fired_at = kernel.stamp += 2;
    kernel.deltas_before_now = kernel.deltas++;
    *(bool *)signal->value = *(bool *)signal->next_value = edge->level;
}

HOT bool has_obstacle(void) {
    return RARELY(kernel.interrupts |
                  (kernel.watch & (OFL_SC_WATCH_ACTIVATIONS | OFL_SC_WATCH_CYCLES | OFL_SC_WATCH_ORDER)));
}

// Goes from an edge that has just passed straight to its next turn, for as long as it is all that happens.
// The other edge stays on the heap, and leaves no trace but its counts.
static __attribute__((noinline)) void run_periods(const struct ofl_sc_edge *edge, uint64_t until) {
    const struct ofl_sc_edge *idle = edge->other;
    const struct ofl_sc_event *idle_event = idle->event;
    struct ofl_sc_event *changed = edge->signal->changed;
    uint64_t period = edge->lasts + idle->lasts;
    uint64_t last = until > period ? until - period : 0;
    while (!has_obstacle() && !RARELY(notifications.heap.count != 1)) {
        struct timed_entry *next = notifications.heap.items;
        if (RARELY(next->event != &idle->due || next->time >= last ||
                   (idle_event->watchers | changed->watchers | (edge->event->watchers ^ edge->listed))))
            return;
        kernel.now += period;
        next->time += period;
        changed->fired_at = edge->event->fired_at = kernel.stamp += 4;
        kernel.deltas_before_now = kernel.deltas + 1;
        kernel.deltas += 2;
        run_edge_from_lists(edge);
    }
}

static void run_clocks(uint64_t until) {
    struct ofl_sc_edge *edge = NULL;
    for (uint64_t time = 0, next_time; !has_obstacle(); time = next_time) {
        // While one clock is all that the heap holds, its edges simply take turns.
        if (RARELY(!edge || notifications.heap.count > 1 || !notifications.heap.items[0].event)) {
            if (!(edge = find_lone_edge()))
                return;
            time = notifications.heap.items[0].time;
        }
        if (RARELY(time >= until || __builtin_add_overflow(time, edge->lasts, &next_time)))
            return;
        pass_edge(edge, time, next_time);
        struct ofl_sc_edge *passed = edge;
        edge = edge->other;
        uint32_t of_value = passed->signal->changed->watchers;
        uint32_t of_edge = passed->event->watchers;
        if (!(of_value | of_edge))
            continue;
        if (RARELY(of_value || of_edge != passed->listed)) {
            run_edge_from_queue(passed);
            continue;
        }
        run_edge_from_lists(passed);
        if (notifications.heap.count == 1 && notifications.heap.items[0].event && !edge->event->watchers) {
            run_periods(passed, until);
            next_time += kernel.now - time;
        }
    }
}

void run_until(uint64_t until) {
    if (!has_ready_process())
        finish_delta(false);
    for (;;) {
        run_deltas();
        if (kernel.updates == OFL_SC_NO_UPDATES)
            run_clocks(until);
        if ((kernel.interrupts & INTERRUPT_END_OF_RUN) || !step_to(next_event_time(), until))
            return;
    }
}
