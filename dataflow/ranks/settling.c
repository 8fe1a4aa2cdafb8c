// sc_main runs on every rank, and has to take the same course on each. So when sc_start returns, the ranks
// that ran processes tell all others where the simulation stands.
#include "dataflow/ranks/runs.h"

#include "dataflow/model/objects.h"
#include "dataflow/ranks/routes.h"
#include "dataflow/scheduler/cycles.h"
#include "dataflow/scheduler/events.h"

struct state {
    uint64_t now;
    uint64_t deltas;
    uint64_t next_time;
    uint64_t wait_bytes;
    uint32_t interrupts;
    uint16_t is_idle;
    uint16_t has_activity;
};

// An idle rank's clocks stand still, so rank 0 gives it their levels.
static void pass_clocks(struct ofl_sc_bytes *to, struct ofl_sc_cursor *from) {
    for (uint32_t i = 0; i < objects[OFL_SC_CHANNEL].count; i++) {
        const struct ofl_sc_channel *channel =
            ((struct ofl_sc_object *)objects[OFL_SC_CHANNEL].items[i])->part;
        if (channel->kind != OFL_SC_CLOCK)
            continue;
        bool *value = ((const struct ofl_sc_signal *)channel->part)->value;
        bool level = *value;
        if (to)
            PUT(to, level);
        else
            GET(from, level);
        *value = job.is_idle ? level : *value;
    }
}

static void send_state(const struct ofl_sc_bytes *waits) {
    struct state state = {kernel.now,
                          kernel.deltas,
                          next_event_time(),
                          waits->size,
                          kernel.interrupts & INTERRUPT_END_OF_RUN,
                          job.is_idle,
                          has_activity_now()};
    struct ofl_sc_bytes bytes = {0};
    PUT(&bytes, state);
    ofl_sc_put(&bytes, waits->data, waits->size);
    if (job.rank == 0)
        pass_clocks(&bytes, NULL);
    routes_write_state(&bytes);
    for (unsigned rank = 0; rank < job.size; rank++)
        if (rank != job.rank)
            send_control(rank, RECORD_STATE, bytes.data, bytes.size);
    free(bytes.data);
}

struct activity settle(struct ofl_sc_bytes *waits) {
    struct activity elsewhere = {.next_time = OFL_SC_NEVER};
    uint64_t now = kernel.now;
    send_state(waits);
    for (unsigned rank = 0; rank < job.size; rank++) {
        if (rank == job.rank)
            continue;
        struct ofl_sc_cursor *parcel = await_record(rank, RECORD_STATE);
        struct state state;
        GET(parcel, state);
        if (state.is_idle)
            continue;
        now = state.now > now ? state.now : now;
        kernel.deltas = state.deltas > kernel.deltas ? state.deltas : kernel.deltas;
        kernel.interrupts |= state.interrupts;
        elsewhere.is_now |= state.has_activity;
        elsewhere.next_time = state.next_time < elsewhere.next_time ? state.next_time : elsewhere.next_time;
        if (job.rank == 0)
            ofl_sc_put(waits, parcel->at, state.wait_bytes);
        parcel->at += state.wait_bytes;
        if (rank == 0)
            pass_clocks(NULL, parcel);
        routes_read_state(parcel);
    }
    if (job.is_idle) {
        advance_time(now);
        fire_timed_events();
    }
    return elsewhere;
}
