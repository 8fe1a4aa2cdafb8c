// The function being built, and the steps that build it, grouped by the file that has them.
//
// A value of the source is a list of IR values: one for a scalar, two for a complex number, and one for each
// element of a vector. An integer of odd precision is kept sign- or zero-extended in the next larger type.
// Aggregates are never values: they have a Place.
//
// No step fails. One that meets what it cannot translate calls Body::refuse and returns anything of the right
// length, and function.cc then takes the whole statement back.
#pragma once

#include "plugin/gcc/translate/translate.h"

#include "plugin/compiler/ir/builder.h"
#include "plugin/gcc/translate/types.h"

using Values = std::vector<ir_value *>;

// An edge that the current statement takes, and what it brings to the phis of its target.
struct Arrival {
    ir_block *from;
    basic_block to;
    Values values;
};

struct Body {
    Translation translation;
    ir_function *function = nullptr;
    ir_builder at{};
    uint32_t float_flags = 0;
    ir_value *result_address = nullptr; // where an aggregate result goes
    const char *refusal = nullptr;

    std::vector<Values> ssa_names;  // by version
    std::vector<ir_block *> blocks; // by GCC's index
    std::vector<Arrival> arrivals;
    std::vector<tree> labels; // those whose address is taken
    std::unordered_map<tree, ir_value *> locals;
    std::unordered_map<tree, uint32_t> symbols;
    std::map<int, ir_value *> exception_slots; // by region

    // `what` completes the sentence "... cannot run on the device".
    void refuse(const char *what) { refusal = refusal ? refusal : what; }
    const char *keep(const std::string &text) const { return arena_string(function->arena, text.c_str()); }

    ir_value *constant(ir_type type, uint64_t bits) const { return ir_constant(function, type, bits); }
    ir_value *undefined(ir_type type) const { return ir_undefined(function, type); }
    ir_value *emit(ir_opcode opcode, ir_type type, const Values &operands = {}) const {
        return ir_emit(&at, opcode, type, operands.size(), operands.data());
    }
    ir_value *unary(ir_opcode opcode, ir_type type, ir_value *operand) const {
        return ir_unary(&at, opcode, type, operand);
    }
    ir_value *binary(ir_opcode opcode, ir_value *left, ir_value *right) const {
        return ir_binary(&at, opcode, left, right);
    }
    ir_value *with_constant(ir_opcode opcode, ir_value *left, uint64_t right) const {
        return ir_binary_constant(&at, opcode, left, right);
    }
    ir_value *compare(ir_predicate predicate, ir_value *left, ir_value *right) const {
        return ir_compare(&at, predicate, left, right);
    }
    ir_value *compare_with_zero(ir_predicate predicate, ir_value *value) const {
        return compare(predicate, value, constant(value->type, 0));
    }
    ir_value *select(ir_value *condition, ir_value *if_true, ir_value *if_false) const {
        return ir_select(&at, condition, if_true, if_false);
    }
    ir_value *offset(ir_value *pointer, int64_t bytes) const { return ir_offset(&at, pointer, bytes); }
    ir_value *reinterpret(ir_value *value, ir_type type) const { return ir_reinterpret(&at, value, type); }
    ir_value *all_ones(ir_type type) const { return ir_wide_constant(function, type, -1, -1); }
    ir_value *invert(ir_value *value) const { return binary(IR_XOR, value, all_ones(value->type)); }
    ir_value *negate(ir_value *value) const { return binary(IR_SUB, constant(value->type, 0), value); }
};

// Somewhere in memory that an expression names.
struct Place {
    ir_value *base = nullptr;
    uint64_t bytes = 0;     // from the base
    unsigned bit = 0;       // below 8
    uint64_t bit_count = 0; // 0 if that is not a constant
    // The address is `misalignment` more than a multiple of `alignment`.
    uint32_t alignment = 1;
    uint32_t misalignment = 0;
    uint32_t flags = 0;
    ir_alias alias = IR_ALIAS_ANY;
    bool is_big_endian = false;

    Place after(uint64_t distance) const;
    uint32_t known_alignment() const;
    ir_value *address(const Body &body) const { return body.offset(base, bytes); }
};

// operands.cc
ir_type type_of_elements(Body &body, tree type);
Values values_of(Body &body, tree operand);
ir_value *scalar_of(Body &body, tree operand);
ir_value *size_of_operand(Body &body, tree operand); // any integer, as an IR_I64
Values undefined_values(Body &body, tree type);
void assign(Body &body, tree destination, Values values);

// symbols.cc
ir_value *address_of_object(Body &body, tree object); // a declaration or a literal
ir_value *called_function(Body &body, tree declaration);
ir_value *library_function(Body &body, const char *name);

// places.cc
Place place_of(Body &body, tree reference);
Place place_at(ir_value *address, tree type);
Place temporary_place(Body &body, tree type);
ir_value *address_of(Body &body, tree reference);

// memory.cc
Values load(Body &body, const Place &place, tree type);
void store(Body &body, const Place &place, tree type, const Values &values);
void copy_bytes(Body &body, const Place &to, const Place &from, ir_value *bytes);
void clear_bytes(Body &body, const Place &place, ir_value *bytes);
ir_value *bytes_in(Body &body, tree object); // it may be a WITH_SIZE_EXPR
void assign_aggregate(Body &body, tree destination, tree source);

// arithmetic.cc: scalars. `type` is that of the operands.
ir_value *normalise(Body &body, ir_value *value, tree type);
ir_value *resize(Body &body, ir_value *value, ir_type type, bool is_signed);
ir_value *convert_scalar(Body &body, ir_value *value, tree from, tree to);
ir_value *compute_unary(Body &body, tree_code code, tree type, ir_value *operand);
ir_value *compute_binary(Body &body, tree_code code, tree type, ir_value *left, ir_value *right);
ir_value *compare_scalars(Body &body, tree_code code, tree type, ir_value *left, ir_value *right);
ir_value *sign_mask(Body &body, ir_type real);

// half.cc
ir_value *float_of_half(Body &body, ir_value *half);
ir_value *half_of_float(Body &body, ir_value *real);
ir_value *convert_with_half(Body &body, ir_value *value, tree from, tree to); // either is _Float16
ir_value *compute_on_half(Body &body, tree_code code, ir_value *half);

// complex.cc
Values multiply_complex(Body &body, tree type, const Values &left, const Values &right);
Values divide_complex(Body &body, tree type, const Values &left, const Values &right);

// overflow.cc: gives the wrapped result, of `type`, and whether it differs from the true one.
Values compute_with_overflow(Body &body, tree_code code, tree type, tree left, tree right);

// assignments.cc
void translate_assignment(Body &body, gassign *statement);
ir_value *compare_operands(Body &body, tree_code code, tree left, tree right);
ir_value *pick_element(Body &body, const Values &elements, ir_value *position); // modulo their number
Values convert_values(Body &body, Values values, tree from, tree to);

// calls.cc
void translate_call(Body &body, gcall *call);
ir_value *emit_call(Body &body, const std::string &signature, const Values &operands);
ir_value *call_library(Body &body, const char *name, const std::string &signature, Values arguments);
// Calls the version of a <math.h> function that suits the operands, which are all of `type`.
ir_value *call_math(Body &body, const std::string &name, tree type, const Values &operands);
ir_value *argument(Body &body, gcall *call, unsigned position);
void give_result(Body &body, gcall *call, ir_value *result);

// These return false if the call is not theirs.
bool translate_builtin(Body &body, gcall *call);           // builtins.cc
bool translate_numeric_builtin(Body &body, gcall *call);   // numeric_builtins.cc
bool translate_x86_builtin(Body &body, gcall *call);       // x86/builtins.cc
bool translate_atomic(Body &body, gcall *call);            // atomics.cc
bool translate_variadic(Body &body, gcall *call);          // variadic.cc
bool translate_exception_builtin(Body &body, gcall *call); // exceptions.cc

// control.cc
ir_block *follow(Body &body, edge taken); // call it just before emitting the terminator
void fall_through(Body &body, basic_block block);
void translate_condition(Body &body, gcond *statement);
void translate_switch(Body &body, gswitch *statement);
void translate_return(Body &body, greturn *statement);
void translate_assembly(Body &body, gasm *statement);
void trap(Body &body, const char *message);

// labels.cc
void number_labels(Body &body);
ir_value *address_of_label(Body &body, tree label);
tree label_table_for_device(Body &body, tree variable); // null if the variable holds no label
void translate_computed_goto(Body &body, ggoto *statement);

// exceptions.cc
void catch_exceptions_of(Body &body, gcall *call); // call it just after emitting the call
void translate_resume(Body &body, gresx *statement);
void translate_dispatch(Body &body, geh_dispatch *statement);
