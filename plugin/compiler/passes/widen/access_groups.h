// Loads or stores of neighbouring fields, which the lanes can make together.
#pragma once

#include "plugin/compiler/passes/widen/shapes.h"

enum layout {
    LAYOUT_RECORDS,   // each lane has a record of `field_count` elements, and the records are consecutive
    LAYOUT_REVERSED,  // consecutive elements, with the first lane's last
    LAYOUT_SHARED,    // one element for all lanes
    LAYOUT_SCATTERED, // anything else
};

struct group_member {
    struct ir_value *access;
    int64_t offset; // from the address of the first member
};

// Loads may all be made where the first is, and stores where the last is.
struct access_group {
    LIST(struct group_member) members; // in the order of their block
    struct shape shape;                // of the addresses
    enum layout layout;
    bool is_store;
    uint32_t size; // of an element
    uint32_t field_count;
    int64_t lowest; // the least and greatest offsets
    int64_t highest;
};

typedef LIST(struct access_group *) access_group_list;

// Puts each of the block's loads and stores whose address is not uniform in one group.
access_group_list find_access_groups(const struct shapes *shapes, struct ir_block *block);
