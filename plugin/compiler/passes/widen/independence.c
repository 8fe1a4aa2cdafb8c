// Tests, before a plain loop starts, whether its iterations touch each other's memory.
//
// Each store must move on by a constant with each iteration. Every access that might alias it must either
// keep to the same record as the store, or lie in a range of addresses apart from the store's. The ranges
// come from interval arithmetic that the kernel does in 64 bits, and are trusted only if no step of it may
// have wrapped.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/widen/body.h"

#include <stdlib.h>

enum { DEEPEST = 24, MOST_TESTS = 32 };

// Both ends are included. They are null if there is no telling.
struct range {
    struct ir_value *low;
    struct ir_value *high;
};

struct testing {
    const struct candidate *candidate;
    struct ir_builder at;
    struct ir_value *last_trip; // counted from 0
    struct ir_value *holds;
    struct range *ranges; // by value id
    uint32_t test_count;
};

static struct range range_of(struct testing *work, struct ir_value *value, int depth);

static struct ir_value *number(const struct testing *work, int64_t value) {
    return ir_constant(work->at.block->function, IR_I64, (uint64_t)value);
}

static struct ir_value *is_less(const struct testing *work, struct ir_value *left, struct ir_value *right) {
    return ir_compare(&work->at, IR_SLT, left, right);
}

static void assume(struct testing *work, struct ir_value *condition) {
    work->holds = ir_binary(&work->at, IR_AND, work->holds, condition);
}

static void assume_within(struct testing *work, struct range range, int64_t above, int64_t below) {
    assume(work, is_less(work, number(work, above), range.low));
    assume(work, is_less(work, range.high, number(work, below)));
}

static struct range hull(const struct testing *work, struct range one, struct range other) {
    if (!one.low || !other.low)
        return (struct range){0};
    return (struct range){ir_select(&work->at, is_less(work, one.low, other.low), one.low, other.low),
                          ir_select(&work->at, is_less(work, one.high, other.high), other.high, one.high)};
}

static struct range point(struct ir_value *value) {
    return (struct range){value, value};
}

static struct range multiply(struct testing *work, struct range left, struct range right) {
    assume_within(work, left, INT32_MIN, INT32_MAX);
    assume_within(work, right, INT32_MIN, INT32_MAX);
    struct ir_value *products[4];
    for (int i = 0; i < 4; i++)
        products[i] =
            ir_binary(&work->at, IR_MUL, i / 2 ? left.low : left.high, i % 2 ? right.low : right.high);
    return hull(work, hull(work, point(products[0]), point(products[1])),
                hull(work, point(products[2]), point(products[3])));
}

static struct range range_of_binary(struct testing *work, const struct ir_value *value, int depth) {
    const struct ir_builder *at = &work->at;
    struct range left = range_of(work, value->operands[0], depth);
    struct range right = range_of(work, value->operands[1], depth);
    if (!left.low || !right.low)
        return (struct range){0};
    if (value->opcode == IR_MUL)
        return multiply(work, left, right);
    if (value->opcode == IR_SUB)
        return (struct range){ir_binary(at, IR_SUB, left.low, right.high),
                              ir_binary(at, IR_SUB, left.high, right.low)};
    return (struct range){ir_binary(at, IR_ADD, left.low, right.low),
                          ir_binary(at, IR_ADD, left.high, right.high)};
}

// The counter of a loop inside the candidate. Unless that tests the next value, the counter reaches its
// limit.
static struct range range_of_inner_counter(struct testing *work, const struct ir_value *phi, int depth) {
    const struct loops *loops = &work->candidate->loops;
    const struct loop *loop = loops->innermost[phi->block->id];
    struct counting counting;
    if (!find_counting(loops, loop, &counting) || counting.counter.phi != phi ||
        counting.predicate == IR_NE || counting.counter.step != 1 ||
        (counting.bias != 0 && counting.bias != 1))
        return (struct range){0};
    struct range first = range_of(work, ir_incoming(phi, loop->preheader), depth);
    struct range limit = range_of(work, counting.limit, depth);
    if (!first.low || !limit.low)
        return (struct range){0};
    if (counting.predicate == IR_ULT || counting.predicate == IR_ULE)
        assume_within(work, hull(work, first, limit), -1, INT32_MAX);
    bool is_strict = counting.predicate == IR_SLT || counting.predicate == IR_ULT;
    struct ir_value *last = ir_binary_constant(&work->at, IR_ADD, limit.high, !is_strict - counting.bias);
    return (struct range){first.low, hull(work, first, point(last)).high};
}

static struct range range_of_phi(struct testing *work, struct ir_value *phi, int depth) {
    const struct loop *loop = work->candidate->loop;
    struct induction induction = induction_of(loop, phi);
    if (!induction.step)
        return phi->block == loop->header ? (struct range){0} : range_of_inner_counter(work, phi, depth);
    struct range first = range_of(work, ir_incoming(phi, loop->preheader), depth);
    if (!first.low)
        return first;
    struct ir_value *last =
        advance(&work->at, (struct induction){first.low, induction.step}, work->last_trip);
    return induction.step > 0 ? (struct range){first.low, last} : (struct range){last, first.low};
}

static struct range range_of_extension(struct testing *work, const struct ir_value *value, int depth) {
    uint32_t bits = ir_type_bits(value->operands[0]->type);
    if (bits < 32 && value->opcode == IR_ZEXT)
        return (struct range){number(work, 0), number(work, (1 << bits) - 1)};
    struct range range = range_of(work, value->operands[0], depth);
    if (range.low && value->opcode == IR_ZEXT)
        assume_within(work, range, -1, INT32_MAX);
    return range;
}

static struct range compute_range(struct testing *work, struct ir_value *value, int depth) {
    switch (value->opcode) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_OFFSET:
        return range_of_binary(work, value, depth);
    case IR_SELECT:
        return hull(work, range_of(work, value->operands[1], depth),
                    range_of(work, value->operands[2], depth));
    case IR_SEXT:
    case IR_ZEXT:
        return range_of_extension(work, value, depth);
    case IR_TRUNC:
        return range_of(work, value->operands[0], depth);
    case IR_PHI:
        return range_of_phi(work, value, depth);
    default:
        return (struct range){0};
    }
}

// Of the value, taken as signed.
static struct range range_of(struct testing *work, struct ir_value *value, int depth) {
    uint32_t bits = ir_type_bits(value->type);
    if (depth > DEEPEST || (bits != 32 && bits != 64))
        return (struct range){0};
    struct range *range = &work->ranges[value->id];
    if (range->low)
        return *range;
    if (is_invariant(work->candidate, value)) {
        *range = point(bits == 64 ? ir_reinterpret(&work->at, value, IR_I64)
                                  : ir_unary(&work->at, IR_SEXT, IR_I64, value));
    } else {
        *range = compute_range(work, value, depth + 1);
    }
    if (range->low && (bits == 64 || !is_invariant(work->candidate, value)))
        assume_within(work, *range, bits == 64 ? -(INT64_C(1) << 60) : INT32_MIN,
                      bits == 64 ? INT64_C(1) << 60 : INT32_MAX);
    return *range;
}

// How far the value moves with each iteration, given that it does not wrap. Returns false unless by a
// constant.
static bool find_stride(const struct candidate *candidate, struct ir_value *value, int depth,
                        int64_t *stride) {
    *stride = induction_of(candidate->loop, value).step;
    if (*stride || is_invariant(candidate, value))
        return true;
    int64_t right = 0;
    if (depth > DEEPEST || value->opcode == IR_PHI || !value->operand_count ||
        !find_stride(candidate, value->operands[0], depth + 1, stride))
        return false;
    switch (value->opcode) {
    case IR_ADD:
    case IR_SUB:
    case IR_OFFSET:
        return find_stride(candidate, value->operands[1], depth + 1, &right) &&
               !__builtin_add_overflow(*stride, value->opcode == IR_SUB ? -right : right, stride);
    case IR_MUL:
        return value->operands[1]->opcode == IR_CONSTANT &&
               !__builtin_mul_overflow(*stride, ir_signed_value(value->operands[1]), stride) &&
               *stride > INT32_MIN;
    default:
        return (value->opcode == IR_SEXT || value->opcode == IR_ZEXT) && value->operands[0]->type == IR_I32;
    }
}

static int64_t size_of(const struct ir_value *access) {
    return ir_type_size(accessed_type(access));
}

static bool keep_apart(struct testing *work, const struct ir_value *store, int64_t stride,
                       const struct ir_value *other) {
    struct address one = split_address(store->operands[0]);
    struct address two = split_address(other->operands[0]);
    if (differ_by_constant(&one, &two)) {
        int64_t distance = (int64_t)((uint64_t)two.constant - (uint64_t)one.constant);
        return distance >= size_of(store) - llabs(stride) && distance <= llabs(stride) - size_of(other);
    }
    if (!may_conflict(store, other))
        return true;
    struct range stored = range_of(work, store->operands[0], 0);
    struct range touched = range_of(work, other->operands[0], 0);
    if (!touched.low || ++work->test_count > MOST_TESTS)
        return false;
    const struct ir_builder *at = &work->at;
    assume(work,
           ir_binary(
               at, IR_OR,
               is_less(work, ir_binary_constant(at, IR_ADD, stored.high, size_of(store) - 1), touched.low),
               is_less(work, ir_binary_constant(at, IR_ADD, touched.high, size_of(other) - 1), stored.low)));
    return true;
}

static bool list_accesses(const struct loop *loop, ir_value_list *accesses) {
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            if (is_plain_access(value))
                LIST_PUSH(loop->header->function->arena, *accesses, value);
            else if (ir_has_effect(value) && !ir_is_terminator(value))
                return false;
        }
    }
    return true;
}

struct ir_value *test_independence(const struct candidate *candidate) {
    const struct loop *loop = candidate->loop;
    struct ir_function *function = loop->header->function;
    ir_value_list accesses = {0};
    if (!list_accesses(loop, &accesses))
        return NULL;
    struct testing work = {candidate, ir_before(loop->preheader->last),
                           .holds = ir_constant(function, IR_I1, true),
                           .ranges = ARENA_NEW(function->arena, struct range, function->value_count)};
    struct ir_value *first = ir_incoming(candidate->counting.counter.phi, loop->preheader);
    struct ir_value *trips = trips_left(&work.at, &candidate->counting, first);
    assume_within(&work, point(trips), 0, INT32_MAX);
    work.last_trip = ir_binary_constant(&work.at, IR_SUB, trips, 1);
    for (uint32_t i = 0; i < accesses.count; i++) {
        struct ir_value *store = accesses.items[i];
        int64_t stride = 0;
        if (store->opcode != IR_STORE)
            continue;
        if (!find_stride(candidate, store->operands[0], 0, &stride) ||
            !range_of(&work, store->operands[0], 0).low)
            return NULL;
        for (uint32_t k = 0; k < accesses.count; k++)
            if (!keep_apart(&work, store, stride, accesses.items[k]))
                return NULL;
    }
    return work.holds;
}
