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
    bool is_logical;    // && or ||, whose partial results are combined as by & or |
    bool starts_as_nan; // see OFFLOAD_STARTS_AS_NAN
};

struct reduction describe_reduction(uint32_t clause_word);
// "add" and "f32", as docs/internals/kernel_interface.md has them.
const char *reduction_operator_name(struct reduction reduction);
const char *reduction_type_name(struct reduction reduction);
struct ir_value *reduction_identity(struct ir_function *function, struct reduction reduction);
// Whether it is a floating-point `min` or `max`. Each lane then starts from the value that the loop starts
// from, since that decides what a NaN means.
bool starts_from_variable(struct reduction reduction);
// `start` is that value, with as many lanes as the operands. Other reductions do not use it.
struct ir_value *emit_reduction_step(const struct ir_builder *at, struct reduction reduction,
                                     struct ir_value *start, struct ir_value *left, struct ir_value *right);
// The variable's new value, from its old one and the result of all iterations.
struct ir_value *emit_reduction_finish(const struct ir_builder *at, struct reduction reduction,
                                       struct ir_value *before, struct ir_value *total);

// An IR_I64 from the end of the launch's parameters.
enum object_word { OBJECT_VARIABLE, OBJECT_BYTES };
struct ir_value *object_argument(const struct module *module, const struct ir_builder *at, uint32_t reduction,
                                 enum object_word word);

// Calls a block's or loop's body with the arguments of an offload_entry and then its static chain, which it
// may not take.
enum { ENTRY_ARGUMENTS = 6 };
struct ir_value *invoke_entry(const struct ir_builder *at, struct ir_function *entry,
                              struct ir_value *const *arguments);
