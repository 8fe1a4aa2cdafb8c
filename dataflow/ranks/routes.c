// Both ends of a cut fifo keep all its counters and items. Each replays the other's reads and writes, so that
// the update phase does on both what it would do on one rank. A signal's readers replay its writes likewise.
#include "dataflow/ranks/routes.h"

#include "dataflow/base/failure.h"
#include "dataflow/model/objects.h"
#include "dataflow/watch/model_graph.h"

#include <string.h>

// A parcel leaves as soon as it has this much, so that it travels while the delta cycle goes on.
enum { EARLY_PARCEL_BYTES = 16 << 10 };

struct route {
    struct ofl_sc_channel *channel;
    int access;                   // what processes may do with it here
    uint32_t home;                // for messages
    ARRAY(uint32_t) destinations; // a signal's other readers, or a fifo's other end
    uint32_t source;              // the rank from which a signal's value has come
    bool is_written;              // in this delta cycle
    bool is_changed;              // since sc_main last ran
};

uint64_t records_sent;
uint64_t records_received;
static struct route *routes;
static ARRAY(uint32_t) written;
static ARRAY(uint32_t) changed;
static bool runs_freely;

static uint32_t rank_of_user(const struct map *map, const struct link *link, int access) {
    uint32_t unit = link_user(link, access);
    if (unit == NOT_FOUND)
        unit = link_user(link, OFL_SC_READS | OFL_SC_WRITES);
    return unit == NOT_FOUND ? 0 : map->ranks[unit];
}

static void route_fifo(struct route *route, const struct map *map, const struct link *link) {
    uint32_t reader = rank_of_user(map, link, OFL_SC_READS);
    uint32_t writer = rank_of_user(map, link, OFL_SC_WRITES);
    route->access = (reader == job.rank ? OFL_SC_READS : 0) | (writer == job.rank ? OFL_SC_WRITES : 0);
    route->home = reader;
    if (route->access && reader != writer)
        APPEND(route->destinations) = reader == job.rank ? writer : reader;
}

// If its users are not known, any rank may write it and every rank gets its values.
static void route_signal(struct route *route, const struct map *map, const struct link *link) {
    bool has_writer = link_user(link, OFL_SC_WRITES) != NOT_FOUND;
    bool has_reader = false;
    bool is_read_on[MOST_RANKS];
    memset(is_read_on, 0, job.size);
    is_read_on[0] = ((const struct ofl_sc_signal *)route->channel->part)->is_traced;
    for (uint32_t i = 0; i < link->uses.count; i++) {
        is_read_on[map->ranks[link->uses.items[i].unit]] = true;
        has_reader |= !(link->uses.items[i].access & OFL_SC_WRITES);
    }
    bool is_open =
        !has_writer || (!has_reader && !link->has_owner && !model_graph.is_measured && !runs_freely);
    route->home = rank_of_user(map, link, OFL_SC_WRITES);
    route->source = job.rank;
    route->access = (is_open || is_read_on[job.rank] ? OFL_SC_READS : 0) |
                    (!has_writer || route->home == job.rank ? OFL_SC_WRITES : 0);
    for (uint32_t i = 0; (route->access & OFL_SC_WRITES) && i < job.peers.count; i++)
        if (is_open || is_read_on[job.peers.items[i]])
            APPEND(route->destinations) = job.peers.items[i];
}

void routes_build(const struct map *map) {
    runs_freely = map->mode == MODE_FREE_RUNNING;
    routes = allocate(model_graph.links.count, sizeof *routes);
    for (uint32_t i = 0; i < objects[OFL_SC_CHANNEL].count; i++) {
        struct ofl_sc_channel *channel = ((struct ofl_sc_object *)objects[OFL_SC_CHANNEL].items[i])->part;
        if (channel->link)
            routes[channel->link - 1].channel = channel;
    }
    for (uint32_t i = 0; i < model_graph.links.count; i++) {
        const struct link *link = &model_graph.links.items[i];
        if (link->kind == LINK_SIGNAL)
            route_signal(&routes[i], map, link);
        else
            route_fifo(&routes[i], map, link);
    }
}

void route_check(uint32_t link, int access) {
    if (!link || (routes[link - 1].access & access))
        return;
    const struct link *used = &model_graph.links.items[link - 1];
    const char *module = model_graph.units.items[kernel.current->unit].name;
    bool reads = access == OFL_SC_READS && used->kind != LINK_SHARED;
    fatal("'%s' %s '%s' without a port, from a rank that does not have it. Add the line '%s %s %s' to the "
          "map, or make "
          "the map from a profile, which finds such uses",
          kernel.current->object->name,
          used->kind == LINK_SHARED ? "uses"
          : reads                   ? "reads"
                                    : "writes",
          used->name, reads ? "reader" : "writer", used->name, module);
}

static _Noreturn void refuse_free_run(uint32_t link, const char *what) {
    fatal("'%s' %s '%s', which joins two ranks. That needs 'mode lock-step' in the map that OFL_MAP names",
          kernel.current->object->name, what, model_graph.links.items[link - 1].name);
}

void route_check_poll(uint32_t link) {
    route_check(link, OFL_SC_READS | OFL_SC_WRITES);
    if (link && runs_freely && routes[link - 1].destinations.count > 0)
        refuse_free_run(link, "looks at the fill or the events of the fifo");
}

static void note_change(uint32_t link) {
    struct route *route = &routes[link - 1];
    if (!route->is_changed && route->channel->payload)
        APPEND(changed) = link;
    route->is_changed = true;
}

void route_signal_written(uint32_t link) {
    if (!link)
        return;
    struct route *route = &routes[link - 1];
    note_change(link);
    if (route->destinations.count == 0 || route->is_written)
        return;
    if (runs_freely)
        refuse_free_run(link, "writes the signal");
    route->is_written = true;
    APPEND(written) = link;
}

static void put_value(struct ofl_sc_bytes *bytes, const struct ofl_sc_channel *channel, const void *value) {
    size_t size = 0;
    PUT(bytes, size);
    size_t start = bytes->size;
    channel->payload->encode(bytes, value);
    size = bytes->size - start;
    memcpy(bytes->data + start - sizeof size, &size, sizeof size);
}

static void get_value(struct ofl_sc_cursor *cursor, const struct ofl_sc_channel *channel, void *value) {
    size_t size;
    GET(cursor, size);
    struct ofl_sc_cursor own = {cursor->at, cursor->at + size};
    channel->payload->decode(&own, value);
    if (own.at != own.end)
        fatal("the codec of '%s' reads fewer bytes than it wrote", channel->object->name);
    cursor->at = own.end;
}

static void send_data(unsigned rank, enum record record, uint32_t link, const void *value) {
    struct ofl_sc_bytes *bytes = begin_record(rank, record);
    PUT(bytes, link);
    if (value)
        put_value(bytes, routes[link - 1].channel, value);
    records_sent++;
    if (job.step != NO_STEP || bytes->size >= EARLY_PARCEL_BYTES)
        send_parcel(rank);
}

void route_fifo_item(uint32_t link, int access, const void *item) {
    if (!link)
        return;
    struct route *route = &routes[link - 1];
    if (route->home == job.rank)
        note_change(link);
    if (route->destinations.count > 0)
        send_data(route->destinations.items[0], access == OFL_SC_WRITES ? RECORD_ITEM : RECORD_CREDIT, link,
                  access == OFL_SC_WRITES ? item : NULL);
}

void routes_send_signals(void) {
    for (uint32_t i = 0; i < written.count; i++) {
        struct route *route = &routes[written.items[i] - 1];
        route->is_written = false;
        for (uint32_t k = 0; route->channel->next_update && k < route->destinations.count; k++)
            send_data(route->destinations.items[k], RECORD_SIGNAL, written.items[i],
                      ((const struct ofl_sc_signal *)route->channel->part)->next_value);
    }
    written.count = 0;
}

static void *item_at(const struct ofl_sc_fifo *fifo, int slot) {
    return (char *)fifo->items + (size_t)slot * fifo->channel->payload->size;
}

static void receive_signal(struct route *route, unsigned rank, struct ofl_sc_cursor *parcel) {
    struct ofl_sc_signal *signal = route->channel->part;
    bool has_other_writer = signal->writer || (route->source != job.rank && route->source != rank);
    if (has_other_writer && (signal->policy == OFL_SC_ONE_WRITER || route->channel->next_update))
        fatal("the signal '%s' is written on rank %u, and also %s '%s'", route->channel->object->name, rank,
              signal->writer ? "by" : "on", signal->writer ? signal->writer->object->name : "a third");
    route->source = rank;
    route->is_changed = false;
    get_value(parcel, route->channel, signal->next_value);
}

enum record receive_data(unsigned rank, struct ofl_sc_cursor *parcel) {
    for (;; records_received++) {
        enum record record = next_record(rank, parcel);
        if (record < RECORD_SIGNAL || record > RECORD_CREDIT)
            return record;
        uint32_t link;
        GET(parcel, link);
        struct ofl_sc_channel *channel = routes[link - 1].channel;
        if (record == RECORD_SIGNAL) {
            receive_signal(&routes[link - 1], rank, parcel);
        } else if (record == RECORD_ITEM) {
            get_value(parcel, channel, item_at(channel->part, ofl_sc_fifo_count_write(channel->part)));
            note_change(link);
        } else {
            channel->payload->clear(item_at(channel->part, ofl_sc_fifo_count_read(channel->part)));
        }
        ofl_sc_request_update(channel);
    }
}

struct ofl_sc_cursor *await_record(unsigned rank, enum record wanted) {
    for (int64_t since = 0;;) {
        struct ofl_sc_cursor *parcel = take_parcel(rank, NO_STEP);
        if (!parcel) {
            job_wait(&since);
            continue;
        }
        enum record record = receive_data(rank, parcel);
        if (record == wanted)
            return parcel;
        if (record != END_OF_PARCEL && record != RECORD_STATUS && record != RECORD_INTERRUPT)
            fatal("rank %u is out of step with this one; sc_main has to make the same calls of sc_start on "
                  "every rank",
                  rank);
    }
}

static void write_fifo(struct ofl_sc_bytes *bytes, const struct ofl_sc_fifo *fifo) {
    int count = fifo->available + fifo->written;
    PUT(bytes, count);
    for (int i = 0; i < count; i++)
        put_value(bytes, fifo->channel, item_at(fifo, (fifo->read_at + i) % fifo->size));
}

static void read_fifo(struct ofl_sc_cursor *cursor, struct ofl_sc_fifo *fifo) {
    int count;
    GET(cursor, count);
    for (int i = 0; i < count; i++)
        get_value(cursor, fifo->channel, item_at(fifo, i));
    fifo->available = count;
    fifo->room = fifo->size - count;
    fifo->read = fifo->written = fifo->read_at = 0;
    fifo->write_at = count % fifo->size;
}

void routes_write_state(struct ofl_sc_bytes *bytes) {
    for (uint32_t i = 0; i < changed.count; i++) {
        struct route *route = &routes[changed.items[i] - 1];
        if (!route->is_changed)
            continue;
        route->is_changed = false;
        struct ofl_sc_bytes state = {0};
        if (route->channel->kind == OFL_SC_FIFO)
            write_fifo(&state, route->channel->part);
        else
            put_value(&state, route->channel, ((const struct ofl_sc_signal *)route->channel->part)->value);
        PUT(bytes, changed.items[i]);
        PUT(bytes, state.size);
        ofl_sc_put(bytes, state.data, state.size);
        free(state.data);
    }
    changed.count = 0;
}

// A rank whose processes use the channel has its state already.
void routes_read_state(struct ofl_sc_cursor *cursor) {
    while (cursor->at < cursor->end) {
        uint32_t link;
        size_t size;
        GET(cursor, link);
        GET(cursor, size);
        struct ofl_sc_cursor state = {cursor->at, cursor->at + size};
        cursor->at += size;
        struct ofl_sc_channel *channel = routes[link - 1].channel;
        if (routes[link - 1].access && !job.is_idle)
            continue;
        if (channel->kind == OFL_SC_FIFO) {
            read_fifo(&state, channel->part);
            continue;
        }
        struct ofl_sc_signal *signal = channel->part;
        get_value(&(struct ofl_sc_cursor){state.at, state.end}, channel, signal->value);
        get_value(&state, channel, signal->next_value);
    }
}
