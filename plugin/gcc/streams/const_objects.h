// What a function could change when it is given a const object.
#pragma once

#include "plugin/gcc/gcc.h"

// The object itself: a mutable member, or what a unique_ptr owns.
bool may_change_if_const(tree type);
// Something else, through the object's pointers.
bool may_change_behind(tree type);
