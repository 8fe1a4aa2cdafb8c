// Puts a function among GCC's passes. None runs after an error.
#pragma once

#include "plugin/gcc/plugin.h"

// Beside `neighbour`, one of the passes that come before a file's code is written for the link to optimise.
void add_early_pass(const Options &options, const char *name, pass_positioning_ops side,
                    const char *neighbour, void (*work)());

// Beside one of those that come after. Under -flto they run in the link, and for a fat object's machine code.
void add_program_pass(const Options &options, const char *name, pass_positioning_ops side,
                      const char *neighbour, void (*work)());

// Beside one of those that optimise a function after inlining. `work` is called for each, as the current one.
void add_function_pass(const Options &options, const char *name, pass_positioning_ops side,
                       const char *neighbour, void (*work)());
