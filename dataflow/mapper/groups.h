// The graph as the search sees it: groups of units that cannot be parted, and the cost of parting two groups.
#pragma once

#include "dataflow/mapper/map.h"

struct neighbour {
    uint32_t group;
    bool is_reader;
    double cost; // to each of the two ranks
};

struct group {
    double work;
    uint32_t pin; // a rank, or UNPLACED
    ARRAY(struct neighbour) neighbours;
};

struct groups {
    struct group *items;
    uint32_t count;
    uint32_t *of_unit;
};

// Fails if the map parts units that have to stay together.
struct groups groups_of(const struct graph *graph, const struct map *map, const struct network *network);
void groups_release(struct groups *groups);
// Writers before their readers, as far as cycles allow, with each chain in one piece. The caller frees it.
uint32_t *groups_in_flow_order(const struct groups *groups);
