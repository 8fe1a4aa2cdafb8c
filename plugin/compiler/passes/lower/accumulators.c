// A chunk's row of partial results has a word for each reduction, and then the words of each object.
//
// Each lane has its own copy of an object, unless shared_accumulators.c has decided otherwise. The copies are
// combined in the order of the lanes: within each warp by a tree, and then one warp after the other. Lanes
// that cannot meet each put their own in the row.
#include "plugin/compiler/passes/lower/accumulators.h"

#include "plugin/compiler/utilities/reduction.h"

enum {
    WORD_BYTES = 8,
    OBJECT_ALIGNMENT = 64,
    // An object of up to so many is moved without a loop, so that it can stay in registers.
    UNROLLED_WORDS = 16,
    // What a box is taken to hold, since only the number of lanes depends on it.
    BOX_BYTES = 32768,
};

bool has_reduction_with(const struct module *module, uint32_t flag) {
    for (uint32_t i = 0; i < module->request->reduction_count; i++)
        if (module->request->reductions[i] & flag)
            return true;
    return false;
}

bool lanes_share_chunks(const struct module *module) {
    return module->options->fills_groups && !module->kernel->traits.is_grouped;
}

static struct ir_value *number(const struct ir_builder *at, uint64_t value) {
    return ir_constant(at->block->function, IR_I64, value);
}

static struct ir_value *word_at(const struct ir_builder *at, struct ir_value *object,
                                struct ir_value *index) {
    return ir_binary(at, IR_OFFSET, object, ir_binary_constant(at, IR_MUL, index, WORD_BYTES));
}

static uint64_t words_of(const struct reduced_object *object) {
    return object->home == OBJECT_IN_PLACE ? 0 : (object->bytes + WORD_BYTES - 1) / WORD_BYTES;
}

static struct ir_block *begin_only_if(struct ir_builder *at, struct ir_value *condition) {
    struct ir_builder taken = branch_off_if(at, condition);
    struct ir_block *after = at->block;
    at->block = taken.block;
    return after;
}

static void end_only_if(struct ir_builder *at, struct ir_block *after) {
    ir_jump(at, after);
    at->block = after;
}

// One object on its way between lanes, or into the row.
struct transfer {
    struct accumulators *work;
    const struct reduced_object *object;
    struct ir_value *own;
    struct ir_value *other; // room for another lane's
    struct ir_value *cell;  // a word that the group shares
    struct ir_value *lane;
    struct ir_value *source; // the level of the tree, or the lane that sends
    struct ir_value *chunk;
    struct ir_value *first_word; // in the row
    uint64_t identity;           // of a shared array, in each word
};

typedef void word_action(const struct transfer *transfer, struct ir_builder *at, struct ir_value *index);

static void for_each_word(const struct transfer *transfer, struct ir_builder *at, word_action *action) {
    uint64_t words = words_of(transfer->object);
    for (uint64_t i = 0; i < words && words <= UNROLLED_WORDS; i++)
        action(transfer, at, number(at, i));
    if (words <= UNROLLED_WORDS)
        return;
    struct counted_loop loop = begin_counted_loop(at, number(at, words));
    action(transfer, at, loop.counter);
    end_counted_loop(at, loop);
}

// The group's lanes take the words in turn, and then wait for each other.
static void share_words(const struct transfer *transfer, struct ir_builder *at, word_action *action) {
    struct ir_value *size = ir_runtime(at, RUNTIME_GROUP_SIZE, NULL);
    struct ir_value *left = ir_binary(
        at, IR_SUB, ir_binary_constant(at, IR_ADD, size, words_of(transfer->object) - 1), transfer->lane);
    struct counted_loop loop = begin_counted_loop(at, ir_binary(at, IR_UDIV, left, size));
    action(transfer, at, ir_binary(at, IR_ADD, ir_binary(at, IR_MUL, loop.counter, size), transfer->lane));
    end_counted_loop(at, loop);
    ir_runtime(at, RUNTIME_BARRIER, NULL);
}

static struct ir_value *own_word(const struct transfer *transfer, const struct ir_builder *at,
                                 struct ir_value *index) {
    return ir_load(at, IR_I64, word_at(at, transfer->own, index), WORD_BYTES);
}

static void clear_word(const struct transfer *transfer, struct ir_builder *at, struct ir_value *index) {
    ir_store(at, word_at(at, transfer->own, index), number(at, transfer->identity), WORD_BYTES);
}

static void put_word(const struct transfer *transfer, struct ir_builder *at, struct ir_value *index) {
    struct ir_value *operands[] = {transfer->chunk, ir_binary(at, IR_ADD, transfer->first_word, index),
                                   own_word(transfer, at, index)};
    ir_runtime(at, RUNTIME_PUT_WORD, operands);
}

static void swap_word(const struct transfer *transfer, struct ir_builder *at, struct ir_value *index) {
    struct ir_value *operands[] = {own_word(transfer, at, index), transfer->source,
                                   ir_constant(at->block->function, IR_I32, 64)};
    struct ir_value *word = ir_runtime(at, RUNTIME_SWAP, operands);
    ir_store(at, word_at(at, transfer->other, index), word, WORD_BYTES);
}

static void send_word(const struct transfer *transfer, struct ir_builder *at, struct ir_value *index) {
    struct ir_block *after = begin_only_if(at, ir_compare(at, IR_EQ, transfer->lane, transfer->source));
    ir_store(at, transfer->cell, own_word(transfer, at, index), WORD_BYTES)->flags = IR_VOLATILE;
    end_only_if(at, after);
    ir_runtime(at, RUNTIME_BARRIER, NULL);
    struct ir_value *word = ir_load(at, IR_I64, transfer->cell, WORD_BYTES);
    word->flags = IR_VOLATILE;
    ir_store(at, word_at(at, transfer->other, index), word, WORD_BYTES);
    ir_runtime(at, RUNTIME_BARRIER, NULL);
}

static void call_step(struct accumulators *work, const struct ir_builder *at, struct ir_function *step,
                      struct ir_value *into, struct ir_value *from) {
    struct ir_value *call = ir_invoke(at, step, 2, (struct ir_value *[]){into, from});
    LIST_PUSH(work->module->arena, work->calls, call);
}

static void merge_if(const struct transfer *transfer, struct ir_builder *at, struct ir_value *lane_bits) {
    struct ir_block *after = begin_only_if(at, ir_compare(at, IR_EQ, lane_bits, number(at, 0)));
    call_step(transfer->work, at, transfer->object->merge, transfer->own, transfer->other);
    end_only_if(at, after);
}

// Leaves the group's result with its first lane. The barriers also show what a box holds to the lane that
// takes it over.
static void merge_lanes(struct transfer *transfer, struct ir_builder *at) {
    struct ir_function *kernel = at->block->function;
    transfer->other = ir_add_slot(kernel, transfer->own->size, OBJECT_ALIGNMENT);
    transfer->cell = ir_add_slot(kernel, WORD_BYTES, WORD_BYTES);
    transfer->cell->flags = IR_GROUP_SLOT;
    struct ir_value *warp_bits = ir_runtime(at, RUNTIME_WARP_BITS, NULL);
    struct counted_loop levels = begin_counted_loop(at, warp_bits);
    ir_runtime(at, RUNTIME_BARRIER, NULL);
    transfer->source = levels.counter;
    for_each_word(transfer, at, swap_word);
    struct ir_value *span = ir_binary(at, IR_SHL, number(at, 2), levels.counter);
    merge_if(transfer, at, ir_binary(at, IR_AND, transfer->lane, ir_binary_constant(at, IR_SUB, span, 1)));
    end_counted_loop(at, levels);

    struct ir_value *warps = ir_binary(at, IR_LSHR, ir_runtime(at, RUNTIME_GROUP_SIZE, NULL), warp_bits);
    struct counted_loop others = begin_counted_loop(at, ir_binary_constant(at, IR_SUB, warps, 1));
    transfer->source = ir_binary(at, IR_SHL, ir_binary_constant(at, IR_ADD, others.counter, 1), warp_bits);
    for_each_word(transfer, at, send_word);
    merge_if(transfer, at, transfer->lane);
    end_counted_loop(at, others);
}

// Where a lane is alone, it may not even ask for its number.
static struct transfer begin_transfer(struct accumulators *work, const struct ir_builder *at,
                                      uint32_t reduction) {
    const struct module *module = work->module;
    bool has_group = module->options->fills_groups || module->kernel->traits.is_grouped;
    return (struct transfer){.work = work,
                             .object = &module->objects[reduction],
                             .own = work->addresses[reduction],
                             .lane = has_group ? ir_runtime(at, RUNTIME_GROUP_LANE, NULL) : number(at, 0)};
}

static void start_object(struct accumulators *work, struct ir_builder *at, uint32_t reduction) {
    struct module *module = work->module;
    const struct reduced_object *object = &module->objects[reduction];
    struct kernel_traits *traits = &module->kernel->traits;
    uint32_t word = module->request->reductions[reduction];
    traits->object_words += (uint32_t)words_of(object);
    if (object->home == OBJECT_IN_PLACE) {
        traits->objects_in_place |= 1U << reduction;
        work->addresses[reduction] =
            ir_reinterpret(at, object_argument(module, at, reduction, OBJECT_VARIABLE), IR_PTR);
        return;
    }
    work->addresses[reduction] =
        ir_add_slot(at->block->function, words_of(object) * WORD_BYTES, OBJECT_ALIGNMENT);
    struct transfer transfer = begin_transfer(work, at, reduction);
    if (object->home == OBJECT_OF_GROUP) {
        transfer.own->flags = IR_GROUP_SLOT;
        transfer.identity = OFFLOAD_CLAUSE_OPERATOR(word) == OFFLOAD_AND ? UINT64_MAX : 0;
        share_words(&transfer, at, clear_word);
        return;
    }
    traits->lane_object_bytes += word & OFFLOAD_IS_BOXED ? BOX_BYTES : (uint32_t)object->bytes;
    // A work-group's first lane does all that changes an object.
    struct ir_block *after = begin_only_if(
        at, ir_compare(at, IR_EQ, traits->is_grouped ? transfer.lane : number(at, 0), number(at, 0)));
    call_step(work, at, object->start, transfer.own, ir_constant(at->block->function, IR_PTR, 0));
    end_only_if(at, after);
}

void start_accumulators(struct accumulators *work, struct ir_builder *at) {
    const struct compile_request *request = work->module->request;
    for (uint32_t i = 0; i < request->reduction_count; i++) {
        if (request->reductions[i] & OFFLOAD_IS_OBJECT) {
            start_object(work, at, i);
            continue;
        }
        struct reduction reduction = describe_reduction(request->reductions[i]);
        work->addresses[i] = ir_add_slot(at->block->function, ir_type_size(reduction.type), 8);
        ir_store(at, work->addresses[i], reduction_identity(at->block->function, reduction), 8);
    }
}

static void put_object(struct transfer *transfer, struct ir_builder *at) {
    const struct module *module = transfer->work->module;
    struct kernel_traits *traits = &module->kernel->traits;
    if (transfer->object->home == OBJECT_OF_GROUP) {
        ir_runtime(at, RUNTIME_BARRIER, NULL);
        share_words(transfer, at, put_word);
        return;
    }
    if (lanes_share_chunks(module) && module->options->suspends) {
        traits->puts_objects_of_each_lane = true;
        transfer->first_word =
            ir_binary(at, IR_ADD, transfer->first_word,
                      ir_binary_constant(at, IR_MUL, transfer->lane, traits->object_words));
        for_each_word(transfer, at, put_word);
        return;
    }
    if (lanes_share_chunks(module))
        merge_lanes(transfer, at);
    struct ir_block *after = begin_only_if(at, ir_compare(at, IR_EQ, transfer->lane, number(at, 0)));
    for_each_word(transfer, at, put_word);
    end_only_if(at, after);
}

static void put_scalar(const struct accumulators *work, const struct ir_builder *at, struct ir_value *chunk,
                       uint32_t reduction) {
    uint32_t word = work->module->request->reductions[reduction];
    struct ir_value *total = ir_load(at, describe_reduction(word).type, work->addresses[reduction], 8);
    if (work->module->options->vector_lanes > 1)
        total = ir_runtime(at, RUNTIME_REDUCE_LANES,
                           (struct ir_value *[]){total, ir_constant(at->block->function, IR_I32, word)});
    ir_runtime(at, RUNTIME_PUT_PARTIAL,
               (struct ir_value *[]){chunk, ir_constant(at->block->function, IR_I32, reduction), total});
}

void put_partials(struct accumulators *work, struct ir_builder *at, struct ir_value *chunk) {
    const struct compile_request *request = work->module->request;
    uint64_t first_word = request->reduction_count;
    for (uint32_t i = 0; i < request->reduction_count; i++) {
        if (!(request->reductions[i] & OFFLOAD_IS_OBJECT)) {
            put_scalar(work, at, chunk, i);
        } else if (work->module->objects[i].home != OBJECT_IN_PLACE) {
            struct transfer transfer = begin_transfer(work, at, i);
            transfer.chunk = chunk;
            transfer.first_word = number(at, first_word);
            put_object(&transfer, at);
            first_word += words_of(transfer.object);
        }
    }
}
