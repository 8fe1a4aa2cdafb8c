// Predicts the time of a run from a profile.
//
// In lock-step every delta cycle lasts as long as its busiest rank. Running freely, a step in time that
// carries n items down a pipeline lasts as long as its busiest rank, plus the other ranks' share of one item.
// The profile sums the cycles and the steps in which the same units ran, and each such pattern is taken as
// one.
#include "dataflow/mapper/map.h"

#include <math.h>
#include <string.h>

// Signals travel many to a message.
enum { NANOSECONDS_OF_SIGNAL = 60 };

const struct network shared_memory = {.nanoseconds_of_message = 1000, .bytes_of_nanosecond = 3};

double link_cost(const struct link *link, const struct network *network) {
    double of_item = link->kind == LINK_FIFO ? network->nanoseconds_of_message : NANOSECONDS_OF_SIGNAL;
    return (double)link->items * of_item + (double)link->bytes / network->bytes_of_nanosecond;
}

static void add_transfers(const struct map *map, const struct graph *graph, const struct network *network,
                          double *loads) {
    uint32_t charged_for[MOST_RANKS];
    memset(charged_for, 0xff, map->rank_count * sizeof *charged_for);
    for (uint32_t i = 0; i < graph->links.count; i++) {
        const struct link *link = &graph->links.items[i];
        uint32_t writer = link_user(link, OFL_SC_WRITES);
        for (uint32_t k = 0; writer != NOT_FOUND && k < link->uses.count; k++) {
            uint32_t rank = map->ranks[link->uses.items[k].unit];
            if (rank == map->ranks[writer] || charged_for[rank] == i)
                continue;
            charged_for[rank] = i;
            loads[rank] += link_cost(link, network);
            loads[map->ranks[writer]] += link_cost(link, network);
        }
    }
}

static double time_of_patterns(const struct map *map, const struct graph *graph, enum span span) {
    double work[MOST_RANKS];
    memset(work, 0, map->rank_count * sizeof *work);
    double time = 0;
    for (uint32_t i = 0; i < graph->patterns[span].count; i++) {
        const struct pattern *pattern = &graph->patterns[span].items[i];
        double most = 0;
        double all = 0;
        for (uint32_t k = 0; k < pattern->terms.count; k++) {
            struct term term = pattern->terms.items[k];
            most = fmax(most, work[map->ranks[term.unit]] += (double)term.time);
            all += (double)term.time;
        }
        for (uint32_t k = 0; k < pattern->terms.count; k++)
            work[map->ranks[pattern->terms.items[k].unit]] = 0;
        double items = fmax(1, (double)pattern->items / fmax(1, (double)pattern->count));
        time += span == TIME_STEP ? most + (all - most) / items : most;
    }
    return time;
}

double map_predict(const struct map *map, const struct graph *graph, const struct network *network,
                   double *loads) {
    memset(loads, 0, map->rank_count * sizeof *loads);
    add_transfers(map, graph, network, loads);
    double transfers = 0;
    for (uint32_t rank = 0; rank < map->rank_count; rank++)
        transfers = fmax(transfers, loads[rank]);
    for (uint32_t i = 0; i < graph->units.count; i++)
        loads[map->ranks[i]] += (double)unit_time(&graph->units.items[i]);
    double busiest = 0;
    uint32_t peers = 0;
    for (uint32_t rank = 0; rank < map->rank_count; rank++) {
        busiest = fmax(busiest, loads[rank]);
        peers += rank > 0 && loads[rank] > 0;
    }
    double work = time_of_patterns(map, graph, DELTA_CYCLE);
    double exchanges = (double)graph->counts[DELTA_CYCLE] + (double)graph->counts[TIME_STEP];
    if (map->mode == MODE_FREE_RUNNING) {
        work = fmin(work, time_of_patterns(map, graph, TIME_STEP));
        exchanges = 2 * (double)graph->counts[TIME_STEP];
    }
    return fmax(busiest, work + transfers) + exchanges * peers * network->nanoseconds_of_message;
}
