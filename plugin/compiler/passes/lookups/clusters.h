// What join_lookups.c and shared_lookups.c know of each other.
#pragma once

#include "plugin/compiler/utilities/module.h"

// Some bytes at constant offsets from a pointer.
struct extent {
    struct ir_value *base;
    int64_t low;
    int64_t high;
    uint32_t alignment; // that the base must have
};

struct lookup {
    struct extent extent;
    bool is_write;
    bool may_be_local;
    struct ir_value *position; // it is made just before this
    uint32_t epoch;
    uint32_t cluster_count;
    struct ir_value *place; // a variable, once it has been made
    struct ir_value *has_missed;
};

// Loads, or stores, of one object that can be made together.
struct cluster {
    struct extent extent;
    bool is_packed;    // a lookup of its own would send some access out of line, a byte at a time
    bool may_be_local; // and not just seldom
    ir_value_list accesses;
    ir_value_list stores_passed; // since its first load
    struct lookup *lookup;
};
typedef LIST(struct cluster *) cluster_list;

// Where the cluster's accesses are made: at its first load, or at its last store.
struct ir_value *anchor_of(const struct cluster *cluster);
struct lookup *own_lookup(struct arena *arena, const struct cluster *cluster);

// Gives each cluster a lookup, which others may have too. The clusters are in the order of their functions.
void share_lookups(struct module *module, const cluster_list *clusters);
