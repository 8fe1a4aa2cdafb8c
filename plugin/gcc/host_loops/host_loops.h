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

// sums.cc: does nothing unless the function runs a row.
void defer_sums();

// rows.cc
// The last parameter of a function that runs a row, or null.
tree row_parameter(function *entry);
void append(basic_block block, gimple *statement);
// Brings GCC's view of the function up to date with its new blocks.
void finish_new_loops(function *changed);
