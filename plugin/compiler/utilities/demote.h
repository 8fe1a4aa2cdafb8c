// Takes values out of SSA and into variables, so that a pass may rewire blocks freely, and then back.
#pragma once

#include "plugin/compiler/ir/builder.h"

// A variable is an address that only these two may use. It holds any value until it is written.
struct ir_value *new_variable(struct ir_function *function);
bool is_variable(const struct ir_value *address);
struct ir_value *read_variable(const struct ir_builder *at, struct ir_value *variable, enum ir_type type);
void write_variable(const struct ir_builder *at, struct ir_value *variable, struct ir_value *value);
// Turns all variables into values and phis, and leaves the flow analysed.
void promote_variables(struct ir_function *function);

// Where a use takes place: before its instruction or, for a phi, at the end of the predecessor.
struct ir_builder place_of_use(struct ir_value *user, uint32_t operand);

// The caller applies the replacements.
void demote_phis(struct ir_block *block);

typedef bool use_filter(const void *context, const struct ir_value *value, const struct ir_block *user);

struct demoted_value {
    struct ir_value *value;
    struct ir_value *variable;
};
typedef LIST(struct demoted_value) demoted_list;

// Makes each use in another block that `filter` accepts read a variable, which the value's definition writes.
demoted_list demote_uses(struct ir_function *function, use_filter *filter, const void *context);
