#pragma once

#include "plugin/compiler/utilities/module.h"

// Runs the passes in order, until one of them finds a problem.
void run_pipeline(struct module *module);
// For tests: runs one pass, and the verifier. Returns false if there is no such pass.
bool run_named_pass(struct module *module, const char *name);
