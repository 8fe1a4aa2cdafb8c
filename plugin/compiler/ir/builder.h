// Making and changing IR. Strings are not copied: they must live as long as the arena.
#pragma once

#include "plugin/compiler/ir/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

struct ir_function *ir_new_function(struct arena *arena, const char *name, enum ir_type result);
struct ir_block *ir_add_block(struct ir_function *function);
// Returns the symbol's index. It does not look for an equal one.
uint32_t ir_add_symbol(struct ir_function *function, enum ir_symbol_kind kind, const char *name);

// Leaves. Constants and symbols may be made any number of times.
struct ir_value *ir_add_parameter(struct ir_function *function, enum ir_type type);
struct ir_value *ir_add_slot(struct ir_function *function, uint64_t size, uint32_t alignment);
// Truncates `bits` to the type; zero-extends it to a wider one.
struct ir_value *ir_constant(struct ir_function *function, enum ir_type type, uint64_t bits);
struct ir_value *ir_wide_constant(struct ir_function *function, enum ir_type type, uint64_t low,
                                  uint64_t high);
struct ir_value *ir_undefined(struct ir_function *function, enum ir_type type);
struct ir_value *ir_symbol(struct ir_function *function, uint32_t index);

// A value in no block, with room for its operands and blocks.
struct ir_value *ir_new_value(struct ir_function *function, enum ir_opcode opcode, enum ir_type type,
                              uint32_t operand_count, uint32_t block_count);
// A copy for `function`, in no block, that still has the original's operands and blocks.
struct ir_value *ir_copy_value(struct ir_function *function, const struct ir_value *original);
// Copies the blocks and slots of `from` into `to`, with `arguments` for its parameters. Returns the entry's
// copy; the others follow it to the end of `to`.
struct ir_block *ir_copy_body(struct ir_function *to, const struct ir_function *from,
                              struct ir_value *const *arguments);
struct ir_function *ir_copy_function(const struct ir_function *original);

// Where instructions go: before `before`, or at the end of `block` if that is null.
struct ir_builder {
    struct ir_block *block;
    struct ir_value *before;
    struct ir_location location;
};

// Both take the instruction's location. ir_after passes over phis.
struct ir_builder ir_before(struct ir_value *instruction);
struct ir_builder ir_after(struct ir_value *instruction);
struct ir_builder ir_at_start(struct ir_block *block); // after the phis
struct ir_builder ir_at_end(struct ir_block *block, struct ir_location location);

// Places a value that is in no block. It takes the builder's location if it has none.
struct ir_value *ir_insert(const struct ir_builder *at, struct ir_value *value);
struct ir_value *ir_emit(const struct ir_builder *at, enum ir_opcode opcode, enum ir_type type,
                         uint32_t operand_count, struct ir_value *const *operands);

struct ir_value *ir_unary(const struct ir_builder *at, enum ir_opcode opcode, enum ir_type type,
                          struct ir_value *operand);
struct ir_value *ir_binary(const struct ir_builder *at, enum ir_opcode opcode, struct ir_value *left,
                           struct ir_value *right);
// The right operand is a constant of the left one's type.
struct ir_value *ir_binary_constant(const struct ir_builder *at, enum ir_opcode opcode, struct ir_value *left,
                                    uint64_t right);
struct ir_value *ir_compare(const struct ir_builder *at, enum ir_predicate predicate, struct ir_value *left,
                            struct ir_value *right);
struct ir_value *ir_select(const struct ir_builder *at, struct ir_value *condition, struct ir_value *if_true,
                           struct ir_value *if_false);
// Returns `pointer` itself for no bytes.
struct ir_value *ir_offset(const struct ir_builder *at, struct ir_value *pointer, int64_t bytes);
// The same low bits as another type of any size, zero-extended where that is wider.
struct ir_value *ir_reinterpret(const struct ir_builder *at, struct ir_value *value, enum ir_type type);
struct ir_value *ir_intrinsic(const struct ir_builder *at, const char *name, enum ir_type type,
                              uint32_t operand_count, struct ir_value *const *operands);
// It takes as many operands as its row says. If the row leaves the result's type open, that is the first's.
struct ir_value *ir_runtime(const struct ir_builder *at, enum runtime_operation operation,
                            struct ir_value *const *operands);

struct ir_value *ir_load(const struct ir_builder *at, enum ir_type type, struct ir_value *address,
                         uint32_t alignment);
struct ir_value *ir_store(const struct ir_builder *at, struct ir_value *address, struct ir_value *value,
                          uint32_t alignment);
// An atomic operation on an aligned integer, which orders no other access. It gives the old value.
struct ir_value *ir_relaxed_update(const struct ir_builder *at, enum ir_update update,
                                   struct ir_value *address, struct ir_value *operand);
struct ir_value *ir_copy(const struct ir_builder *at, struct ir_value *to, struct ir_value *from,
                         uint64_t bytes, uint32_t alignment);
struct ir_value *ir_invoke(const struct ir_builder *at, struct ir_function *callee, uint32_t argument_count,
                           struct ir_value *const *arguments);

// An empty phi at the start of the block.
struct ir_value *ir_phi(struct ir_block *block, enum ir_type type);
void ir_add_incoming(struct ir_value *phi, struct ir_block *predecessor, struct ir_value *value);
// Null if the phi has no such predecessor.
struct ir_value *ir_incoming(const struct ir_value *phi, const struct ir_block *predecessor);
void ir_add_operand(struct ir_value *instruction, struct ir_value *operand);

struct ir_value *ir_jump(const struct ir_builder *at, struct ir_block *target);
struct ir_value *ir_branch(const struct ir_builder *at, struct ir_value *condition, struct ir_block *if_true,
                           struct ir_block *if_false);
// The caller fills in the cases and their blocks.
struct ir_value *ir_switch(const struct ir_builder *at, struct ir_value *value, struct ir_block *otherwise,
                           uint32_t case_count);
struct ir_value *ir_catch(const struct ir_builder *at, struct ir_block *returned, struct ir_block *unwound);
// `value` is null for a function with no result.
struct ir_value *ir_return(const struct ir_builder *at, struct ir_value *value);

// Takes an instruction out of its block.
void ir_remove(struct ir_value *instruction);
// Removes `old` and notes that its uses mean `with`. They change at ir_apply_replacements; until then, read
// operands through ir_resolve.
void ir_replace(struct ir_value *old, struct ir_value *with);
struct ir_value *ir_resolve(struct ir_value *value);
void ir_apply_replacements(struct ir_function *function);

#ifdef __cplusplus
}
#endif
