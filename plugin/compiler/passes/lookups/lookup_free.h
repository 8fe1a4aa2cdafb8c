#pragma once

#include "plugin/compiler/utilities/module.h"

// Whether `iteration`, with its ranges found, seems to need nothing else of outer memory.
bool can_drop_lookups(const struct module *module);
// Where the access is on the device, if that range has it. The code goes just before the access.
struct ir_value *mapped_address(struct ir_value *access, uint32_t range);
