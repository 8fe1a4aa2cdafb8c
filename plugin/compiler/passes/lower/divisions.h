// The integer divisions that fail a launch.
#pragma once

#include "plugin/compiler/ir/builder.h"

#define DIVISION_BY_ZERO "integer division by zero"
#define DIVISION_OVERFLOW "integer division overflows"

// Builds the test for the lowest integer over -1. Returns null if that cannot happen.
struct ir_value *division_overflows(const struct ir_builder *at, const struct ir_value *division);
