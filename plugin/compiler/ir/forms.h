// The IR outside memory: as text for people and tests, and as the bytes that object files embed.
#pragma once

#include "plugin/compiler/ir/ir.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns null if the function is well formed, else what is wrong and where. Changes nothing.
const char *ir_verify(const struct ir_function *function);

void ir_print(struct arena *arena, struct text *to, const struct ir_function *function);
// Reads what ir_print wrote, for any number of functions. Returns null, or "line: what is wrong".
const char *ir_parse(struct arena *arena, const char *text, ir_function_list *functions);

// The version that ir_encode writes. ir_decode reads this one and all before it.
enum { IR_FORMAT_VERSION = 3 };

// Equal functions give equal bytes.
void ir_encode(struct arena *arena, struct text *to, const struct ir_function *function);

// What linking needs to know of a function. It comes first in the bytes, so reading it is cheap.
struct ir_summary {
    const char *name;
    const char *source_name;
    struct ir_location location;
    uint32_t flags;
    LIST(struct ir_symbol) symbols;
    ir_string_list keys;
    ir_string_list called_keys; // of its indirect calls
};

// Both return null, or why the bytes cannot be read. Strings point into `bytes`.
const char *ir_decode_summary(struct arena *arena, const uint8_t *bytes, size_t size,
                              struct ir_summary *summary);
const char *ir_decode(struct arena *arena, const uint8_t *bytes, size_t size, struct ir_function **function);

// A 64-bit hash that is the same in every release. Pass 0, or an earlier result to continue it.
uint64_t ir_hash(uint64_t seed, const void *bytes, size_t size);

#ifdef __cplusplus
}
#endif
