// Which rank runs each unit, and how long that is expected to take.
#pragma once

#include "dataflow/mapper/graph.h"

#include <stdio.h>

enum { MOST_RANKS = 1024, UNPLACED = UINT32_MAX };

enum mode { MODE_AUTOMATIC, MODE_LOCK_STEP, MODE_FREE_RUNNING };

struct map {
    uint32_t rank_count;
    enum mode mode;
    uint32_t *ranks; // by unit
};

// What a message costs each of its two ranks.
struct network {
    double nanoseconds_of_message;
    double bytes_of_nanosecond;
};

// Ranks on one machine, with the copies into and out of the message.
extern const struct network shared_memory;

// A map in which only the top unit is placed.
struct map map_begin(const struct graph *graph, uint32_t rank_count);
// Places the other units and chooses the mode, unless that is done. Units that are placed stay.
void map_complete(struct map *map, const struct graph *graph, const struct network *network);

// Nanoseconds, for all the items of a link that is cut.
double link_cost(const struct link *link, const struct network *network);
// Returns the nanoseconds of the whole run. `loads` gets each rank's own work and transfers.
double map_predict(const struct map *map, const struct graph *graph, const struct network *network,
                   double *loads);

// Pins what the file places, and adds the uses that it names to the graph.
void map_read(struct map *map, struct graph *graph, const char *path, char *text);
void map_write(FILE *file, const struct map *map, const struct graph *graph, const struct network *network);
// In Graphviz's language.
void map_draw(FILE *file, const struct map *map, const struct graph *graph);
