// Looks an object up in the cache once for several of its members.
//
//   %x = load %p              place = ofl_map_bytes(%p, 12)
//   %y = load %p + 4     =>   if (it missed) place = a copy of the 12 bytes, in the lane's staging buffer
//   %z = load %p + 8          three mapped loads from place
//
// Stores whose lookup fails go to that buffer too, and are committed after the last. If the place is aligned,
// as that of an object on the heap is, several loads are made as one of sixteen bytes. Within a block, loads
// move up to the first of their kind, and stores down to the last. Needs spaces inferred.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/lookups/clusters.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/demote.h"

enum {
    WIDEST_LOADS = 128, // the staging buffer has room for these, in whole pieces
    WIDEST_STORES = 56, // with its alignment, a bit of a word for each byte
    MOST_OPEN = 8,
    MOST_IN_PIECES = 300, // each of these accesses is there twice, which costs build time
    PIECE_BYTES = 16,
    LARGE_PROGRAM = 1500, // in instructions; a smaller one has other ways to save lookups
};

struct joining {
    struct arena *arena;
    cluster_list open;
    cluster_list all;
};

static bool is_joinable(const struct ir_value *access) {
    uint32_t size = ir_type_size(accessed_type(access));
    enum ir_space space = access->operands[0]->space;
    bool is_outer = space == IR_OUTER || space == IR_EITHER || access->operands[0]->opcode == IR_RELOCATION;
    return is_outer && !(access->flags & IR_MAPPED) && size <= 8;
}

static bool conflicts(const struct ir_value *access, const ir_value_list *others) {
    for (uint32_t i = 0; i < others->count; i++) {
        enum ir_space one = access->operands[0]->space;
        enum ir_space other = others->items[i]->operands[0]->space;
        bool are_apart = one && other && !(one & other);
        if (!are_apart && may_conflict(access, others->items[i]))
            return true;
    }
    return false;
}

static bool try_to_add(struct arena *arena, struct cluster *cluster, struct ir_value *access) {
    int64_t offset = 0;
    int64_t size = ir_type_size(accessed_type(access));
    uint32_t alignment = mapped_alignment(access);
    if (strip_offsets(access->operands[0], &offset) != cluster->extent.base || offset != (int32_t)offset ||
        offset % alignment)
        return false;
    int64_t widest = access->opcode == IR_LOAD ? WIDEST_LOADS : WIDEST_STORES;
    bool is_first = !cluster->accesses.count;
    int64_t low = is_first || offset < cluster->extent.low ? offset : cluster->extent.low;
    int64_t high = is_first || offset + size > cluster->extent.high ? offset + size : cluster->extent.high;
    if (!is_first && (cluster->accesses.items[0]->opcode != access->opcode || high - low > widest ||
                      conflicts(access, &cluster->stores_passed)))
        return false;
    cluster->extent.low = low;
    cluster->extent.high = high;
    cluster->extent.alignment = alignment > cluster->extent.alignment ? alignment : cluster->extent.alignment;
    cluster->is_packed |= alignment < size;
    cluster->may_be_local |= access->operands[0]->space == IR_EITHER && !(access->flags & IR_SELDOM_LOCAL);
    LIST_PUSH(arena, cluster->accesses, access);
    return true;
}

static struct cluster *find_cluster(struct joining *work, struct ir_value *access) {
    for (uint32_t i = work->open.count; i-- > 0;)
        if (try_to_add(work->arena, work->open.items[i], access))
            return work->open.items[i];
    int64_t offset = 0;
    struct cluster *cluster = ARENA_NEW(work->arena, struct cluster, 1);
    cluster->extent.base = strip_offsets(access->operands[0], &offset);
    if (!try_to_add(work->arena, cluster, access))
        return NULL;
    LIST_PUSH(work->arena, work->open, cluster);
    LIST_PUSH(work->arena, work->all, cluster);
    return cluster;
}

static void note_access(struct joining *work, struct ir_value *access) {
    const struct cluster *own = is_joinable(access) ? find_cluster(work, access) : NULL;
    // The earlier stores of its cluster move here too.
    ir_value_list arrived = own ? own->accesses : (ir_value_list){&access, 1, 1};
    uint32_t kept = 0;
    for (uint32_t i = work->open.count > MOST_OPEN; i < work->open.count; i++) {
        struct cluster *cluster = work->open.items[i];
        bool is_of_stores = cluster->accesses.items[0]->opcode == IR_STORE;
        for (uint32_t k = 0; k < arrived.count && !is_of_stores && access->opcode == IR_STORE; k++)
            LIST_PUSH(work->arena, cluster->stores_passed, arrived.items[k]);
        if (!is_of_stores || cluster == own || !conflicts(access, &cluster->accesses))
            work->open.items[kept++] = cluster;
    }
    work->open.count = kept;
}

static struct ir_value *copy_access(const struct ir_builder *at, const struct ir_value *access,
                                    struct ir_value *base, int64_t offset) {
    struct ir_value *address =
        ir_binary(at, IR_OFFSET, base, ir_constant(at->block->function, IR_I64, (uint64_t)offset));
    struct ir_value *copy = ir_insert(at, ir_copy_value(at->block->function, access));
    address->space = access->operands[0]->space;
    copy->operands[0] = address;
    return copy;
}

static int64_t offset_of(const struct ir_value *access) {
    int64_t offset = 0;
    strip_offsets(access->operands[0], &offset);
    return offset;
}

// Where the pieces of sixteen bytes start if the base is a multiple of that.
static int64_t first_piece(const struct cluster *cluster) {
    return cluster->extent.low & -(int64_t)PIECE_BYTES;
}

static bool is_worth_pieces(const struct cluster *cluster) {
    uint32_t pieces = (uint32_t)(cluster->extent.high - first_piece(cluster) + PIECE_BYTES - 1) / PIECE_BYTES;
    return cluster->accesses.items[0]->opcode == IR_LOAD && !cluster->is_packed &&
           pieces + 2 <= cluster->accesses.count;
}

// `base` is where the cluster's base is mapped. A piece that is aligned lies in the page of any of its bytes.
static void load_in_pieces(const struct ir_builder *at, const struct cluster *cluster, struct ir_value *base,
                           struct ir_value **results) {
    struct ir_value *pieces[WIDEST_LOADS / PIECE_BYTES + 1] = {0};
    for (uint32_t i = 0; i < cluster->accesses.count; i++) {
        const struct ir_value *load = cluster->accesses.items[i];
        int64_t offset = offset_of(load);
        struct ir_value **piece = &pieces[(offset - first_piece(cluster)) / PIECE_BYTES];
        if (!*piece) {
            struct ir_value *address = ir_offset(at, base, offset & -(int64_t)PIECE_BYTES);
            *piece = ir_runtime(at, RUNTIME_LOAD_PIECE, &address);
        }
        struct ir_value *operands[] = {
            *piece, ir_constant(at->block->function, IR_I32, (uint64_t)offset % PIECE_BYTES)};
        struct ir_value *value = ir_reinterpret(at, ir_runtime(at, RUNTIME_PART_OF, operands), load->type);
        value->space = load->space;
        ir_add_incoming(results[i], at->block, value);
    }
}

// `results` has a phi for each load.
static void copy_accesses(const struct ir_builder *at, const struct cluster *cluster, struct ir_value *base,
                          struct ir_value **results) {
    for (uint32_t i = 0; i < cluster->accesses.count; i++) {
        const struct ir_value *access = cluster->accesses.items[i];
        struct ir_value *copy = copy_access(at, access, base, offset_of(access));
        copy->flags |= IR_MAPPED;
        if (results)
            ir_add_incoming(results[i], at->block, copy);
    }
}

// The first byte that is looked up, or staged.
static int64_t aligned_low(const struct extent *extent) {
    return extent->low & -(int64_t)extent->alignment;
}

struct ir_value *anchor_of(const struct cluster *cluster) {
    struct ir_value *first = cluster->accesses.items[0];
    return first->opcode == IR_LOAD ? first : cluster->accesses.items[cluster->accesses.count - 1];
}

struct lookup *own_lookup(struct arena *arena, const struct cluster *cluster) {
    struct ir_value *anchor = anchor_of(cluster);
    struct lookup lookup = {cluster->extent, anchor->opcode == IR_STORE, cluster->may_be_local, anchor,
                            .cluster_count = 1};
    return arena_copy(arena, &lookup, sizeof lookup);
}

static void make_lookup(struct lookup *lookup) {
    const struct extent *extent = &lookup->extent;
    struct ir_builder at = ir_before(lookup->position);
    struct ir_function *function = at.block->function;
    struct ir_value *operands[] = {
        ir_offset(&at, extent->base, aligned_low(extent)),
        ir_constant(function, IR_I32, (uint64_t)(extent->high - aligned_low(extent))),
        ir_constant(function, IR_I32, extent->alignment), ir_constant(function, IR_I32, lookup->is_write)};
    struct ir_value *place =
        ir_runtime(&at, lookup->may_be_local ? RUNTIME_MAP_EITHER : RUNTIME_MAP_BYTES, operands);
    lookup->has_missed = ir_runtime(&at, RUNTIME_HAS_MISSED, NULL);
    lookup->place = new_variable(function);
    write_variable(&at, lookup->place, place);
}

// The operations for a failed lookup take a pointer and a small offset apart. A driver would move their sum
// out of the cold path, and keep it in registers. This is the part of the offset that does not fit.
static int64_t far_part(const struct extent *extent) {
    return aligned_low(extent) & ~(int64_t)UINT16_MAX;
}

// Where the cluster's base is mapped or staged.
static struct ir_value *read_base(const struct ir_builder *at, const struct lookup *lookup) {
    return ir_offset(at, read_variable(at, lookup->place, IR_PTR), -aligned_low(&lookup->extent));
}

// A lookup that has missed has no place to keep, and each of its clusters takes its own detour.
static void end_detour(const struct ir_builder *missed, const struct lookup *lookup, struct ir_value *place,
                       int64_t offset, struct ir_block *rest) {
    write_variable(missed, lookup->place, ir_offset(missed, place, aligned_low(&lookup->extent) - offset));
    ir_jump(missed, rest);
}

static void stage_if_missed(struct ir_builder *at, const struct cluster *cluster) {
    const struct extent *extent = &cluster->extent;
    struct ir_builder missed = branch_off_if(at, cluster->lookup->has_missed);
    uint64_t span = (uint64_t)(extent->low - far_part(extent)) << 16 | (uint64_t)extent->alignment << 8 |
                    (uint64_t)(extent->high - extent->low);
    struct ir_value *operands[] = {ir_offset(&missed, extent->base, far_part(extent)),
                                   ir_constant(at->block->function, IR_I32, span)};
    ir_runtime(&missed, RUNTIME_STAGE, operands);
    end_detour(&missed, cluster->lookup, ir_runtime(&missed, RUNTIME_STAGED, NULL), far_part(extent),
               at->block);
}

static void join_loads(const struct cluster *cluster, bool tries_pieces) {
    struct ir_value *const *loads = cluster->accesses.items;
    struct ir_function *function = loads[0]->block->function;
    struct ir_builder at = ir_at_end(loads[0]->block, loads[0]->location);
    struct ir_block *rest = ir_split_block(loads[0]);
    struct ir_value **results = ARENA_NEW(function->arena, struct ir_value *, cluster->accesses.count);
    for (uint32_t i = 0; i < cluster->accesses.count; i++) {
        results[i] = ir_phi(rest, loads[i]->type);
        results[i]->space = loads[i]->space;
    }
    stage_if_missed(&at, cluster);
    struct ir_value *base = read_base(&at, cluster->lookup);
    if (tries_pieces) {
        struct ir_value *stray =
            ir_binary_constant(&at, IR_AND, ir_reinterpret(&at, base, IR_I64), PIECE_BYTES - 1);
        struct ir_builder aligned =
            branch_off_if(&at, ir_compare(&at, IR_EQ, stray, ir_constant(function, IR_I64, 0)));
        load_in_pieces(&aligned, cluster, base, results);
        ir_jump(&aligned, rest);
    }
    copy_accesses(&at, cluster, base, results);
    ir_jump(&at, rest);
    for (uint32_t i = 0; i < cluster->accesses.count; i++)
        ir_replace(loads[i], results[i]);
}

// As a detour, a miss comes back to the hit's stores, which then go to the buffer once more, in vain.
static void join_stores(const struct cluster *cluster, bool is_detour) {
    struct ir_value *const *stores = cluster->accesses.items;
    struct ir_value *last = anchor_of(cluster);
    struct ir_builder at = ir_at_end(last->block, last->location);
    struct ir_block *rest = ir_split_block(last);
    struct ir_builder missed = branch_off_if(&at, cluster->lookup->has_missed);
    copy_accesses(&at, cluster, read_base(&at, cluster->lookup), NULL);
    ir_jump(&at, rest);

    uint64_t mask = 0;
    for (uint32_t i = 0; i < cluster->accesses.count; i++)
        mask |= ((UINT64_C(1) << ir_type_size(accessed_type(stores[i]))) - 1)
                << (offset_of(stores[i]) - aligned_low(&cluster->extent));
    struct ir_value *operands[] = {
        ir_offset(&missed, cluster->extent.base, far_part(&cluster->extent)),
        ir_constant(rest->function, IR_I32,
                    (uint64_t)(aligned_low(&cluster->extent) - far_part(&cluster->extent))),
        ir_constant(rest->function, IR_I64, mask)};
    struct ir_value *staging = ir_runtime(&missed, RUNTIME_STAGING, NULL);
    copy_accesses(&missed, cluster, ir_offset(&missed, staging, -aligned_low(&cluster->extent)), NULL);
    ir_runtime(&missed, RUNTIME_COMMIT, operands);
    if (is_detour)
        end_detour(&missed, cluster->lookup, staging, aligned_low(&cluster->extent), at.block);
    else
        ir_jump(&missed, rest);
    for (uint32_t i = 0; i < cluster->accesses.count; i++)
        ir_remove(stores[i]);
}

// The emitter has a quicker way for one access with a lookup of its own.
static bool is_worth_joining(const struct cluster *cluster) {
    return cluster->accesses.count > 1 || cluster->is_packed || cluster->lookup->cluster_count > 1 ||
           cluster->lookup->position != anchor_of(cluster);
}

static cluster_list find_clusters(const struct module *module) {
    struct joining work = {.arena = module->arena};
    IR_FOR_FUNCTIONS (function, module) {
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            if (is_plain_access(value))
                note_access(&work, value);
            else if (ir_has_effect(value))
                work.open.count = 0;
        }
    }
    return work.all;
}

void join_lookups(struct module *module) {
    if (!module->options->maps_ranges)
        return;
    cluster_list all = find_clusters(module);
    if (module->options->is_loop && program_size(module) > LARGE_PROGRAM)
        share_lookups(module, &all);
    cluster_list joined = {0};
    uint32_t access_count = 0;
    // A driver that has weights moves only a detour out of the way.
    bool wants_detours = module->kernel->traits.has_weights;
    for (uint32_t i = 0; i < all.count; i++) {
        struct cluster *cluster = all.items[i];
        if (!cluster->lookup)
            cluster->lookup = own_lookup(module->arena, cluster);
        if (!is_worth_joining(cluster) && !wants_detours)
            continue;
        if (!cluster->lookup->place)
            make_lookup(cluster->lookup);
        access_count += is_worth_joining(cluster) ? cluster->accesses.count : 0;
        LIST_PUSH(module->arena, joined, cluster);
    }
    for (uint32_t i = 0; i < joined.count; i++) {
        if (anchor_of(joined.items[i])->opcode == IR_STORE)
            join_stores(joined.items[i], wants_detours);
        else
            join_loads(joined.items[i], access_count <= MOST_IN_PIECES && is_worth_pieces(joined.items[i]));
    }
    IR_FOR_FUNCTIONS (function, module)
        promote_variables(function);
}
