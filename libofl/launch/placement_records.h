// What a block's histories have found, for later runs of the program and for the profile.
#pragma once

#include "libofl/launch/history.h"

#include <stdio.h>

// A block has a history for each power of four iterations.
enum { SIZE_CLASSES = 16 };

struct remembered_costs {
    float costs[SIZE_CLASSES][WAY_COUNT]; // 0 if unknown
    float parts[SIZE_CLASSES][MOST_PROCESSORS];
};

struct launch;

// These two read and write a file of the program cache. `remembered` is left alone if there is none.
void costs_load(const struct launch *launch, const struct processors *processors,
                struct remembered_costs *remembered);
void costs_store(const struct launch *launch, const struct processors *processors,
                 const struct remembered_costs *remembered);

void costs_recall(const struct remembered_costs *remembered, uint32_t size_class, struct history *history);
void costs_remember(struct remembered_costs *remembered, uint32_t size_class, const struct history *history);

// Adds a line on where launches of this many iterations run. `excuse` says why, if nothing else was timed.
void describe_history(FILE *file, const struct history *history, const struct processors *processors,
                      uint64_t iteration_count, const char *excuse);
