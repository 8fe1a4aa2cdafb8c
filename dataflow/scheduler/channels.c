// Writers of signals, edges of clocks, and the counters of fifos.
#include "dataflow/scheduler/channels.h"

#include "dataflow/base/failure.h"
#include "dataflow/scheduler/events.h"
#include "dataflow/scheduler/processes.h"

#include <inttypes.h>
#include <string.h>

void ofl_sc_channel_end(struct ofl_sc_channel *channel) {
    if (!channel->next_update)
        return;
    struct ofl_sc_channel **link = &kernel.updates;
    while (*link != channel && *link != OFL_SC_NO_UPDATES)
        link = &(*link)->next_update;
    if (*link == channel)
        *link = channel->next_update;
}

// Accellera's setting SC_SIGNAL_WRITE_CHECK weakens the policies.
static enum ofl_sc_writers policy_of(const struct ofl_sc_signal *signal) {
    static const char *setting;
    if (!setting)
        setting = copy_text(getenv("SC_SIGNAL_WRITE_CHECK") ? getenv("SC_SIGNAL_WRITE_CHECK") : "");
    if (!*setting || signal->policy == OFL_SC_UNCHECKED_WRITERS)
        return signal->policy;
    if (strcmp(setting, "DISABLE") == 0)
        return OFL_SC_UNCHECKED_WRITERS;
    return strcmp(setting, "CONFLICT") == 0 ? OFL_SC_MANY_WRITERS : signal->policy;
}

static void report_two_writers(const struct ofl_sc_object *signal, const struct ofl_sc_object *first,
                               const struct ofl_sc_object *second, bool is_in_one_delta) {
    SCOPED char *when = format_text("\n conflicting write in delta cycle %" PRIu64, kernel.deltas);
    REPORT(ERROR, MORE_THAN_ONE_SIGNAL_DRIVER,
           "\n signal `%s' (%s)\n first driver `%s' (%s)\n second driver `%s' (%s)%s", signal->name,
           language->kind(signal->self), first->name, language->kind(first->self), second->name,
           language->kind(second->self), is_in_one_delta ? when : "");
}

void signal_check_writer(struct ofl_sc_signal *signal) {
    struct ofl_sc_process *process = kernel.current;
    if (!process || process == signal->channel->allowed_writer)
        return;
    enum ofl_sc_writers policy = policy_of(signal);
    bool is_per_delta = policy == OFL_SC_MANY_WRITERS;
    struct ofl_sc_process *earlier = signal->writer;
    if (earlier && earlier != process && policy != OFL_SC_UNCHECKED_WRITERS &&
        (!is_per_delta || signal->written_at == kernel.stamp))
        report_two_writers(signal->channel->object, earlier->object, process->object, is_per_delta);
    process->references++;
    signal->writer = process;
    signal->written_at = kernel.stamp;
    signal->channel->allowed_writer = is_per_delta ? NULL : process;
    if (earlier)
        ofl_sc_process_release(earlier);
}

void ofl_sc_signal_end(struct ofl_sc_signal *signal) {
    for (uint32_t i = 0; i < signal->resets.count; i++)
        ((struct reset *)signal->resets.items[i])->signal = NULL;
    RELEASE(signal->resets);
    if (signal->writer)
        ofl_sc_process_release(signal->writer);
}

static void clock_error(const struct ofl_sc_channel *clock, enum ofl_sc_message message, const char *advice) {
    report(ERROR, message, __FILE__, __LINE__, "%s%sclock '%s'", advice, *advice ? ": " : "",
           clock->object->name);
}

// The standard's message names nothing, so a line of ours comes first.
static void report_second_fifo_port(const struct ofl_sc_channel *fifo, const struct ofl_sc_object *port,
                                    bool writes) {
    say("the fifo '%s' is %s through both '%s' and '%s'", fifo->object->name, writes ? "written" : "read",
        port->name, fifo->ports[writes]->name);
    report(ERROR, writes ? OFL_SC_MORE_THAN_ONE_FIFO_WRITER : OFL_SC_MORE_THAN_ONE_FIFO_READER, __FILE__,
           __LINE__, "%s", "");
}

void ofl_sc_channel_add_port(struct ofl_sc_channel *channel, struct ofl_sc_object *port) {
    bool writes = ((const struct ofl_sc_port *)port->part)->access & OFL_SC_WRITES;
    if (channel->kind == OFL_SC_CLOCK && writes)
        clock_error(channel, OFL_SC_ATTEMPT_TO_BIND_CLOCK_TO_OUTPUT, "");
    else if (!channel->ports[writes])
        channel->ports[writes] = port;
    else if (channel->kind == OFL_SC_FIFO)
        report_second_fifo_port(channel, port, writes);
    else if (writes && policy_of(channel->part) == OFL_SC_ONE_WRITER)
        report_two_writers(channel->object, channel->ports[writes], port, false);
}

void ofl_sc_clock_begin(struct ofl_sc_edge edges[2], struct ofl_sc_signal *signal, uint64_t period,
                        uint64_t high, uint64_t start, bool rises_first) {
    if (period == 0)
        clock_error(signal->channel, OFL_SC_CLOCK_PERIOD_ZERO, "increase the period");
    if (high == 0)
        clock_error(signal->channel, OFL_SC_CLOCK_HIGH_TIME_ZERO,
                    "increase the period or increase the duty cycle");
    if (high == period)
        clock_error(signal->channel, OFL_SC_CLOCK_LOW_TIME_ZERO,
                    "increase the period or decrease the duty cycle");
    for (int level = 0; level < 2; level++) {
        edges[level] = (struct ofl_sc_edge){
            .due = {.fired_at = OFL_SC_NEVER},
            .other = &edges[!level],
            .lasts = level ? high : period - high,
            .event = signal->edges[level],
            .signal = signal,
            .level = level,
            .listed = NOT_LISTED,
        };
    }
    event_schedule(&edges[rises_first].due, start);
}

void ofl_sc_clock_end(struct ofl_sc_edge edges[2]) {
    for (int level = 0; level < 2; level++) {
        event_release(&edges[level].due);
        free(edges[level].methods);
    }
}

// The body of a clock's own processes, which are not counted among the model's.
void ofl_sc_clock_drive(void *argument) {
    struct ofl_sc_edge *edge = argument;
    kernel.activations--;
    event_schedule(&edge->other->due, edge->lasts);
    *(bool *)edge->signal->next_value = edge->level;
    ofl_sc_request_update(edge->signal->channel);
}

void ofl_sc_fifo_update(void *argument) {
    struct ofl_sc_fifo *fifo = argument;
    int read = fifo->read;
    int written = fifo->written;
    fifo->room += read;
    fifo->available += written;
    fifo->read = 0;
    fifo->written = 0;
    if (read > 0)
        ofl_sc_announce(fifo->read_event);
    if (written > 0)
        ofl_sc_announce(fifo->written_event);
    if (RARELY(kernel.watch & OFL_SC_WATCH_ACTIVATIONS))
        watcher.update_fifo(fifo);
}
