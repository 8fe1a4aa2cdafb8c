// The syntax that profiles and maps share: lines of words, and comments from a `#` on. In a name, `%` and two
// hexadecimal digits stand for a byte.
#pragma once

#include "dataflow/base/memory.h"

#include <stdio.h>

enum { MOST_WORDS = 6 };

struct lines {
    const char *path;
    char *rest;
    unsigned number;
    unsigned count;
    char *words[MOST_WORDS];
};

// The whole file, which the caller frees. A failure is fatal, as are all those below.
char *read_text_file(const char *path);

// Reading cuts `text` up.
struct lines lines_of(const char *path, char *text);
// Skips lines with no word. Returns false at the end.
bool next_line(struct lines *lines);
// Whether the line starts with the keyword, in either case. If so, it must have the words of `form`.
bool is_line(const struct lines *lines, const char *form);
uint64_t number_in(const struct lines *lines, unsigned word);
_Noreturn void refuse_line(const struct lines *lines, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Returns how many characters it wrote.
int write_word(FILE *file, const char *text);
// With three digits and a unit. Each text lasts for the next three calls.
const char *time_text(double nanoseconds);
const char *size_text(double bytes);
