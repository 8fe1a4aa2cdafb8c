// The attributes that mark functions for offloading.
#pragma once

#include "plugin/gcc/plugin.h"

void register_function_attributes(const Options &options);

// Whether `function` is the offload_entry (see libofl/abi/abi.h) of a block or loop. Its DECL_SOURCE_LOCATION
// is the keyword's.
bool is_entry(const_tree function);

// Whether the statements of `function` are the text of a block or loop. In C that is the entry itself, and in
// C++ a lambda that the entry calls.
bool is_block_body(const_tree function);

// Whether it is also the text of a [[spar::Pure]] loop.
bool is_pure_body(const_tree function);

// Whether `function` was declared __offload_export.
bool is_marked_for_export(const_tree function);

// Whether `function` was declared __outer_call.
bool is_outer_call(const_tree function);
