// Makes the host's code for parallel loops as quick as plain loops. All steps work on the current function,
// after the device's copy of it has been exported.
#pragma once

#include "plugin/gcc/gcc.h"

// How many iterations GCC's profile is told that a new loop has.
constexpr int guessed_length = 100;

// nested.cc: returns whether there was such a launch.
bool expand_nested_launches(function *body);

// Puts a loop that runs at least once on the edge. Returns its index, and moves `way` inside it.
tree add_loop(edge &way, tree count);

// invariants.cc, counters.cc and sums.cc. Each returns whether it has changed the row, which `before` leads
// into.
bool hoist_invariants(const class loop *row, basic_block before);
bool give_counters_variables(const class loop *row, basic_block before);
bool defer_sums(const class loop *row, basic_block before);

// rows.cc
// Whether it is an ordinary load or store, or leaves memory alone, and cannot throw.
bool is_plain(gimple *statement);
// Whether the operand has its value before the row begins.
bool is_outside(const class loop *row, tree value);
// The last parameter of a function that runs a row, or null.
tree row_parameter(function *entry);
void append(basic_block block, gimple *statement);
// Brings GCC's view of the function up to date with its new blocks.
void finish_new_loops(function *changed);
