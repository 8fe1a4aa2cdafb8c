// Takes the cache's lookup out of inner loops that walk through arrays.
//
//   for (k...) sum += a[k]   =>   delta = ofl_map_range(&a[first], &a[last] + 1)
//                                 if (delta) for (k...) sum += mapped *(&a[k] + delta)
//                                 else       for (k...) sum += a[k]
//
// Under the `paged` cache a lookup is a dependent load and a branch, which also keeps the driver from
// unrolling. The runtime maps a range only if it is all there and in one piece, so the old loop stays for the
// other cases.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/passes/lookups/loop_versioning.h"
#include "plugin/compiler/passes/passes.h"

// In instructions. Each copy costs build time, which a large program has too much of already.
enum { LARGEST_LOOP = 400, MOST_COPIED = 1600, LARGEST_PROGRAM = 8000 };

// Accesses whose addresses differ by constants, such as the members of one element.
struct stream {
    struct address address; // of the first
    struct ir_value *first;
    int64_t low; // the bytes that one trip touches, from the first's address
    int64_t high;
    uint32_t alignment;
    bool is_written;
    const struct ir_block *block; // that dominates the others
    ir_value_list accesses;
};
typedef LIST(struct stream) stream_list;

// A lane makes too few trips of a loop that its work-group shares to pay for a mapping.
static bool is_shared_step(const struct ir_value *value) {
    return value->opcode == IR_ADD && is_runtime(value->operands[1], RUNTIME_GROUP_SIZE);
}

// The loop's size, or 0 if it has inner loops or anything that could outlast a mapping.
static uint32_t measure(const struct versioning *work, const struct loop *loop) {
    uint32_t size = 0;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        if (work->loops.innermost[loop->blocks.items[i]->id] != loop)
            return 0;
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            bool is_harmless =
                ir_is_terminator(value) || is_plain_access(value) || is_runtime(value, RUNTIME_SET_ITERATION);
            if ((ir_has_effect(value) && !is_harmless) || is_shared_step(value))
                return 0;
            size++;
        }
    }
    return size;
}

static bool joins(struct stream *stream, const struct address *address, struct ir_value *access) {
    enum { FARTHEST = 4096 };
    int64_t size = ir_type_size(accessed_type(access));
    uint32_t alignment = mapped_alignment(access);
    int64_t offset = (int64_t)((uint64_t)address->constant - (uint64_t)stream->address.constant);
    if (!differ_by_constant(&stream->address, address) || !ir_dominates(stream->block, access->block) ||
        offset % alignment || offset > FARTHEST || offset < -FARTHEST)
        return false;
    stream->low = offset < stream->low ? offset : stream->low;
    stream->high = offset + size > stream->high ? offset + size : stream->high;
    stream->alignment = alignment > stream->alignment ? alignment : stream->alignment;
    stream->is_written |= access->opcode == IR_STORE;
    LIST_PUSH(access->block->function->arena, stream->accesses, access);
    return true;
}

static void add_access(const struct loop_model *model, stream_list *streams, struct ir_value *access) {
    uint32_t size = ir_type_size(accessed_type(access));
    struct address address = split_address(access->operands[0]);
    if (size > 8 || address.root->opcode == IR_SLOT || !progression_of(model, access->operands[0]).start)
        return;
    for (uint32_t i = 0; i < streams->count; i++)
        if (joins(&streams->items[i], &address, access))
            return;
    struct stream stream = {.address = address, .first = access->operands[0], .block = access->block};
    joins(&stream, &address, access);
    LIST_PUSH(access->block->function->arena, *streams, stream);
}

// Returns whether the stream is mapped.
static struct ir_value *map_stream(struct versioning *work, const struct loop_model *model,
                                   const struct stream *stream) {
    const struct ir_builder *at = &model->at;
    struct ir_value *zero = ir_constant(work->function, IR_I64, 0);
    struct progression addresses = progression_of(model, stream->first);
    struct ir_value *last = ir_binary(at, IR_ADD, addresses.start,
                                      ir_binary(at, IR_MUL, last_trip(model, stream->block), addresses.step));
    struct ir_value *falls = ir_compare(at, IR_SLT, addresses.step, zero);
    struct ir_value *low =
        ir_binary_constant(at, IR_ADD, ir_select(at, falls, last, addresses.start), (uint64_t)stream->low);
    struct ir_value *high =
        ir_binary_constant(at, IR_ADD, ir_select(at, falls, addresses.start, last), (uint64_t)stream->high);
    struct ir_value *operands[] = {low, high, ir_constant(work->function, IR_I32, stream->is_written)};
    struct ir_value *delta = ir_runtime(at, RUNTIME_MAP_RANGE, operands);
    for (uint32_t i = 0; i < stream->accesses.count; i++)
        work->deltas[stream->accesses.items[i]->id] = delta;

    struct ir_value *stray_bits = ir_binary_constant(
        at, IR_AND, ir_binary(at, IR_OR, addresses.start, addresses.step), stream->alignment - 1);
    struct ir_value *is_regular =
        both(at, ir_compare(at, IR_EQ, stray_bits, zero), fits_signed(at, addresses.step, IR_I32));
    if (stream->first->block && loop_contains(model->loops, model->loop, stream->first->block))
        is_regular = both(at, is_regular, model->conditions[stream->first->id]);
    return both(at, is_regular, ir_compare(at, IR_NE, delta, zero));
}

static bool plan_loop(struct versioning *work, const struct loop *loop) {
    struct loop_model model;
    if (!model_loop(&model, &work->loops, loop))
        return false;
    stream_list streams = {0};
    for (uint32_t i = 0; i < loop->blocks.count; i++)
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i])
            if (is_plain_access(value) && !(value->flags & IR_MAPPED))
                add_access(&model, &streams, value);
    if (!streams.count)
        return false;
    struct ir_value *is_mapped = model.is_counted;
    for (uint32_t i = 0; i < streams.count; i++)
        is_mapped = both(&model.at, is_mapped, map_stream(work, &model, &streams.items[i]));
    work->conditions[loop->header->id] = is_mapped;
    return true;
}

static void map_function(struct module *module, struct ir_function *function, uint32_t *budget) {
    struct versioning work = begin_versioning(function);
    for (uint32_t i = 0; i < work.loops.all.count && !work.loops.is_irreducible; i++) {
        uint32_t size = measure(&work, work.loops.all.items[i]);
        if (size && size <= LARGEST_LOOP && size <= *budget && plan_loop(&work, work.loops.all.items[i])) {
            *budget -= size;
            add_report(module, work.loops.all.items[i]->header->last->location,
                       "the loop skips the cache's lookup when its arrays are on the device in one piece");
        }
    }
    finish_versioning(&work);
}

void version_resident_loops(struct module *module) {
    uint32_t size = 0;
    IR_FOR_FUNCTIONS (function, module)
        size += ir_count_instructions(function);
    bool has_lookups = module->options->maps_ranges && !module->kernel->traits.is_lookup_free;
    uint32_t budget = has_lookups && size <= LARGEST_PROGRAM ? MOST_COPIED : 0;
    // From the root down, since the loops that matter most are inlined in it.
    for (uint32_t i = module->functions.count; i-- > 0 && budget;)
        map_function(module, function_at(module, i), &budget);
}
