// The tokens of the IR's text. Blanks and `//` comments are skipped; a newline is a token.
//
// The first error is kept and moves the scanner to the end of the text, where nothing is accepted. So a
// parser need only test for errors in loops that accept nothing.
#pragma once

#include "plugin/compiler/ir/spelling.h"

struct scanner {
    struct arena *arena;
    const char *next;
    uint32_t line;
    const char *error; // "line: what is wrong"
};

void scan_fail(struct scanner *scanner, const char *message);
// The first character of the next token, or 0 at the end.
char scan_peek(struct scanner *scanner);
// Takes `token` if it comes next. One that ends in a letter must not be the start of a longer word.
bool scan_accept(struct scanner *scanner, const char *token);
void scan_expect(struct scanner *scanner, const char *token);
// Takes one of the words if it comes next.
bool scan_accept_word(struct scanner *scanner, const struct spellings *spellings, uint32_t *number);
// One of the words, or its number.
uint32_t scan_word(struct scanner *scanner, const struct spellings *spellings);

// Letters, digits and underscores.
const char *scan_name(struct scanner *scanner);
// In double quotes, where a backslash and two hexadecimal digits stand for a byte.
const char *scan_string(struct scanner *scanner);
// Decimal or hexadecimal, perhaps negative, modulo 2 to the 128.
__uint128_t scan_number(struct scanner *scanner);
// Takes a number if it has a decimal point.
bool scan_accept_fraction(struct scanner *scanner, long double *number);
