// The intermediate representation: typed SSA over untyped, host-layout memory.
//
// A function is a list of blocks, a block a list of instructions, and an instruction the value that it
// computes. Leaves (constants, parameters, symbols, slots) are values that stand in no block. Only scalars
// are values: structs, complex numbers and vectors live in memory or as one value for each element.
//
// Read this file, then builder.h to make IR and flow.h to walk it. The numbers of the enumerators and flags
// are stored in users' object files, but for those that passes make: add at the end, and never renumber.
#pragma once

#include "plugin/compiler/ir/arena.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Integers have no sign; operations do. IR_I1 is only for conditions, and is never in memory or a signature.
enum ir_type {
    IR_VOID,
    IR_I1,
    IR_I8,
    IR_I16,
    IR_I32,
    IR_I64,
    IR_I128,
    IR_F32,
    IR_F64,
    IR_F80, // x87 long double: ten bytes in memory
    IR_PTR,
    IR_TYPE_COUNT
};

// Operands are in parentheses, and the fields that the opcode uses follow them.
enum ir_opcode {
    // Leaves.
    IR_CONSTANT,  // bits: zero-extended integer, or the float's representation
    IR_UNDEFINED, // any value
    IR_PARAMETER, // index
    IR_SYMBOL,    // index: a host address, from the function's symbols
    IR_SLOT,      // size, alignment, name (optional): the address of a variable in the function's frame

    // Both operands have the result's type. Addition, subtraction, multiplication and shifting wrap, unless
    // flagged IR_NO_SIGNED_WRAP. A shift's count is taken modulo the width, or modulo 32 for narrower types.
    IR_ADD,
    IR_SUB,
    IR_MUL,
    IR_SDIV,
    IR_UDIV,
    IR_SREM,
    IR_UREM,
    IR_AND, // also IR_I1, as are the next two
    IR_OR,
    IR_XOR,
    IR_SHL,
    IR_LSHR,
    IR_ASHR,
    IR_FADD,
    IR_FSUB,
    IR_FMUL,
    IR_FDIV,
    IR_FNEG,    // (x)
    IR_COMPARE, // (a, b) index: an ir_predicate; gives IR_I1
    IR_SELECT,  // (condition, if true, if false)
    IR_OFFSET,  // (pointer, IR_I64 bytes)

    // Conversions of one operand.
    IR_TRUNC, // to a narrower integer; to IR_I1 keeps the lowest bit
    IR_ZEXT,
    IR_SEXT,
    IR_FCONVERT,
    IR_SITOF,
    IR_UITOF,
    IR_FTOSI,
    IR_FTOUI,
    IR_BITCAST, // I32 and F32; I64, F64 and PTR; I128 and F80

    // (operands) name: a function of its operands alone, `ofl_<name>` in plugin/compiler/emit/library, as
    // "clz_i32".
    IR_INTRINSIC,

    // Memory. Each has alignment, alias, and the flags IR_VOLATILE and IR_ATOMIC. Atomics are sequentially
    // consistent unless flagged IR_RELAXED.
    IR_LOAD,             // (address)
    IR_STORE,            // (address, value)
    IR_COPY,             // (to, from, IR_I64 bytes): the ranges may overlap
    IR_FILL,             // (to, IR_I8 value, IR_I64 bytes)
    IR_ATOMIC_UPDATE,    // (address, integer) index: an ir_update; gives the old value
    IR_COMPARE_EXCHANGE, // (address, expected, desired): gives the old value
    IR_FENCE,
    IR_ALLOCATE,      // (IR_I64 bytes) alignment: stack memory, until the return or an IR_STACK_RESTORE
    IR_STACK_SAVE,    // gives a pointer
    IR_STACK_RESTORE, // (pointer)

    // (target, arguments...) signature: see signature.h. The call is direct if the target is an IR_SYMBOL.
    // Otherwise `name` is its key: it can reach the functions that list the same key.
    // If it throws, the function is left, unless the next instruction is an IR_CATCH.
    IR_CALL,
    IR_VARIADIC_AREA, // the address of the unnamed arguments, laid out as a va_list's overflow area
    IR_ON_DEVICE,     // ofl_on_device(), an IR_I32

    // An exception is the address of its _Unwind_Exception.
    IR_TAKE_EXCEPTION, // gives the exception in flight, which stops being so; first after an unwind edge
    IR_SET_EXCEPTION,  // (exception): puts it in flight, just before an IR_RESUME

    IR_PHI, // (values) blocks: one value for each distinct predecessor

    // Terminators; `blocks` are the successors.
    IR_JUMP,
    IR_BRANCH,      // (IR_I1) blocks: if true, if false
    IR_SWITCH,      // (integer up to IR_I64) cases; blocks: the default, then one for each case
    IR_CATCH,       // blocks: where the call just before returns to, and where it unwinds to
    IR_RETURN,      // (value) or ()
    IR_RESUME,      // leaves the function with the exception in flight
    IR_UNREACHABLE, // cannot be reached by a correct program
    IR_TRAP,        // name: fails the launch with that message
    IR_UNSUPPORTED, // name: what the source has here that no device can run, as "inline assembly"

    // The rest are made by passes and never stored, so they may be renumbered.
    IR_RELOCATION, // leaf. index: a host address, numbered across the program; callee if it has device code;
                   // size: bytes that are sure to be readable there
    IR_INVOKE,     // (arguments...) callee: a resolved call to device code
    IR_HOST_CALL,  // (target, arguments...) signature, name
    IR_RUNTIME,    // (operands) index: an operation of the device's runtime, from the table in runtime.h
    IR_FAIL,       // terminator. (IR_I64 detail) index: a kernel_fault; name: the message
    IR_OPCODE_COUNT
};

// The float predicates from IR_FEQ to IR_FGE are false on a NaN, apart from IR_FNE. Pointers are unsigned.
enum ir_predicate {
    IR_EQ,
    IR_NE,
    IR_SLT,
    IR_SLE,
    IR_SGT,
    IR_SGE,
    IR_ULT,
    IR_ULE,
    IR_UGT,
    IR_UGE,
    IR_FEQ,
    IR_FNE,
    IR_FLT,
    IR_FLE,
    IR_FGT,
    IR_FGE,
    IR_UNORDERED,
    IR_PREDICATE_COUNT
};

enum ir_update {
    IR_UPDATE_EXCHANGE,
    IR_UPDATE_ADD,
    IR_UPDATE_SUB,
    IR_UPDATE_AND,
    IR_UPDATE_OR,
    IR_UPDATE_XOR,
    IR_UPDATE_NAND,
    IR_UPDATE_COUNT
};

enum ir_flag {
    IR_NO_SIGNED_WRAP = 1 << 0,
    IR_CONTRACT = 1 << 1,  // a product may fuse with the sum that uses it
    IR_FAST_MATH = 1 << 2, // -ffast-math
    IR_VOLATILE = 1 << 3,
    IR_ATOMIC = 1 << 4,
    IR_RELAXED = 1 << 5,
    IR_NO_THROW = 1 << 6, // of a call
    // A load or store of a scalar in the frame of C's nested functions, whose address is never taken.
    IR_CAPTURED = 1 << 7,
    IR_SIGNALS = 1 << 8, // a comparison for which any NaN is an invalid operand
    // Made by passes.
    IR_PURE = 1 << 12,     // a load that has one value throughout the launch
    IR_DEFERRED = 1 << 13, // an atomic addition that may wait in a table of sums
    // The counter of a nested __offload_for: a phi from 0 in steps of 1, tested by its block's branch.
    IR_INDEPENDENT = 1 << 14,
    IR_PER_ITERATION = 1 << 15, // a slot that was declared, or a call that was made, in such a loop
    IR_GROUP_SLOT = 1 << 16,    // a slot that the lanes of a work-group share
    IR_MAPPED = 1 << 17,        // an access whose address the runtime has already translated
    IR_ALIGNED = 1 << 18,       // an access of the stack whose address is sure to be aligned
    IR_SELDOM_LOCAL = 1 << 19,  // an access through a pointer of either space
    // Passes use the three bits between for themselves.
    IR_NEVER_WAITS = 1 << 23,  // an atomic operation that is no part of a wait
    IR_LIKELY_LOCAL = 1 << 24, // a parameter, whose `alignment` is then likely too
};

// Accesses of two different classes do not overlap, unless one is IR_ALIAS_ANY. That is the class of char, of
// union members, of copies, and of everything under -fno-strict-aliasing.
enum ir_alias {
    IR_ALIAS_ANY,
    IR_ALIAS_SHORT,
    IR_ALIAS_INT,
    IR_ALIAS_LONG,
    IR_ALIAS_FLOAT,
    IR_ALIAS_DOUBLE,
    IR_ALIAS_POINTER,
    IR_ALIAS_COUNT
};

// Where a pointer may point, as a set. IR_PRIVATE and IR_SCRATCH addresses come from one slot of the same
// function, and are used only to load and store.
enum ir_space {
    IR_NOWHERE = 0,
    IR_OUTER = 1,
    IR_LOCAL = 2,
    IR_EITHER = 3,
    IR_PRIVATE = 4,
    IR_SCRATCH = 8,
};

struct ir_location {
    const char *file; // null if unknown
    uint32_t line;
    uint32_t column;
    const char *origin; // never stored: the function that it is in, unless that is short
};

// An inclusive range of unsigned values, zero-extended from the switch's type. Cases do not overlap.
struct ir_case {
    uint64_t low;
    uint64_t high;
};

struct ir_value {
    enum ir_opcode opcode;
    enum ir_type type;
    uint32_t flags; // of ir_flag
    uint32_t id;    // below its function's value_count
    uint32_t operand_count;
    uint32_t operand_capacity; // may be 0, for no spare room
    uint32_t block_count;
    struct ir_value **operands;
    struct ir_block **blocks;
    struct ir_location location;

    uint32_t index;
    uint32_t alignment; // in bytes
    enum ir_alias alias;
    uint64_t size;
    uint64_t bits[2]; // low half first
    const char *name;
    const char *signature;
    struct ir_case *cases; // block_count - 1 of them

    // Set by passes, and never stored.
    struct ir_function *callee;
    enum ir_space space;
    uint32_t lanes; // more than 1 for a vector
    struct ir_value *replacement;

    struct ir_block *block; // null for a leaf
    struct ir_value *previous;
    struct ir_value *next;
};

typedef LIST(struct ir_value *) ir_value_list;
typedef LIST(struct ir_block *) ir_block_list;
typedef LIST(struct ir_function *) ir_function_list;
typedef LIST(const char *) ir_string_list;

struct ir_block {
    uint32_t id; // below its function's block_count
    struct ir_function *function;
    struct ir_value *first; // the phis come first
    struct ir_value *last;  // the terminator
    struct ir_block *previous;
    struct ir_block *next;

    // Valid after ir_analyse_flow, until an edge changes.
    ir_block_list predecessors; // distinct
    struct ir_block *dominator; // null for the entry
    uint32_t order;             // position in reverse postorder
    uint32_t tree_position;     // in a preorder walk of the dominator tree
    uint32_t tree_size;         // how many blocks it dominates
};

enum ir_symbol_kind {
    IR_SYMBOL_FUNCTION,
    IR_SYMBOL_VARIABLE,
    IR_SYMBOL_THREAD_LOCAL,
    IR_SYMBOL_CONSTANT,   // data that never changes: a literal, a const variable, a vtable
    IR_SYMBOL_OUTER_CALL, // a function that runs on the host even if it has device code
    IR_SYMBOL_KIND_COUNT
};

enum ir_symbol_flag {
    // Of a thread-local variable.
    IR_SYMBOL_IS_PLAIN = 1 << 0, // its type needs no constructor, and holds no pointer
    IR_SYMBOL_MAY_OWN = 1 << 1,  // its type has a destructor or a copy constructor
    IR_SYMBOL_IS_NAMED = 1 << 2, // in an entry: the block's own text names it
    // Of pthread_mutex_lock and its kin: the file uses them only for std::mutex, which has no owner.
    IR_SYMBOL_HAS_NO_OWNER = 1 << 3,
};

struct ir_symbol {
    enum ir_symbol_kind kind;
    const char *name; // as the linker knows it; empty for a literal
    uint32_t flags;   // of ir_symbol_flag
    // Of a thread-local variable. The size is 0 if it is unknown.
    uint64_t size;
    uint32_t alignment;
    uint32_t grain; // 1, 2, 4 or 8: each of its scalars is made of whole pieces of this size
};

enum ir_function_flag {
    IR_FUNCTION_ENTRY = 1 << 0,         // a block's or loop's body; see libofl/abi/abi.h
    IR_FUNCTION_ADDRESS_TAKEN = 1 << 1, // in its own file, or it is virtual
    IR_FUNCTION_THUNK = 1 << 2,         // adjusts `this` and calls symbol 0
    IR_FUNCTION_NO_INLINE = 1 << 3,
    IR_FUNCTION_OUTER_CALL = 1 << 4, // declared __outer_call: has no blocks, and the symbols of its host code
    // Made by passes.
    IR_FUNCTION_GLUE = 1 << 12,       // not the user's, and always inlined
    IR_FUNCTION_LOOP_BODY = 1 << 13,  // the entry of a nested __offload_for
    IR_FUNCTION_DISPATCHER = 1 << 14, // an inner domain
};

struct ir_function {
    struct arena *arena;
    const char *name;        // as the linker knows it
    const char *source_name; // as the user wrote it: "Rock::move"
    const char *signature;
    struct ir_location location;
    uint32_t flags; // of ir_function_flag
    enum ir_type result;
    ir_value_list parameters;
    ir_value_list slots;
    LIST(struct ir_symbol) symbols;
    ir_string_list keys; // of the indirect calls that can reach it

    struct ir_block *first; // the entry, which has no predecessor
    struct ir_block *last;
    uint32_t value_count;
    uint32_t block_count;

    uint32_t id; // position in its module
};

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names being declared
// These loops allow the current item to be removed, and do not visit what is inserted right after it.
#define IR_FOR_BLOCKS(block, function)                                                                  \
    for (struct ir_block *block = (function)->first, *block##_next = block ? block->next : NULL; block; \
         block = block##_next, block##_next = block ? block->next : NULL)
#define IR_FOR_INSTRUCTIONS(value, block)                                                            \
    for (struct ir_value *value = (block)->first, *value##_next = value ? value->next : NULL; value; \
         value = value##_next, value##_next = value ? value->next : NULL)
#define IR_FOR_PHIS(phi, block)                                                       \
    for (struct ir_value *phi = (block)->first, *phi##_next = phi ? phi->next : NULL; \
         phi && phi->opcode == IR_PHI; phi = phi##_next, phi##_next = phi ? phi->next : NULL)
// Two nested loops: `break` leaves only the inner one. Do not split blocks inside it; see ir_collect.
#define IR_FOR_ALL_INSTRUCTIONS(value, function) \
    IR_FOR_BLOCKS (value##_block, function)      \
        IR_FOR_INSTRUCTIONS (value, value##_block)
// NOLINTEND(bugprone-macro-parentheses)

// Bytes in memory.
uint32_t ir_type_size(enum ir_type type);
uint32_t ir_type_bits(enum ir_type type);
// "i32", "f64", "ptr".
const char *ir_type_name(enum ir_type type);
// The integer type of 1, 2, 4, 8 or 16 bytes, else IR_VOID.
enum ir_type ir_integer_type(uint64_t bytes);
bool ir_is_integer(enum ir_type type);
bool ir_is_float(enum ir_type type);

// The lower-case enumerator without its prefix: "compare_exchange".
const char *ir_opcode_name(enum ir_opcode opcode);
bool ir_is_leaf(const struct ir_value *value);
bool ir_is_terminator(const struct ir_value *value);
bool ir_is_call(const struct ir_value *value);
// Whether the instruction must stay even if nothing uses its result.
bool ir_has_effect(const struct ir_value *value);
// Whether the result depends on the operands alone.
bool ir_is_pure(const struct ir_value *value);
// The sign-extended value of an integer constant of up to 64 bits.
int64_t ir_signed_value(const struct ir_value *constant);

// The instructions with this opcode, for a pass that splits blocks as it goes.
ir_value_list ir_collect(struct ir_function *function, enum ir_opcode opcode);
uint32_t ir_count_instructions(const struct ir_function *function);

#ifdef __cplusplus
}
#endif
