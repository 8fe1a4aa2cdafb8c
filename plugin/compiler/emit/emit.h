#pragma once

#include "plugin/compiler/utilities/module.h"

// Writes the module as OpenCL C, for the runtime of docs/internals/kernel_interface.md, and completes the
// kernel's description. Needs the whole pipeline run, with callees before their callers.
void emit_kernel(struct module *module);
