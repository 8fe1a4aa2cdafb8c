// How the files of the device library offer their functions.
//
// The library is plain C that the plugin compiles, so that linking treats it as it does the user's code: a
// copy for each combination of memory spaces, inlined where that pays. Each function has the x86-64 calling
// convention of the one that it replaces. To add one, write it and list it in its file's table.
#pragma once

// For long or rare work, whose copies in each caller would only slow the kernel's build.
#define OUT_OF_LINE __attribute__((noinline, noclone))

struct replacement {
    const char *symbol;
    const void *function;
};

// Each table ends with a null symbol.
extern const struct replacement memory_replacements[];
extern const struct replacement text_replacements[];
extern const struct replacement number_replacements[];
extern const struct replacement complex_replacements[];
extern const struct replacement complex_division_replacements[];
extern const struct replacement character_replacements[];
extern const struct replacement resource_replacements[];
extern const struct replacement tree_replacements[];
extern const struct replacement list_replacements[];
extern const struct replacement hash_replacements[];
extern const struct replacement string_edit_replacements[];
extern const struct replacement string_search_replacements[];
extern const struct replacement cast_replacements[];
extern const struct replacement guard_replacements[];
extern const struct replacement lock_replacements[];
extern const struct replacement once_replacements[];
extern const struct replacement thread_exit_replacements[];
extern const struct replacement x86_replacements[];
