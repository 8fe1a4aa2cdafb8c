// The arithmetic of a __reduce clause.
#pragma once

#include "libofl/abi/abi.h"
#include "plugin/compiler/utilities/module.h"

enum { REDUCTION_CELL_BYTES = 16 };

// A bool is an unsigned byte here, and its operators are those that keep it 0 or 1.
struct reduction {
    enum offload_operator operation;
    enum ir_type type;
    bool is_signed;
    bool is_bool;
};

struct reduction describe_reduction(uint32_t clause_word);
// "add" and "f32", as docs/internals/kernel_interface.md has them.
const char *reduction_operator_name(struct reduction reduction);
const char *reduction_type_name(struct reduction reduction);
struct ir_value *reduction_identity(struct ir_function *function, struct reduction reduction);
struct ir_value *emit_reduction_step(const struct ir_builder *at, struct reduction reduction,
                                     struct ir_value *left, struct ir_value *right);

// Calls a block's or loop's body with the arguments of an offload_entry and then its static chain, which it
// may not take.
enum { ENTRY_ARGUMENTS = 6 };
struct ir_value *invoke_entry(const struct ir_builder *at, struct ir_function *entry,
                              struct ir_value *const *arguments);
