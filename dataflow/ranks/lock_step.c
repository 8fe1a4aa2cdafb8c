// Lock-step: between evaluation and update, each rank sends every other its changes and what it has done. So
// all see the values, times and counts of delta cycles that one rank would. Time advances after a round in
// which no rank had anything to do.
#include "dataflow/ranks/runs.h"

#include "dataflow/ranks/routes.h"
#include "dataflow/scheduler/cycles.h"
#include "dataflow/scheduler/events.h"

struct round {
    uint64_t next_time;
    uint32_t interrupts;
    uint16_t has_run;
    uint16_t is_active;
};

static struct round run_round(void) {
    struct round round = {.has_run = run_evaluation()};
    round.is_active = round.has_run || has_activity_now();
    round.interrupts = kernel.interrupts & (INTERRUPT_END_OF_RUN | INTERRUPT_ABANDON);
    round.next_time = next_event_time();
    routes_send_signals();
    for (uint32_t i = 0; i < job.peers.count; i++)
        send_control(job.peers.items[i], RECORD_ROUND, &round, sizeof round);
    for (uint32_t i = 0; i < job.peers.count; i++) {
        struct round other;
        GET(await_record(job.peers.items[i], RECORD_ROUND), other);
        round.next_time = other.next_time < round.next_time ? other.next_time : round.next_time;
        round.has_run |= other.has_run;
        round.is_active |= other.is_active;
        kernel.interrupts |= other.interrupts;
    }
    if (round.is_active)
        finish_delta(round.has_run);
    return round;
}

void lock_step_delta(void) {
    run_round();
}

void run_in_lock_step(uint64_t until) {
    for (;;) {
        struct round round = run_round();
        if ((kernel.interrupts & INTERRUPT_END_OF_RUN) ||
            (!round.is_active && !step_to(round.next_time, until)))
            return;
    }
}
