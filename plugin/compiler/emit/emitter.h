// What the parts of the emitter share.
//
// Each value is a variable `v<id>`, declared at the top of its function, and each block a label `b<id>`.
// Integers are unsigned, and an operation that needs a sign casts.
#pragma once

#include "plugin/compiler/utilities/module.h"

enum { MOST_COUNTERS = 2 }; // each holds an address in registers

struct emitter {
    struct module *module;
    struct arena *arena;
    struct text functions;
    struct text body;             // of the current function
    const char **function_names;  // by id
    bool *can_stop;               // by id: whether a call must be followed by OFL_CHECK
    bool *is_far;                 // by id: see far_calls.c
    uint32_t *slot_of_relocation; // from 1, or 0 if the kernel has none for it yet
    uint32_t *relocation_used_in; // the id, from 1, of the last function that used the relocation
    LIST(const struct ir_value *) relocations; // that the current function uses
    ir_string_list intrinsics;
    bool has_vectors;
    struct ir_function *function;
    const bool *is_relative;                        // by the id of a value, or null: see relative_places.c
    const bool *is_used;                            // by the id of a value
    struct ir_location location;                    // of the last line comment
    const char *exit;                               // the label that OFL_EXIT stands for, or null for `stop`
    LIST(const struct exit *) exits;                // that the function needs so far
    uint32_t way_tests;                             // so far, of whether a lane is resuming or leaving
    const struct ir_value *counters[MOST_COUNTERS]; // an addition to each
    uint32_t counter_count;
};

// Adds an indented line to the body.
void emit_line(struct emitter *emitter, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Adds a statement that gives the instruction its value, if it has one.
void emit_result(struct emitter *emitter, const struct ir_value *instruction, const char *expression);
// The site of a statement that can stop the lane.
uint32_t stopping_site(struct emitter *emitter, const struct ir_value *instruction, const char *message);

const char *scalar_type_name(struct emitter *emitter, enum ir_type type);
const char *type_name_of(struct emitter *emitter, const struct ir_value *value);
// An expression that needs no parentheses around it.
const char *operand_text(struct emitter *emitter, const struct ir_value *value);
// The operands from `first` on, with commas between.
const char *operand_list(struct emitter *emitter, const struct ir_value *instruction, uint32_t first);
// `text` as a C identifier.
const char *identifier_from(struct emitter *emitter, const char *text);

// The right-hand side for an instruction from IR_ADD to IR_INTRINSIC.
const char *expression_text(struct emitter *emitter, const struct ir_value *instruction);
// Null unless the device is native and has a better way to the scalar intrinsic than its driver's.
const char *native_math_text(struct emitter *emitter, const struct ir_value *intrinsic);
// For an opcode from IR_ADD to IR_FDIV.
const char *operator_symbol(enum ir_opcode opcode);
const char *predicate_symbol(enum ir_predicate predicate);
// Which of the conversions in prelude.cl GCC's code for x86-64 amounts to.
const char *float_to_integer_macro(const struct ir_value *conversion);
// From IR_LOAD to IR_FENCE.
void emit_access(struct emitter *emitter, const struct ir_value *access);
void note_sharing(struct emitter *emitter, const struct ir_value *access);
void emit_terminator(struct emitter *emitter, const struct ir_value *end);

// These do nothing unless lanes suspend. The first two return whether they have written all that was needed.
bool write_resumable_slots(struct emitter *emitter);
bool emit_suspension_before(struct emitter *emitter, const struct ir_value *instruction);
void emit_suspension_after(struct emitter *emitter, const struct ir_value *instruction);
void emit_suspension_at_end(struct emitter *emitter);
void write_partial_combination(struct emitter *emitter);

void choose_far_functions(struct emitter *emitter);
// What follows the current function, if it is far.
void write_far_entry(struct emitter *emitter);
// What the kernel starts with.
void keep_far_entries(struct emitter *emitter);

const char *vector_type_name(enum ir_type type);
// Whether it gives a vector or takes one.
bool is_vector_instruction(const struct ir_value *instruction);
void emit_vector_instruction(struct emitter *emitter, const struct ir_value *instruction);

// counters.c
void find_counters(struct emitter *emitter, const struct ir_value *first_effect);
// The number of the counter that it adds to, or -1.
int32_t counter_of(const struct emitter *emitter, const struct ir_value *atomic);

// relative_places.c
void find_relative_places(struct emitter *emitter);
// What follows the statement that gives the value.
void make_place_relative(struct emitter *emitter, const struct ir_value *value);
const char *address_text(struct emitter *emitter, const struct ir_value *access);

// choices.c
struct choice_case {
    struct ir_case range;
    const char *label;
};
// Goes to the label for the unsigned value. There must be a case, and `otherwise` is null if one always fits.
// It reorders them.
void emit_choice(struct emitter *emitter, const char *value, struct choice_case *cases, uint32_t count,
                 const char *otherwise);
