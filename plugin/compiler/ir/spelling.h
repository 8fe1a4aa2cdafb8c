// The words of the IR's text, shared by the printer and the parser.
#pragma once

#include "plugin/compiler/ir/ir.h"

// `words[i]` spells the enumerator i, or for flags the bit 1 << i. Gaps are null.
struct spellings {
    const char *const *words;
    uint32_t count;
};

extern const struct spellings ir_predicate_words;
extern const struct spellings ir_update_words;
extern const struct spellings ir_runtime_words;
extern const struct spellings ir_flag_words;
extern const struct spellings ir_alias_words;
extern const struct spellings ir_space_words;
extern const struct spellings ir_symbol_words;
extern const struct spellings ir_function_flag_words;

// Null if the number has no word.
const char *ir_spell(const struct spellings *spellings, uint32_t number);
// The words for an opcode's `index`, or null if it is a plain number.
const struct spellings *ir_index_words(enum ir_opcode opcode);
