// wait and next_trigger.
#include "dataflow/scheduler/events.h"
#include "dataflow/scheduler/processes.h"
#include "dataflow/scheduler/threads.h"

// Returns false if the caller may not wait, and the model has asked to go on after that error.
static bool check_wait(void) {
    refuse_if_offloaded("calls wait", NULL);
    const struct ofl_sc_process *process = kernel.current;
    if (!process || !is_thread(process)) {
        REPORT(ERROR, WAIT_NOT_ALLOWED, "\n        in SC_METHODs use next_trigger() instead");
        return false;
    }
    if (process->is_unwinding)
        REPORT(ERROR, WAIT_DURING_UNWINDING, "%s", process->object->name);
    return true;
}

// A thread that is unwinding has an exception, and so needs a watched switch.
HOT bool is_plain_wait(const struct ofl_sc_process *process) {
    return process && is_thread(process) && !(kernel.watch & OFL_SC_WATCH_WRITES) && !needs_watched_switch();
}

static __attribute__((noinline)) int wait_static_checked(void) {
    if (!check_wait())
        return 0;
    kernel.current->cycles_left = 0;
    return suspend(kernel.current);
}

int ofl_sc_wait_static(void) {
    struct ofl_sc_process *process = kernel.current;
    if (RARELY(!is_plain_wait(process)))
        return wait_static_checked();
    process->cycles_left = 0;
    return suspend(process);
}

int ofl_sc_wait_cycles(int count) {
    if (count <= 0)
        REPORT(ERROR, WAIT_N_INVALID, "n = %d", count);
    if (!check_wait())
        return 0;
    if (count > 1)
        leave_static_list(kernel.current);
    kernel.current->cycles_left = count - 1;
    return suspend(kernel.current);
}

static void set_condition(struct ofl_sc_process *process, const struct ofl_sc_condition *condition,
                          enum event_use use) {
    leave_static_list(process);
    if (condition->has_timeout) {
        event_schedule(&process->timeout, condition->timeout);
        add_waiter(&process->timeout, process, is_thread(process));
    }
    for (size_t i = 0; i < condition->count; i++) {
        if (RARELY(kernel.watch & OFL_SC_WATCH_USES))
            watcher.use_event(condition->events[i], use);
        APPEND(process->awaited) = condition->events[i];
        add_waiter(condition->events[i], process, is_thread(process));
    }
    process->missing = condition->needs == OFL_SC_ALL ? (uint32_t)condition->count : 1;
    process->waits = WAITS_FOR_CONDITION;
}

static bool check_list(const struct ofl_sc_condition *condition, const char *function) {
    if (condition->needs == OFL_SC_NO_EVENT || condition->count > 0)
        return true;
    REPORT(ERROR, EVENT_LIST_FAILED, "%s() on empty event list not allowed", function);
    return false;
}

// A clocked thread goes on only at an edge of its clock.
static __attribute__((noinline)) int wait_in_clocked_thread(const struct ofl_sc_condition *condition,
                                                            enum event_use use) {
    ofl_sc_deprecated("all waits except wait() and wait(N)\n"
                      "             are deprecated for SC_CTHREAD, use an SC_THREAD instead");
    set_condition(kernel.current, condition, use);
    return suspend(kernel.current) || ofl_sc_wait_static();
}

static int wait_checked(const struct ofl_sc_condition *condition, enum event_use use) {
    if (!check_list(condition, "wait") || !check_wait())
        return 0;
    if (kernel.current->kind == OFL_SC_CLOCKED_THREAD)
        return wait_in_clocked_thread(condition, use);
    set_condition(kernel.current, condition, use);
    return suspend(kernel.current);
}

int ofl_sc_wait(const struct ofl_sc_condition *condition) {
    return wait_checked(condition, EVENT_AWAITED);
}

static __attribute__((noinline)) int wait_event_checked(struct ofl_sc_event *event, enum event_use use) {
    return wait_checked(&(struct ofl_sc_condition){.events = &event, .count = 1, .needs = OFL_SC_ANY}, use);
}

HOT int wait_event(struct ofl_sc_event *event, enum event_use use) {
    struct ofl_sc_process *process = kernel.current;
    struct ofl_sc_list *waiting = &event->waiting[true];
    if (RARELY(!is_plain_wait(process) || process->kind != OFL_SC_THREAD || process->edge ||
               waiting->count == waiting->capacity))
        return wait_event_checked(event, use);
    waiting->items[waiting->count++] = process;
    event->watchers++;
    process->event = event;
    process->waits = WAITS_FOR_EVENT;
    return suspend(process);
}

int ofl_sc_wait_event(struct ofl_sc_event *event) {
    return wait_event(event, EVENT_AWAITED);
}

int ofl_sc_wait_fifo(struct ofl_sc_event *event) {
    return wait_event(event, EVENT_BLOCKS_FIFO);
}

void ofl_sc_next_trigger(const struct ofl_sc_condition *condition) {
    refuse_if_offloaded("calls next_trigger", NULL);
    if (!check_list(condition, "next_trigger"))
        return;
    struct ofl_sc_process *process = kernel.current;
    if (!process || is_thread(process)) {
        REPORT(ERROR, NEXT_TRIGGER_NOT_ALLOWED, "\n        in SC_THREADs and SC_CTHREADs use wait() instead");
        return;
    }
    forget_condition(process);
    if (condition->has_timeout || condition->count > 0)
        set_condition(process, condition, EVENT_AWAITED);
}
