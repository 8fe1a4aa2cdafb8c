// How a function's arguments and result travel under the x86-64 System V ABI, as text.
//
//   signature = item "(" item* ["." item*] ["c"] ")"      after "." come a variadic call's unnamed arguments
//   item      = "v"                                       void
//             | "b" | "B" | "h" | "H"                     signed and unsigned 8 and 16 bits
//             | "i" | "l" | "q" | "p"                     32, 64 and 128 bits; a pointer
//             | "f" | "d" | "e"                           float, double, long double
//             | "{" size "," alignment "," class* "}"     a struct, union, complex number or vector
//   class     = "I" | "S" | "U"                           an eightbyte: integer, SSE, upper half of SSE
//             | "N"                                       an eightbyte of padding
//             | "M"                                       all of it in memory
//             | "X" | "C"                                 returned as a long double; as a complex one
//
// `int printf(const char *, ...)` is "i(p.)", and a call of it with a double is "i(p.d)". "c" is a nested
// function's static chain. An empty struct has no class.
//
// In the IR a scalar is one operand or parameter, and an aggregate is its address: the callee makes its own
// copy. An aggregate result is written through an extra first parameter, and the function returns nothing. A
// C++ object that the ABI passes by invisible reference is a plain "p".
#pragma once

#include "plugin/compiler/ir/ir.h"

#ifdef __cplusplus
extern "C" {
#endif

struct ir_item {
    enum ir_type type; // of the operand, so IR_PTR for an aggregate
    bool is_signed;
    bool is_aggregate;
    bool is_chain;
    char classes[3]; // null-terminated
    uint32_t alignment;
    uint64_t size;
};

struct ir_signature {
    struct ir_item result;
    LIST(struct ir_item) arguments;
    bool is_variadic;
};

// Returns false if the text is malformed.
bool ir_parse_signature(struct arena *arena, const char *text, struct ir_signature *signature);

#ifdef __cplusplus
}
#endif
