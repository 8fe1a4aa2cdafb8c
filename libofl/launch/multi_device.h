// One loop on several processors at once.
#pragma once

#include "libofl/device/processors.h"

struct build;
struct launch;

// Why the loop would go wrong if it were shared, or null. `first` is its build for the first processor.
const char *sharing_obstacle(const struct launch *launch, const struct processors *processors,
                             const struct build *first);

// Runs the whole loop. `builds` has one for each processor, which is null for the host.
void run_shared(struct launch *launch, struct processors *processors, struct build *const *builds);
