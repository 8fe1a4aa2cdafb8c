// Makes the host's code for parallel loops as quick as plain loops. Both steps work on the current function,
// after the device's copy of it has been exported.
#pragma once

#include "plugin/gcc/gcc.h"

// How many iterations GCC's profile is told that a new loop has.
constexpr int guessed_length = 100;

// nested.cc: returns whether there was such a launch.
bool expand_nested_launches(function *body);

// rows.cc
void append(basic_block block, gimple *statement);
// Brings GCC's view of the function up to date with its new blocks.
void finish_new_loops(function *changed);
