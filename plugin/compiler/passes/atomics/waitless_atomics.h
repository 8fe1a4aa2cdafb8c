// Which atomic operations can skip the cache.
#pragma once

#include "plugin/compiler/utilities/module.h"

// Whether it is an atomic operation that the device can make in one step.
bool is_atomic_word(const struct module *module, const struct ir_value *value);
