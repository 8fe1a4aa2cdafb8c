// GCC's types as the IR sees them: as values, and as the items of a signature.
#pragma once

#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/ir.h"

// IR_VOID if no single IR value holds the type.
ir_type scalar_type(const_tree type);
// _Float16, whose values are IR_I16. It has no scalar_type, because a call passes it as it would a struct of
// one.
bool is_half(const_tree type);
ir_alias alias_class_of(const_tree type);
bool is_signed_integer(const_tree type);

// A scalar is its own one element.
tree element_type(tree type);
unsigned element_count(const_tree type);

// How an argument or a result travels; see plugin/compiler/ir/signature.h.
struct Passing {
    ir_type type = IR_VOID; // of the operand
    bool is_signed = false;
    bool is_aggregate = false;
    bool is_by_reference = false; // the ABI itself passes the object's address
    uint64_t size = 0;
    uint32_t alignment = 1;
    std::string classes;

    bool is_address() const { return is_aggregate || is_by_reference; }
    std::string item() const;
};

Passing passing_of_result(tree type);
Passing passing_of_argument(tree type);

// The types of the named parameters.
std::vector<tree> prototype_of(tree function_type);
// What callers pass for each parameter. In an old-style definition that is wider than the parameter.
std::vector<tree> passed_types(tree function);
