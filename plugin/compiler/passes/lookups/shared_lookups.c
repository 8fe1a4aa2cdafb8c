// Lets one lookup of an object serve all the accesses that it dominates, and moves it out of the loops in
// which the object stays the same.
//
// A lookup neither waits nor fails, so it may cover members that are never used. What it found stays right
// through other misses, but not once the lane has synchronised with the host or with another lane. So the
// code is divided into *epochs* at such instructions, and where paths from different epochs meet.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/lookups/clusters.h"

enum { WIDEST_OBJECT = 512, MOST_CANDIDATES = 16 };

typedef LIST(struct lookup *) lookup_list;

struct sharing {
    struct arena *arena;
    const bool *synchronises; // by function id
    struct loops loops;
    uint32_t *first_epochs; // by block id; 0 while unknown
    uint32_t *last_epochs;
    lookup_list *lookups; // by the id of their base
};

static bool synchronises(const struct ir_value *value, const bool *callees) {
    if (value->opcode == IR_INVOKE)
        return callees[value->callee->id];
    if (value->opcode == IR_RUNTIME)
        return runtime_rows[value->index].effect == RUNTIME_MAY_STOP || is_runtime(value, RUNTIME_BARRIER) ||
               is_runtime(value, RUNTIME_MEET_PEERS);
    bool is_update = value->opcode == IR_ATOMIC_UPDATE || value->opcode == IR_COMPARE_EXCHANGE;
    return is_update || value->opcode == IR_FENCE ||
           (value->opcode == IR_LOAD && value->flags & (IR_VOLATILE | IR_ATOMIC)) || value->flags & IR_ATOMIC;
}

// An epoch is named after the instruction that starts it, or the terminator of the block where paths meet.
static uint32_t epoch_after(const struct sharing *sharing, const struct ir_value *value, uint32_t before) {
    return synchronises(value, sharing->synchronises) ? value->id + 1 : before;
}

static void find_epochs(struct sharing *sharing, const struct ir_function *function) {
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_BLOCKS (block, function) {
            uint32_t own = block->last->id + 1;
            uint32_t epoch = !block->predecessors.count || sharing->first_epochs[block->id] == own ? own : 0;
            for (uint32_t i = 0; i < block->predecessors.count; i++) {
                uint32_t arriving = sharing->last_epochs[block->predecessors.items[i]->id];
                if (arriving)
                    epoch = !epoch || epoch == arriving ? arriving : own;
            }
            changed |= epoch != sharing->first_epochs[block->id];
            sharing->first_epochs[block->id] = epoch;
            IR_FOR_INSTRUCTIONS (value, block)
                epoch = epoch_after(sharing, value, epoch);
            sharing->last_epochs[block->id] = epoch;
        }
    }
}

// A store's page can be read, but a load's may never be given for writing unless the store is sure to follow.
// And a base that holds a narrow member need not be aligned for a wide one on another path.
static bool try_to_widen(struct lookup *lookup, const struct cluster *cluster, uint32_t epoch) {
    const struct ir_value *anchor = anchor_of(cluster);
    struct extent *extent = &lookup->extent;
    bool is_write = anchor->opcode == IR_STORE;
    bool is_sure = lookup->position->block == anchor->block;
    int64_t low = cluster->extent.low < extent->low ? cluster->extent.low : extent->low;
    int64_t high = cluster->extent.high > extent->high ? cluster->extent.high : extent->high;
    if (lookup->epoch != epoch || !ir_dominates(lookup->position->block, anchor->block) ||
        high - low > WIDEST_OBJECT || (is_write && !lookup->is_write && !is_sure) ||
        (cluster->extent.alignment > extent->alignment && extent->alignment < sizeof(uint32_t) && !is_sure))
        return false;
    extent->low = low;
    extent->high = high;
    if (cluster->extent.alignment > extent->alignment)
        extent->alignment = cluster->extent.alignment;
    lookup->is_write |= is_write;
    lookup->may_be_local |= cluster->may_be_local;
    lookup->cluster_count++;
    return true;
}

static void hoist(const struct sharing *sharing, struct lookup *lookup) {
    const struct ir_block *home = lookup->extent.base->block;
    for (const struct loop *loop = sharing->loops.innermost[lookup->position->block->id]; loop;
         loop = loop->parent) {
        if ((home && loop_contains(&sharing->loops, loop, home)) ||
            sharing->last_epochs[loop->preheader->id] != lookup->epoch)
            return;
        lookup->position = loop->preheader->last;
    }
}

static struct lookup *find_lookup(struct sharing *sharing, const struct cluster *cluster, uint32_t epoch) {
    lookup_list *known = &sharing->lookups[cluster->extent.base->id];
    for (uint32_t i = known->count; i-- > 0 && known->count - i <= MOST_CANDIDATES;)
        if (try_to_widen(known->items[i], cluster, epoch))
            return known->items[i];
    struct lookup *lookup = own_lookup(sharing->arena, cluster);
    lookup->epoch = epoch;
    hoist(sharing, lookup);
    LIST_PUSH(sharing->arena, *known, lookup);
    return lookup;
}

// Returns how many of the clusters were this function's.
static uint32_t share_in_function(struct ir_function *function, const bool *callees,
                                  struct cluster *const *clusters, uint32_t count) {
    struct arena *arena = function->arena;
    struct sharing sharing = {arena, callees, .loops = find_loops(function)};
    sharing.first_epochs = ARENA_NEW(arena, uint32_t, function->block_count);
    sharing.last_epochs = ARENA_NEW(arena, uint32_t, function->block_count);
    sharing.lookups = ARENA_NEW(arena, lookup_list, function->value_count);
    struct cluster **anchored = ARENA_NEW(arena, struct cluster *, function->value_count);
    uint32_t own = 0;
    for (; own < count && anchor_of(clusters[own])->block->function == function; own++)
        anchored[anchor_of(clusters[own])->id] = clusters[own];
    find_epochs(&sharing, function);
    IR_FOR_BLOCKS (block, function) {
        uint32_t epoch = sharing.first_epochs[block->id];
        IR_FOR_INSTRUCTIONS (value, block) {
            if (anchored[value->id])
                anchored[value->id]->lookup = find_lookup(&sharing, anchored[value->id], epoch);
            epoch = epoch_after(&sharing, value, epoch);
        }
    }
    return own;
}

void share_lookups(struct module *module, const cluster_list *clusters) {
    bool *callees = ARENA_NEW(module->arena, bool, module->functions.count);
    uint32_t done = 0;
    IR_FOR_FUNCTIONS (function, module) {
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            callees[function->id] |= synchronises(value, callees);
        if (done < clusters->count)
            done += share_in_function(function, callees, clusters->items + done, clusters->count - done);
    }
    module->kernel->traits.holds_addresses = true;
}
