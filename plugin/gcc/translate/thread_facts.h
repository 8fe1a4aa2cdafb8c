// What libofl needs to know of a function in order to act for the launching thread.
#pragma once

#include "plugin/gcc/plugin.h"
#include "plugin/gcc/translate/body.h"

void register_thread_facts(const Options &options);

// The function stays a call in device code. GCC may still inline it into host code afterwards.
void hold_back_from_early_inlining(tree function);
// Whether it constructs a file's thread-local variables. libofl calls that too.
bool is_thread_initialiser(tree function);
// Fills in the flags of the symbol for `object`, and a thread-local variable's layout.
void describe_symbol(struct ir_symbol &symbol, tree object);
// For an entry: adds symbols for the thread-local variables that its text names, and for the tests of
// floating-point flags in its file.
void add_symbols_of_block(Body &body, tree entry);
// For an __outer_call function: adds the thread-local variables that it reaches in this file, and the
// functions of other files.
void add_symbols_of_host_code(Body &body, cgraph_node *node);
