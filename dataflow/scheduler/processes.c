// Makes, starts, resets and ends processes.
#include "dataflow/scheduler/processes.h"

#include "dataflow/scheduler/events.h"
#include "dataflow/scheduler/threads.h"

struct ofl_sc_list processes;
bool top_level_runs_elsewhere;
// Each holds a reference, which is given up once no process is running.
static struct ofl_sc_list finished;

void ofl_sc_process_begin(struct ofl_sc_process *process) {
    refuse_if_offloaded("spawns a process", NULL);
    process->references = 1;
    process->is_dynamic = kernel.is_elaborated;
    process->timeout.fired_at = OFL_SC_NEVER;
    process->unit = kernel.current ? kernel.current->unit : 0;
    process->index = processes.count;
    APPEND(processes) = process;
    kernel.last_created = process;
}

static void start(struct ofl_sc_process *process) {
    if (process->skips_start && process->sensitivity.count == 0)
        REPORT(WARNING, DISABLE_WILL_ORPHAN_PROCESS, "%s", process->object->name);
    if (!process->skips_start && !process->is_queued && process->waits != WAITS_FOREVER)
        enqueue(process, is_thread(process));
}

static void prepare(struct ofl_sc_process *process) {
    if (is_thread(process) && process->waits != WAITS_FOREVER)
        thread_make_stack(process);
}

void ofl_sc_process_launch(struct ofl_sc_process *process) {
    if (!kernel.is_running)
        return;
    if (!kernel.current && top_level_runs_elsewhere)
        process->waits = WAITS_FOREVER;
    prepare(process);
    start(process);
}

void processes_prepare(void) {
    for (uint32_t i = 0; i < processes.count; i++)
        prepare(processes.items[i]);
}

// Accellera's order: the processes run as they were made, and are warned of in the reverse order.
void processes_start(void) {
    for (int thread = 0; thread < 2; thread++) {
        for (uint32_t i = processes.count; i-- > 0;) {
            struct ofl_sc_process *process = processes.items[i];
            if (is_thread(process) == thread && process->skips_start)
                start(process);
        }
    }
    for (uint32_t i = 0; i < processes.count; i++) {
        struct ofl_sc_process *process = processes.items[i];
        if (!process->skips_start)
            start(process);
    }
}

void ofl_sc_make_sensitive(struct ofl_sc_process *process, struct ofl_sc_event *event) {
    // Both lists tell, and either may be long.
    struct ofl_sc_list *sensitive = &event->sensitive[is_thread(process)];
    if (sensitive->count < process->sensitivity.count ? list_has(sensitive, process)
                                                      : list_has(&process->sensitivity, event))
        return;
    if ((kernel.watch & OFL_SC_WATCH_USES) && kernel.current)
        watcher.use_event(event, EVENT_AWAITED);
    APPEND(process->sensitivity) = event;
    APPEND(*sensitive) = process;
    event->watchers++;
}

void ofl_sc_join_add(struct ofl_sc_join *join, struct ofl_sc_process *process) {
    if (process->is_finished)
        return;
    join->count++;
    APPEND(process->joins) = join;
}

void ofl_sc_join_end(struct ofl_sc_join *join) {
    for (uint32_t i = 0; join->count > 0 && i < processes.count; i++)
        while (list_remove(&((struct ofl_sc_process *)processes.items[i])->joins, join))
            join->count--;
}

static void drop_resets(struct ofl_sc_process *process) {
    for (uint32_t i = 0; i < process->resets.count; i++) {
        struct reset *reset = process->resets.items[i];
        if (reset->signal) {
            list_remove(&reset->signal->resets, reset);
            reset->signal->changed->watchers--;
        }
        free(reset);
    }
    RELEASE(process->resets);
}

void process_finish(struct ofl_sc_process *process) {
    for (uint32_t i = 0; i < process->joins.count; i++) {
        struct ofl_sc_join *join = process->joins.items[i];
        if (--join->count == 0)
            event_fire(join->event);
    }
    leave_static_list(process);
    for (uint32_t i = process->sensitivity.count; i-- > 0;) {
        struct ofl_sc_event *event = process->sensitivity.items[i];
        event->watchers -= list_remove(&event->sensitive[true], process);
    }
    RELEASE(process->joins);
    RELEASE(process->sensitivity);
    RELEASE(process->awaited);
    event_release(&process->timeout);
    drop_resets(process);
    process->is_finished = true;
    process->waits = WAITS_FOREVER;
    if (process->terminated)
        event_fire(process->terminated);

    struct ofl_sc_process *last = processes.items[--processes.count];
    processes.items[process->index] = last;
    last->index = process->index;
    APPEND(finished) = process;
    kernel.interrupts |= INTERRUPT_COLLECT;
}

void ofl_sc_process_release(struct ofl_sc_process *process) {
    if (--process->references > 0)
        return;
    if (kernel.last_created == process)
        kernel.last_created = NULL;
    language->destroy(process->object->self);
}

void processes_collect(void) {
    kernel.interrupts &= ~INTERRUPT_COLLECT;
    for (uint32_t i = 0; i < finished.count; i++) {
        thread_release_stack(finished.items[i]);
        ofl_sc_process_release(finished.items[i]);
    }
    finished.count = 0;
}

void ofl_sc_add_reset(struct ofl_sc_process *process, struct ofl_sc_signal *signal, bool level,
                      bool is_asynchronous) {
    struct reset *reset = allocate(1, sizeof *reset);
    *reset = (struct reset){process, signal, level, is_asynchronous};
    APPEND(process->resets) = reset;
    APPEND(signal->resets) = reset;
    // This keeps a clock that serves as a reset off the quick path.
    signal->changed->watchers++;
    process->has_asynchronous_reset |= is_asynchronous;
    process->active_resets += *(const bool *)signal->value == level;
}

static bool remove_from(struct ofl_sc_process **link, const struct ofl_sc_process *process,
                        struct ofl_sc_queue *queue) {
    while (*link && *link != process)
        link = &(*link)->next;
    if (!*link)
        return false;
    *link = process->next;
    if (queue && !*link)
        queue->end = link;
    return true;
}

// Accellera's order: a method runs at once, within the update, and a thread goes before all others.
static void reset_at_once(struct ofl_sc_process *process) {
    struct ofl_sc_queue *queue = &kernel.ready[is_thread(process)];
    if (process->is_queued && !remove_from(&queue->first, process, queue))
        remove_from(&kernel.next_thread, process, NULL);
    forget_condition(process);
    process->is_queued = is_thread(process);
    if (is_thread(process)) {
        process->next = kernel.next_thread;
        kernel.next_thread = process;
        return;
    }
    kernel.current = process;
    kernel.activations++;
    process->run(process->argument);
    kernel.current = NULL;
}

void ofl_sc_signal_change_resets(struct ofl_sc_signal *signal) {
    for (uint32_t i = 0; i < signal->resets.count; i++) {
        const struct reset *reset = signal->resets.items[i];
        struct ofl_sc_process *process = reset->process;
        bool is_active = *(const bool *)signal->value == reset->level;
        process->active_resets += is_active ? 1 : -1;
        if (!is_active || process->waits == WAITS_FOREVER)
            continue;
        process->cycles_left = 0;
        if (reset->is_asynchronous)
            reset_at_once(process);
    }
}
