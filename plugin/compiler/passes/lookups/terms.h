// Restates a function's integers as terms of the launch: see struct kernel_term.
#pragma once

#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/compile.h"

// The terms that every list starts with.
enum { NO_TERM, TERM_TRUE, TERM_MAYBE };

struct terms {
    struct arena *arena;
    const struct loops *loops;
    LIST(struct kernel_term) all;
    struct value_terms *of_value; // by id
    bool *is_counted;             // by the id of a header: the loop has a counter
    uint32_t counter_count;
    bool reads_clamps; // an unknown value has a term once it is clamped at both ends
    bool has_clamps;
};

// The function must be `iteration`, simplified, and free of irreducible cycles.
struct terms find_terms(struct ir_function *function, const struct loops *loops, bool reads_clamps);
// What a value can be where the block uses it. NO_TERM if the host cannot tell.
uint32_t term_of(struct terms *terms, const struct ir_value *value, const struct ir_block *user);
// The same for a condition, which may be TERM_MAYBE.
uint32_t condition_term(struct terms *terms, const struct ir_value *value, const struct ir_block *user);
uint32_t binary_term(struct terms *terms, enum ir_opcode opcode, uint32_t left, uint32_t right);
