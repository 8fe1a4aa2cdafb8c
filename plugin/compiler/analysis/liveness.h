// Which instructions' results are still needed at a place in a function. Leaves are never listed.
#pragma once

#include "plugin/compiler/ir/ir.h"

struct liveness {
    struct ir_function *function;
    ir_value_list *live_in; // by block id; without the block's own phis
    uint32_t *marks;        // by value id, for live_before
    uint32_t last_mark;
};

// The flow must be analysed.
struct liveness find_liveness(struct ir_function *function);
// The values that this instruction or a later one may use, and that are computed before it. It is no phi.
ir_value_list live_before(struct liveness *liveness, const struct ir_value *instruction);
