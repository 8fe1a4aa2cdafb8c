// Notifies and fires events.
//
// Accellera's order: delta notifications fire from the last to the first. An event wakes methods before
// threads, and of each the sensitive ones from last to first, and then the waiting ones, whose list is
// emptied from the front by moving the last one there. Events of one time fire as a plain binary heap yields
// them.
#include "dataflow/scheduler/events.h"

struct notifications notifications;

HOT void place_entry(uint32_t index, struct timed_entry entry) {
    notifications.heap.items[index] = entry;
    if (entry.event)
        entry.event->index = index;
}

static void heap_insert(struct timed_entry entry) {
    uint32_t index = notifications.heap.count;
    APPEND(notifications.heap) = entry;
    for (; index > 0 && notifications.heap.items[(index - 1) / 2].time > entry.time; index = (index - 1) / 2)
        place_entry(index, notifications.heap.items[(index - 1) / 2]);
    place_entry(index, entry);
}

void heap_remove_first(void) {
    const struct timed_entry *entries = notifications.heap.items;
    uint32_t count = --notifications.heap.count;
    if (count == 0)
        return;
    struct timed_entry moved = entries[count];
    uint32_t index = 0;
    for (uint32_t child = 1; child < count; child = 2 * index + 1) {
        child += child + 1 < count && entries[child + 1].time < entries[child].time;
        if (entries[child].time >= moved.time)
            break;
        place_entry(index, entries[child]);
        index = child;
    }
    place_entry(index, moved);
}

void event_cancel(struct ofl_sc_event *event) {
    if (event->pending == OFL_SC_TIMED) {
        notifications.heap.items[event->index].event = NULL;
    } else if (event->pending == OFL_SC_NEXT_DELTA) {
        struct ofl_sc_event *last = notifications.next_delta.items[--notifications.next_delta.count];
        notifications.next_delta.items[event->index] = last;
        last->index = event->index;
    }
    event->pending = OFL_SC_NOT_PENDING;
}

void ofl_sc_notify_in_update(struct ofl_sc_event *event) {
    if (RARELY(event->pending)) {
        if (event->pending == OFL_SC_NEXT_DELTA)
            return;
        event_cancel(event);
    }
    event->pending = OFL_SC_NEXT_DELTA;
    event->index = notifications.next_delta.count;
    APPEND(notifications.next_delta) = event;
}

// What would lie past the end of time never happens. A negative delay, as to a deadline that has passed, has
// wrapped round, and is due at once.
static uint64_t time_after(uint64_t delay) {
    if (delay < OFL_SC_NEVER - kernel.now)
        return kernel.now + delay;
    return delay > INT64_MAX && delay != OFL_SC_NEVER && delay > OFL_SC_NEVER - kernel.now ? kernel.now
                                                                                           : OFL_SC_NEVER;
}

void event_schedule(struct ofl_sc_event *event, uint64_t delay) {
    if (delay == 0) {
        ofl_sc_notify_in_update(event);
        return;
    }
    uint64_t time = time_after(delay);
    if (event->pending == OFL_SC_NEXT_DELTA ||
        (event->pending == OFL_SC_TIMED && notifications.heap.items[event->index].time <= time))
        return;
    event_cancel(event);
    event->pending = OFL_SC_TIMED;
    heap_insert((struct timed_entry){time, event});
}

static void remove_waiter(struct ofl_sc_event *event, struct ofl_sc_process *process) {
    if (event)
        event->watchers -= list_remove(&event->waiting[is_thread(process)], process);
}

void forget_condition(struct ofl_sc_process *process) {
    if (process->waits == WAITS_FOR_EVENT)
        remove_waiter(process->event, process);
    for (uint32_t i = 0; i < process->awaited.count; i++)
        remove_waiter(process->awaited.items[i], process);
    process->awaited.count = 0;
    if (process->timeout.watchers) {
        remove_waiter(&process->timeout, process);
        event_cancel(&process->timeout);
    }
    process->waits = WAITS_STATICALLY;
}

static void drop_awaited(struct ofl_sc_process *process, const struct ofl_sc_event *event) {
    for (uint32_t i = 0; i < process->awaited.count; i++)
        if (process->awaited.items[i] == event)
            process->awaited.items[i] = NULL;
}

// The process is already off the event's list. Returns whether it has all that it waited for.
static bool meet_condition(struct ofl_sc_process *process, const struct ofl_sc_event *event) {
    bool is_timeout = event == &process->timeout;
    drop_awaited(process, event);
    if (!is_timeout && --process->missing > 0)
        return false;
    process->timed_out = is_timeout && process->awaited.count > 0;
    forget_condition(process);
    return true;
}

static void warn_of_self_notification(void) {
    static bool is_said;
    if (is_said)
        return;
    is_said = true;
    REPORT(WARNING, IMMEDIATE_SELF_NOTIFICATION, "%s", kernel.current->object->name);
}

HOT void wake_sensitive(const struct ofl_sc_list *list, bool thread, bool is_immediate) {
    for (uint32_t i = list->count; i-- > 0;) {
        struct ofl_sc_process *process = list->items[i];
        if (process->is_queued || process->waits != WAITS_STATICALLY)
            continue;
        if (is_immediate && process == kernel.current)
            warn_of_self_notification();
        else if (thread && RARELY(process->cycles_left > 0) && !process->active_resets)
            process->cycles_left--;
        else
            enqueue(process, thread);
    }
}

HOT void wake_waiting(struct ofl_sc_event *event, bool thread, bool is_immediate) {
    struct ofl_sc_list *list = &event->waiting[thread];
    for (uint32_t i = 0; i < list->count;) {
        struct ofl_sc_process *process = list->items[i];
        if (is_immediate && process == kernel.current) {
            i++;
            warn_of_self_notification();
            continue;
        }
        list->items[i] = list->items[--list->count];
        event->watchers--;
        if (process->waits == WAITS_FOR_EVENT) {
            process->waits = WAITS_STATICALLY;
            process->timed_out = false;
        } else if (!meet_condition(process, event)) {
            continue;
        }
        if (!process->is_queued)
            enqueue(process, thread);
    }
}

HOT void fire(struct ofl_sc_event *event, bool is_immediate) {
    event->pending = OFL_SC_NOT_PENDING;
    event->fired_at = kernel.stamp;
    wake_sensitive(&event->sensitive[false], false, is_immediate);
    wake_waiting(event, false, is_immediate);
    wake_sensitive(&event->sensitive[true], true, is_immediate);
    wake_waiting(event, true, is_immediate);
}

void event_fire(struct ofl_sc_event *event) {
    fire(event, true);
}

// A process that wakes cancels its time-out, and that moves an event which has fired to the time-out's place.
void fire_delta_events(void) {
    for (uint32_t i = notifications.next_delta.count; i-- > 0;) {
        struct ofl_sc_event *event = notifications.next_delta.items[i];
        if (event->pending == OFL_SC_NEXT_DELTA)
            fire(event, false);
    }
    notifications.next_delta.count = 0;
}

uint64_t next_event_time(void) {
    while (notifications.heap.count > 0 && !notifications.heap.items[0].event)
        heap_remove_first();
    return notifications.heap.count > 0 ? notifications.heap.items[0].time : OFL_SC_NEVER;
}

bool has_timed_event(void) {
    for (uint32_t i = 0; i < notifications.heap.count; i++)
        if (notifications.heap.items[i].event)
            return true;
    return false;
}

void fire_timed_events(void) {
    while (notifications.heap.count > 0 && notifications.heap.items[0].time <= kernel.now) {
        struct ofl_sc_event *event = notifications.heap.items[0].event;
        heap_remove_first();
        if (event)
            fire(event, false);
    }
}

void event_release(struct ofl_sc_event *event) {
    event_cancel(event);
    for (int thread = 0; thread < 2; thread++) {
        for (uint32_t i = 0; i < event->sensitive[thread].count; i++) {
            struct ofl_sc_process *process = event->sensitive[thread].items[i];
            list_remove(&process->sensitivity, event);
            process->edge = NULL;
        }
        for (uint32_t i = 0; i < event->waiting[thread].count; i++) {
            struct ofl_sc_process *process = event->waiting[thread].items[i];
            process->event = NULL;
            drop_awaited(process, event);
        }
        RELEASE(event->sensitive[thread]);
        RELEASE(event->waiting[thread]);
    }
}

void ofl_sc_event_touch(struct ofl_sc_event *event) {
    if (!RARELY(kernel.watch & OFL_SC_WATCH_WRITES))
        return;
    refuse_if_offloaded("uses an event", NULL);
    if ((kernel.watch & OFL_SC_WATCH_USES) && kernel.current)
        watcher.use_event(event, EVENT_NOTIFIED);
}

void ofl_sc_notify_now(struct ofl_sc_event *event) {
    ofl_sc_event_touch(event);
    if (!kernel.current && kernel.status != OFL_SC_PAUSED) {
        REPORT(ERROR, IMMEDIATE_NOTIFICATION, "%s", "");
        return;
    }
    event_cancel(event);
    event_fire(event);
}

void ofl_sc_notify_after(struct ofl_sc_event *event, uint64_t delay) {
    ofl_sc_event_touch(event);
    event_schedule(event, delay);
}

void ofl_sc_cancel(struct ofl_sc_event *event) {
    ofl_sc_event_touch(event);
    event_cancel(event);
}
