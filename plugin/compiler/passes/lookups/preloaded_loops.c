// Takes the lookups out of the accesses that find_ranges has described.
//
//   for (i...) y[i] += x[i]   =>   if (ofl_ranges_are_preloaded(0b11)) for (i...) both, mapped
//                                  else                                for (i...) y[i] += x[i]
//
// It copies the outermost loops that it can: as a rule the kernel's own loop over iterations, and in a
// work-group those between the barriers. Needs the root to be the kernel.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/lookups/loop_versioning.h"
#include "plugin/compiler/passes/passes.h"

// Each copy costs build time, and its lookups most of all. So it may keep only a few for each that it drops.
enum { MOST_INSTRUCTIONS_COPIED = 2000, MOST_LOOKUPS_COPIED = 64, LOOKUPS_A_DROPPED = 3 };

struct contents {
    uint32_t instructions;
    uint32_t ranges; // a bit for each
    uint32_t described_accesses;
    uint32_t other_accesses;
    bool has_services; // of the runtime, which may be barriers
};

static struct contents survey(const struct loop *loop) {
    struct contents contents = {0};
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            contents.instructions++;
            contents.has_services |= value->opcode == IR_RUNTIME && ir_has_effect(value) &&
                                     !is_runtime(value, RUNTIME_SET_ITERATION) &&
                                     !is_runtime(value, RUNTIME_SETTLE);
            if (!is_plain_access(value))
                continue;
            if (value->index) {
                contents.ranges |= 1U << (value->index - 1);
                contents.described_accesses++;
            } else if (split_address(value->operands[0]).root->opcode != IR_SLOT) {
                contents.other_accesses++;
            }
        }
    }
    return contents;
}

static bool is_worth_copying(const struct contents *loop, const struct contents *copied) {
    return loop->ranges && !loop->has_services &&
           copied->instructions + loop->instructions <= MOST_INSTRUCTIONS_COPIED &&
           copied->other_accesses + loop->other_accesses <= MOST_LOOKUPS_COPIED &&
           loop->other_accesses <= LOOKUPS_A_DROPPED * loop->described_accesses;
}

static void plan_loop(struct versioning *work, const struct loop *loop, uint32_t ranges) {
    struct ir_builder at = ir_before(loop->preheader->last);
    struct ir_value *set = ir_constant(work->function, IR_I32, ranges);
    work->conditions[loop->header->id] = ir_runtime(&at, RUNTIME_RANGES_ARE_PRELOADED, &set);
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            if (!is_plain_access(value) || !value->index)
                continue;
            struct ir_value *range = ir_constant(work->function, IR_I32, value->index - 1);
            work->deltas[value->id] = ir_runtime(&at, RUNTIME_RANGE_DELTA, &range);
        }
    }
}

void version_preloaded_loops(struct module *module) {
    bool has_one_lane = !module->options->is_loop && !module->kernel->traits.is_grouped;
    if (!module->kernel->accesses.count || has_one_lane || module->kernel->traits.is_lookup_free)
        return;
    struct versioning work = begin_versioning(module->root);
    struct contents copied = {0};
    for (uint32_t i = work.loops.all.count; i-- > 0;) {
        const struct loop *loop = work.loops.all.items[i];
        if (versioned_loop_around(&work, loop->header))
            continue;
        struct contents contents = survey(loop);
        if (!is_worth_copying(&contents, &copied))
            continue;
        copied.instructions += contents.instructions;
        copied.other_accesses += contents.other_accesses;
        plan_loop(&work, loop, contents.ranges);
        add_report(module, loop->header->last->location,
                   arena_format(
                       module->arena,
                       "%u of the loop's %u accesses skip the cache's lookup when their ranges are preloaded",
                       contents.described_accesses, contents.described_accesses + contents.other_accesses));
    }
    finish_versioning(&work);
}
