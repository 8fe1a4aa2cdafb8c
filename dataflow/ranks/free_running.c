// Free-running: within a step in time, each rank runs its own delta cycles, and items and credits flow at
// once.
//
// A step is over when all ranks are idle and nothing is under way. Waves find that out, by Mattern's four
// counters. An idle rank tells all others how many records it has sent and received, and does so again once
// it has heard from them all. If the sums agree, and are those of the wave before, the step is over. Every
// rank sees the same sums, so none needs to announce it.
#include "dataflow/ranks/runs.h"

#include "dataflow/ranks/routes.h"
#include "dataflow/scheduler/cycles.h"
#include "dataflow/scheduler/events.h"

struct status {
    uint64_t wave;
    uint64_t sent;
    uint64_t received;
    uint64_t next_time;
};

struct wave {
    uint32_t heard;
    struct status sum;
};

struct waves {
    uint64_t number;
    // Another rank can be one wave ahead.
    struct wave open[2];
    bool has_reported;
    uint64_t quiet_count; // the sums of the wave before if they agreed, and else UINT64_MAX
};

static void add_status(struct waves *waves, const struct status *status) {
    struct wave *wave = &waves->open[status->wave % 2];
    if (wave->heard++ == 0 || status->next_time < wave->sum.next_time)
        wave->sum.next_time = status->next_time;
    wave->sum.sent += status->sent;
    wave->sum.received += status->received;
}

// A parcel of the next step stays where it is, until this rank has also found the present one to be over.
static void receive(struct waves *waves) {
    for (uint32_t i = 0; i < job.peers.count; i++) {
        for (struct ofl_sc_cursor *parcel; (parcel = take_parcel(job.peers.items[i], job.step));) {
            enum record record = receive_data(job.peers.items[i], parcel);
            struct status status;
            uint32_t interrupts = 0;
            if (record == RECORD_STATUS) {
                GET(parcel, status);
                add_status(waves, &status);
            } else if (record == RECORD_INTERRUPT) {
                GET(parcel, interrupts);
            }
            kernel.interrupts |= interrupts;
        }
    }
}

static void tell_peers(enum record record, const void *data, size_t size) {
    for (uint32_t i = 0; i < job.peers.count; i++)
        send_control(job.peers.items[i], record, data, size);
}

static void report_idleness(struct waves *waves) {
    struct status status = {waves->number, records_sent, records_received, next_event_time()};
    tell_peers(RECORD_STATUS, &status, sizeof status);
    add_status(waves, &status);
    waves->has_reported = true;
}

// Returns whether the run goes on.
static bool end_wave(struct waves *waves, uint64_t until) {
    struct status sum = waves->open[waves->number % 2].sum;
    waves->open[waves->number++ % 2] = (struct wave){0};
    waves->has_reported = false;
    bool is_over = sum.sent == sum.received && sum.sent == waves->quiet_count;
    waves->quiet_count = sum.sent == sum.received ? sum.sent : UINT64_MAX;
    if (!is_over)
        return true;
    job.step++;
    return step_to(sum.next_time, until);
}

void run_freely(uint64_t until) {
    struct waves waves = {.quiet_count = UINT64_MAX};
    job.step = 0;
    for (int64_t since = 0;;) {
        receive(&waves);
        uint32_t interrupts = kernel.interrupts & INTERRUPT_END_OF_RUN;
        if (interrupts) {
            tell_peers(RECORD_INTERRUPT, &interrupts, sizeof interrupts);
            break;
        }
        if (has_activity_now()) {
            run_one_delta();
            job_poll();
        } else if (!waves.has_reported) {
            report_idleness(&waves);
        } else if (waves.open[waves.number % 2].heard <= job.peers.count) {
            job_wait(&since);
            continue;
        } else if (!end_wave(&waves, until)) {
            break;
        }
        since = 0;
    }
    job.step = NO_STEP;
}
