// The test before a call whose callee was made for arguments that are only likely to be local.
#pragma once

#include "plugin/compiler/utilities/module.h"

// `original` has the flags of the callee's parameters. The call goes to `fallback` instead, unless each
// argument for one that is IR_LIKELY_LOCAL is on the lane's own stack, and has its alignment.
void guard_call(struct ir_value *call, const struct ir_function *original, struct ir_function *fallback);
