// Which memory an instruction can touch.
#pragma once

#include "plugin/compiler/ir/runtime.h"

enum { ADDRESS_TERM_LIMIT = 8 };

// root + terms + constant. A term narrower than 64 bits is sign-extended.
struct address {
    struct ir_value *root;
    struct address_term {
        struct ir_value *value;
        uint64_t scale;
    } terms[ADDRESS_TERM_LIMIT];
    uint32_t term_count;
    int64_t constant;
};

// Follows constant offsets back to the pointer that they start from, and adds them up.
struct ir_value *strip_offsets(struct ir_value *pointer, int64_t *offset);
// The same for offsets of any kind.
const struct ir_value *object_of(const struct ir_value *pointer);
struct address split_address(struct ir_value *pointer);
bool differ_by_constant(const struct address *one, const struct address *other);
bool are_in_different_objects(const struct address *one, const struct address *other);

// A load or store that is neither volatile nor atomic.
bool is_plain_access(const struct ir_value *value);
// The type that a load, a store or an atomic operation moves.
enum ir_type accessed_type(const struct ir_value *access);
// The alignment that it needs once it is flagged IR_MAPPED: its size, or 1 for a member of a packed struct.
uint32_t mapped_alignment(const struct ir_value *access);

// Whether a plain access must keep its order with `other`, which is any instruction.
bool may_conflict(const struct ir_value *access, const struct ir_value *other);

// A bit for each ir_alias of the loads that could see what an instruction writes.
uint32_t classes_of_write(const struct ir_value *write);

// By value id.
bool *find_used_values(const struct ir_function *function);

// What a function and its callees do on the paths that can return.
struct effects {
    uint32_t stored_classes;   // classes_of_write, for those that are not to slots or accumulators
    uint32_t captured_classes; // the same for those that may be to a scalar which is flagged IR_CAPTURED
    // The first instruction that may wait for another iteration or the host, or learn of their writes.
    const struct ir_value *synchronisation;
    // Not all such are relaxed atomics, so a plain load may see what others wrote. The classes are then
    // unknown.
    bool acquires;
    bool may_wait; // not all such are flagged IR_NEVER_WAITS
};

// The parameters of `iteration` from number `first_accumulator` on point to memory of its own.
struct effects find_effects(struct ir_function *iteration, uint32_t first_accumulator);
bool may_be_stored(const struct effects *effects, const struct ir_value *load);
