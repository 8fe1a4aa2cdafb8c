#pragma once

#include "plugin/compiler/utilities/module.h"

// Runs the passes in order, until one of them finds a problem.
void run_pipeline(struct module *module);
