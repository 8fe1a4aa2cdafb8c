// The words of the IR's text: each is its enumerator in lower case, without the prefix.
#include "plugin/compiler/ir/spelling.h"

#include "plugin/compiler/ir/runtime.h"

#define SPELLINGS(name, ...)                                 \
    static const char *const name##_table[] = {__VA_ARGS__}; \
    const struct spellings name = {name##_table, sizeof name##_table / sizeof *name##_table}

SPELLINGS(ir_predicate_words, "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge", "feq",
          "fne", "flt", "fle", "fgt", "fge", "unordered");
SPELLINGS(ir_update_words, "exchange", "add", "sub", "and", "or", "xor", "nand");
SPELLINGS(ir_flag_words, "no_signed_wrap", "contract", "fast_math", "volatile", "atomic", "relaxed",
          "no_throw", "captured", "signals", [12] = "pure", "deferred", "independent", "per_iteration",
          "group_slot", "mapped", "aligned", "seldom_local", [23] = "never_waits", "likely_local");
SPELLINGS(ir_alias_words, "any", "short", "int", "long", "float", "double", "pointer");
SPELLINGS(ir_space_words, "nowhere", "outer", "local", "either", "private", [IR_SCRATCH] = "scratch");
SPELLINGS(ir_symbol_words, "function", "variable", "thread_local", "constant", "outer_call");
SPELLINGS(ir_function_flag_words, "entry", "address_taken", "thunk", "no_inline", "outer_call");
#define NAME_OF(NAME, name, ...) #name,
SPELLINGS(ir_runtime_words, RUNTIME_OPERATIONS(NAME_OF));

const char *ir_spell(const struct spellings *spellings, uint32_t number) {
    return number < spellings->count ? spellings->words[number] : NULL;
}

const struct spellings *ir_index_words(enum ir_opcode opcode) {
    if (opcode == IR_COMPARE)
        return &ir_predicate_words;
    if (opcode == IR_RUNTIME)
        return &ir_runtime_words;
    return opcode == IR_ATOMIC_UPDATE ? &ir_update_words : NULL;
}
