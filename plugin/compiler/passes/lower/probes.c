// Has a few lanes tell the host where they are, and how many of their warp are with them, for the profile.
//
//   loop:  ...   =>   loop:  OFL_PROBE(site); ...
//
// The site names the function of the source that the code came from. A probe is a store that most lanes skip,
// so a GPU's kernel always has them, and a profile needs no other build. Needs `link` to have set origins.
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/passes.h"

enum {
    SHORTEST_PROGRAM = 400, // in instructions; a shorter one has no parts worth telling apart
    SHORTEST_ARM = 24,      // of a branch, if it is to have a probe of its own
    SHORTEST_STRETCH = 32,  // from one probe to the next; a probe is itself several instructions
};

struct prober {
    struct module *module;
    ir_string_list origins;
    LIST(uint32_t) sites; // one for each
};

static uint32_t site_for(struct prober *prober, const char *origin, struct ir_location location) {
    for (uint32_t i = 0; i < prober->origins.count; i++)
        if (prober->origins.items[i] == origin)
            return prober->sites.items[i];
    LIST_PUSH(prober->module->arena, prober->origins, origin);
    LIST_PUSH(prober->module->arena, prober->sites, add_site(prober->module, location, origin));
    return prober->sites.items[prober->sites.count - 1];
}

static void add_probe(struct prober *prober, struct ir_builder at, const char *origin) {
    struct ir_value *site = ir_constant(at.block->function, IR_I32, site_for(prober, origin, at.location));
    ir_runtime(&at, RUNTIME_PROBE, &site);
}

// Null if it all comes from short functions.
static const char *origin_of(const struct ir_block *block) {
    for (const struct ir_value *value = block->last; value; value = value->previous)
        if (value->location.origin)
            return value->location.origin;
    return NULL;
}

static bool starts_anew(const struct ir_block *block, const char *const *origins) {
    uint32_t length = 0;
    IR_FOR_INSTRUCTIONS (value, block)
        length++;
    bool is_new = !block->predecessors.count || length >= SHORTEST_ARM;
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        const struct ir_block *before = block->predecessors.items[i];
        is_new |= before->order >= block->order || origins[before->id] != origins[block->id];
    }
    return is_new;
}

static void probe_function(struct prober *prober, struct ir_function *function, const bool *has_probes) {
    ir_analyse_flow(function);
    struct loops loops = prober->module->is_large ? (struct loops){0} : find_loops(function);
    const char **origins = ARENA_NEW(function->arena, const char *, function->block_count);
    IR_FOR_BLOCKS (block, function) {
        const char *own = origin_of(block);
        const char *origin = own || !block->dominator ? own : origins[block->dominator->id];
        origins[block->id] = origin;
        if (origin && block->last->block_count + (block->last->opcode == IR_RETURN) &&
            starts_anew(block, origins)) {
            const struct loop *loop = loops.innermost ? loops.innermost[block->id] : NULL;
            add_probe(prober,
                      loop && is_straight(loop) ? ir_before(loop->preheader->last) : ir_at_start(block),
                      origin);
        }
        IR_FOR_INSTRUCTIONS (value, block)
            if (origin && value->opcode == IR_INVOKE && has_probes[value->callee->id])
                add_probe(prober, ir_after(value), origin);
    }
}

// The most instructions from the block's end to a probe. A way round a loop counts as long enough.
static uint32_t stretch_after(const struct ir_block *block, const uint32_t *stretches) {
    uint32_t most = 0;
    for (uint32_t i = 0; i < block->last->block_count; i++) {
        const struct ir_block *next = block->last->blocks[i];
        uint32_t stretch = next->order > block->order ? stretches[next->id] : SHORTEST_STRETCH;
        most = stretch > most ? stretch : most;
    }
    return most;
}

// Drops each probe that another soon follows, whichever way the lane goes.
static void thin_out(struct ir_function *function, const bool *has_probes) {
    uint32_t *stretches = ARENA_NEW(function->arena, uint32_t, function->block_count);
    for (struct ir_block *block = function->last; block; block = block->previous) {
        uint32_t stretch = stretch_after(block, stretches);
        for (struct ir_value *value = block->last, *previous; value; value = previous) {
            previous = value->previous;
            bool is_probe = is_runtime(value, RUNTIME_PROBE);
            if (is_probe && stretch < SHORTEST_STRETCH)
                ir_remove(value);
            else if (is_probe || (value->opcode == IR_INVOKE && has_probes[value->callee->id]))
                stretch = 0;
            else
                stretch += value->opcode != IR_PHI && value->opcode != IR_OFFSET;
        }
        stretches[block->id] = stretch;
    }
}

void add_probes(struct module *module) {
    struct kernel_traits *traits = &module->kernel->traits;
    uint64_t size = program_size(module);
    if (!module->options->has_probes || size <= SHORTEST_PROGRAM || traits->is_lookup_free ||
        traits->vector_lanes > 1)
        return;
    struct prober prober = {.module = module};
    bool *has_probes = ARENA_NEW(module->arena, bool, module->functions.count);
    IR_FOR_FUNCTIONS (function, module) {
        probe_function(&prober, function, has_probes);
        thin_out(function, has_probes);
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            has_probes[function->id] |= is_runtime(value, RUNTIME_PROBE) ||
                                        (value->opcode == IR_INVOKE && has_probes[value->callee->id]);
    }
    traits->has_probes = prober.sites.count > 0;
}
