// Pending notifications, and what firing an event does.
#pragma once

#include "dataflow/scheduler/kernel.h"

// A cancelled entry loses its event and stays until its time.
struct timed_entry {
    uint64_t time;
    struct ofl_sc_event *event;
};

struct notifications {
    struct ofl_sc_list next_delta;
    ARRAY(struct timed_entry) heap;
};

extern struct notifications notifications;

// These three check nothing about their caller.
void event_schedule(struct ofl_sc_event *event, uint64_t delay);
void event_cancel(struct ofl_sc_event *event);
// Queues the processes that it wakes.
void event_fire(struct ofl_sc_event *event);

// Leaves no process with a pointer to it.
void event_release(struct ofl_sc_event *event);

void fire_delta_events(void);
// OFL_SC_NEVER if nothing is timed.
uint64_t next_event_time(void);
// Unlike that, it leaves cancelled entries where they are, and so keeps the order of the others.
bool has_timed_event(void);
// Fires those of the earliest time.
void fire_timed_events(void);
void heap_remove_first(void);

HOT void add_waiter(struct ofl_sc_event *event, struct ofl_sc_process *process, bool thread) {
    APPEND(event->waiting[thread]) = process;
    event->watchers++;
}

// Returns the process to its static sensitivity.
void forget_condition(struct ofl_sc_process *process);
