// Puts a widened body at the start of its loop, where it takes what iterations it can from the scalar one.
#pragma once

#include "plugin/compiler/passes/widen/body.h"

struct splice_terms {
    struct ir_value *condition; // an IR_I1 from before the loop, without which it stays scalar
    uint32_t least_lanes;       // that are worth starting
    bool has_full_version; // the body is inlined a second time, for full vectors, which start with no mask
};

void splice(const struct candidate *candidate, struct splice_terms terms);
