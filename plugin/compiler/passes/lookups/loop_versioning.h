// Gives a loop a second copy, in which some accesses need no lookup.
//
//   loop { load %p }   =>   if (condition) loop { mapped load %p + delta } else loop { load %p }
#pragma once

#include "plugin/compiler/analysis/loops.h"

// By id, and null for what is outside the loop that is being copied.
struct loop_copy {
    struct ir_value **values;
    struct ir_block **blocks;
};

// The caller fills in the deltas and conditions with values of the preheaders. Mapped loops must not nest.
struct versioning {
    struct ir_function *function;
    struct loops loops;
    struct ir_value **deltas;     // by the id of an access
    uint32_t access_limit;        // the size of that
    struct ir_value **conditions; // by the id of a header; null for a loop that is not mapped
    // May be null. It can use the variables of demote.h.
    void (*adapt)(const struct versioning *work, const struct loop *loop, const struct loop_copy *copy);
};

struct versioning begin_versioning(struct ir_function *function);
// Null if there is none.
const struct loop *versioned_loop_around(const struct versioning *work, const struct ir_block *block);
// Makes the copies, and leaves the function simplified.
void finish_versioning(const struct versioning *work);
