#pragma once

#include "plugin/compiler/utilities/module.h"

// Whether `iteration`, with its ranges found, seems to need nothing else of outer memory.
bool can_drop_lookups(const struct module *module);
