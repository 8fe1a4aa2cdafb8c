// What the kernel does for its reductions before and after each chunk.
#pragma once

#include "plugin/compiler/utilities/module.h"

struct accumulators {
    struct module *module;
    struct ir_value **addresses; // for `iteration`, one for each reduction
    ir_value_list calls;         // of the reducers' steps, to be inlined
};

void start_accumulators(struct accumulators *work, struct ir_builder *at);
// Combines those of a group's lanes, and hands the result to the host.
void put_partials(struct accumulators *work, struct ir_builder *at, struct ir_value *chunk);

bool has_reduction_with(const struct module *module, uint32_t flag);
// Whether the lanes of a work-group take different iterations of a chunk.
bool lanes_share_chunks(const struct module *module);
