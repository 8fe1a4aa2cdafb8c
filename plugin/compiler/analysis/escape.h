// Which slots can be OpenCL arrays, instead of part of the lane's stack in global memory.
#pragma once

#include "plugin/compiler/ir/ir.h"

// For each value, by id, the slot that it points into, if all pointers into that slot are only offset,
// compared with each other, and used to load, store, copy and fill. Otherwise null. A work-group's slot may
// also have the atomic operations of a scratch-pad.
struct ir_value **find_confined_pointers(struct ir_function *function);
// The same, but any slot may have any atomic operation.
struct ir_value **find_unshared_pointers(struct ir_function *function);
