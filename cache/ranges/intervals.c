// Operands have at most 64 bits, so nothing overflows before interval_of wraps it.

#include "cache/ranges/intervals.h"
#include "libofl/base/sizes.h"

static wide least(wide a, wide b) {
    return a < b ? a : b;
}

static wide most(wide a, wide b) {
    return a > b ? a : b;
}

static uint64_t magnitude(wide value) {
    return (uint64_t)(value < 0 ? -value : value);
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static wide power_of_two(uint32_t exponent) {
    return (wide)1 << exponent;
}

static bool is_single(struct interval interval) {
    return interval.low == interval.high;
}

static struct interval all_values(uint32_t bits) {
    return (struct interval){-power_of_two(bits - 1), power_of_two(bits - 1) - 1, 1};
}

struct interval interval_of(uint32_t bits, wide low, wide high, uint64_t stride) {
    uint32_t unused = 64 - bits;
    // Wide shifts are slow, and most intervals do not wrap.
    if (low >= INT64_MIN >> unused && high <= INT64_MAX >> unused)
        return (struct interval){low, high, low == high ? 0 : stride};
    struct interval all = all_values(bits);
    wide wrapped = ((low - all.low) & (power_of_two(bits) - 1)) + all.low;
    if (high > low + (all.high - wrapped))
        return all;
    return (struct interval){wrapped, wrapped + (high - low), low == high ? 0 : stride};
}

static struct interval single(uint32_t bits, wide value) {
    return interval_of(bits, value, value, 0);
}

static struct interval hull(struct interval one, struct interval other) {
    uint64_t stride =
        common_divisor(common_divisor(one.stride, other.stride), magnitude(one.low - other.low));
    return (struct interval){least(one.low, other.low), most(one.high, other.high), stride};
}

uint64_t interval_steps(struct interval interval) {
    return interval.stride ? (uint64_t)(interval.high - interval.low) / interval.stride : 0;
}

// This and the next give numbers that may not fit the signed type.
static struct interval as_unsigned(uint32_t bits, struct interval a) {
    if (a.high < 0)
        return (struct interval){a.low + power_of_two(bits), a.high + power_of_two(bits), a.stride};
    return a.low < 0 ? (struct interval){0, power_of_two(bits) - 1, 1} : a;
}

static struct interval negated(struct interval a) {
    return (struct interval){-a.high, -a.low, a.stride};
}

static struct interval add(uint32_t bits, struct interval a, struct interval b) {
    return interval_of(bits, a.low + b.low, a.high + b.high, common_divisor(a.stride, b.stride));
}

static struct interval multiply(uint32_t bits, struct interval a, struct interval b) {
    wide low = least(least(a.low * b.low, a.low * b.high), least(a.high * b.low, a.high * b.high));
    wide high = most(most(a.low * b.low, a.low * b.high), most(a.high * b.low, a.high * b.high));
    uint64_t stride = is_single(b)   ? a.stride * magnitude(b.low)
                      : is_single(a) ? b.stride * magnitude(a.low)
                                     : 1;
    return interval_of(bits, low, high, stride);
}

static struct interval divide(uint32_t bits, struct interval a, struct interval b, bool gives_remainder) {
    if (b.low <= 0)
        return all_values(bits);
    wide low = least(a.low / b.low, a.low / b.high);
    wide high = most(a.high / b.low, a.high / b.high);
    if (!gives_remainder)
        return interval_of(bits, low, high, 1);
    if (low == high && is_single(b))
        return interval_of(bits, a.low - low * b.low, a.high - low * b.low, a.stride);
    return interval_of(bits, a.low < 0 ? 1 - b.high : 0, a.high > 0 ? b.high - 1 : 0, 1);
}

static struct interval shift(uint32_t bits, enum ir_opcode opcode, struct interval a, struct interval b) {
    if (!is_single(b))
        return all_values(bits);
    uint32_t count = (uint32_t)b.low % (bits == 64 ? 64 : 32);
    if (opcode == IR_SHL)
        return multiply(bits, a, (struct interval){power_of_two(count), power_of_two(count), 0});
    if (opcode == IR_LSHR)
        a = as_unsigned(bits, a);
    return interval_of(bits, a.low >> count, a.high >> count, 1);
}

static struct interval combine_bits(uint32_t bits, enum ir_opcode opcode, struct interval a,
                                    struct interval b) {
    if (is_single(a) && is_single(b))
        return single(bits, opcode == IR_AND  ? a.low & b.low
                            : opcode == IR_OR ? a.low | b.low
                                              : a.low ^ b.low);
    if (opcode == IR_AND && (a.low >= 0 || b.low >= 0))
        return interval_of(bits, 0, least(as_unsigned(bits, a).high, as_unsigned(bits, b).high), 1);
    if (a.low < 0 || b.low < 0)
        return all_values(bits);
    return interval_of(bits, 0, 2 * (wide)power_of_two_below((uint64_t)most(a.high, b.high)) - 1, 1);
}

static bool is_rising(enum ir_predicate predicate) {
    return predicate == IR_SLT || predicate == IR_SLE || predicate == IR_ULT || predicate == IR_ULE;
}

static bool admits_equal(enum ir_predicate predicate) {
    return predicate == IR_EQ || predicate == IR_SLE || predicate == IR_SGE || predicate == IR_ULE ||
           predicate == IR_UGE;
}

// Which orders of two values a comparison admits.
struct orders {
    bool less;
    bool equal;
    bool greater;
};

static struct orders orders_of(enum ir_predicate predicate, bool holds) {
    bool less = predicate == IR_NE || is_rising(predicate);
    bool greater = predicate != IR_EQ && !is_rising(predicate);
    return (struct orders){less == holds, admits_equal(predicate) == holds, greater == holds};
}

static struct interval compare(uint32_t bits, enum ir_predicate predicate, struct interval a,
                               struct interval b) {
    if (predicate >= IR_ULT) {
        a = as_unsigned(bits, a);
        b = as_unsigned(bits, b);
    }
    struct orders admits = orders_of(predicate, true);
    bool can_give[2] = {false, false};
    can_give[admits.less] |= a.low < b.high;
    can_give[admits.greater] |= a.high > b.low;
    can_give[admits.equal] |= a.low <= b.high && b.low <= a.high;
    return interval_of(1, -(wide)can_give[true], (wide)can_give[false] - 1, 1);
}

struct interval interval_where(struct interval a, const struct kernel_term *comparison, bool holds,
                               uint32_t side, const struct interval *values) {
    struct interval b = values[comparison->operands[!side]];
    struct orders admits = orders_of(comparison->predicate, holds);
    bool can_be_less = side ? admits.greater : admits.less;
    bool can_be_greater = side ? admits.less : admits.greater;
    bool is_unsigned = comparison->predicate >= IR_ULT;
    if (is_single(a) || (is_unsigned && (b.low < 0 || (can_be_greater && a.low < 0))))
        return a;
    wide low = can_be_less ? (is_unsigned ? most(a.low, 0) : a.low) : most(a.low, b.low + !admits.equal);
    wide high = can_be_greater ? a.high : least(a.high, b.high - !admits.equal);
    low += !admits.equal && is_single(b) && low == b.low;
    high -= !admits.equal && is_single(b) && high == b.low;
    low += (a.high - low) % a.stride;
    high -= (high - a.low) % a.stride;
    return low <= high ? (struct interval){low, high, low == high ? 0 : a.stride} : a;
}

// A minimum or maximum compares what it selects.
static struct interval select_arm(const struct kernel_term *select, bool holds,
                                  const struct kernel_term *terms, const struct interval *values) {
    const struct kernel_term *condition = &terms[select->operands[0]];
    uint32_t arm = select->operands[holds ? 1 : 2];
    for (uint32_t side = 0; side < 2 && condition->operation == IR_COMPARE; side++)
        if (condition->operands[side] == arm)
            return interval_where(values[arm], condition, holds, side, values);
    return values[arm];
}

// Widens `start` to the values of a counter that rises. Returns false if that may pass `ceiling`.
static bool count_up(const struct kernel_term *term, struct interval *start, wide step, struct interval bound,
                     wide ceiling) {
    wide lead = term->flags & KERNEL_TESTS_NEXT ? step : 0;
    bool meets_bound = bound.low >= start->high + lead && (bound.low - start->low) % step == 0 &&
                       start->stride % step == 0 && bound.stride % step == 0;
    start->stride = common_divisor(start->stride, (uint64_t)step);
    wide last_to_pass = bound.high - !admits_equal(term->predicate);
    last_to_pass -= most(last_to_pass - start->low, 0) % start->stride;
    if ((term->predicate == IR_NE && !meets_bound) || most(last_to_pass + step, start->high + lead) > ceiling)
        return false;
    if (term->flags & KERNEL_HAS_PASSED)
        start->high = most(last_to_pass - lead, start->low);
    else if (last_to_pass >= start->low)
        start->high = most(last_to_pass - lead + step, start->high);
    return true;
}

static struct interval count(const struct kernel_term *term, struct interval start, struct interval step,
                             struct interval bound) {
    struct interval all = all_values(term->bits);
    bool is_unsigned = term->flags & KERNEL_IS_UNSIGNED;
    bool falls = step.low < 0;
    if (!is_single(step) || !step.low || (is_unsigned && (start.low < 0 || bound.low < 0)) ||
        (term->predicate != IR_NE && is_rising(term->predicate) == falls))
        return all;
    struct interval values = falls ? negated(start) : start;
    wide ceiling = !falls ? all.high : is_unsigned ? 0 : -all.low;
    if (!count_up(term, &values, magnitude(step.low), falls ? negated(bound) : bound, ceiling))
        return all;
    values = falls ? negated(values) : values;
    return interval_of(term->bits, values.low, values.high, values.stride);
}

// A counter that can have any value may have wrapped around.
static struct interval count_trips(uint32_t bits, struct interval start, struct interval step,
                                   struct interval counter) {
    if (!is_single(step) || !step.low || counter.high - counter.low == power_of_two(bits) - 1)
        return all_values(64);
    struct interval gone = {counter.low - start.high, counter.high - start.low, 1};
    if (step.low < 0)
        gone = negated(gone);
    uint64_t pace = magnitude(step.low);
    return interval_of(64, most(gone.low, 0) / pace, most(gone.high, 0) / pace, 1);
}

static struct interval grow(const struct kernel_term *term, struct interval start, wide factor,
                            struct interval bound) {
    struct interval all = all_values(term->bits);
    if (start.low < 1 || bound.low < 0 || factor < 2 || !is_rising(term->predicate))
        return all;
    wide last_to_pass = bound.high - !admits_equal(term->predicate);
    if (is_single(start)) {
        wide value = start.low;
        while (value * factor <= last_to_pass)
            value *= factor;
        last_to_pass = value;
    }
    wide high = most(last_to_pass, start.high);
    if (high * factor > all.high)
        return all;
    bool is_tested_first = term->flags & (KERNEL_TESTS_NEXT | KERNEL_HAS_PASSED);
    return interval_of(term->bits, start.low, is_tested_first ? high : high * factor, 1);
}

static struct interval shrink(const struct kernel_term *term, struct interval start) {
    if (term->flags & KERNEL_IS_UNSIGNED && start.low < 0)
        return all_values(term->bits);
    return interval_of(term->bits, least(start.low, 0), most(start.high, 0), 1);
}

struct interval interval_of_term(const struct kernel_term *term, const struct kernel_term *terms,
                                 const struct interval *values) {
    uint32_t bits = term->bits;
    uint32_t operand_bits = terms[term->operands[0]].bits;
    struct interval a = values[term->operands[0]];
    struct interval b = values[term->operands[1]];
    struct interval c = values[term->operands[2]];
    switch (term->operation) {
    case IR_ADD:
    case IR_OFFSET:
        return add(bits, a, b);
    case IR_SUB:
        return add(bits, a, negated(b));
    case IR_MUL:
        return multiply(bits, a, b);
    case IR_SDIV:
    case IR_SREM:
        return divide(bits, a, b, term->operation == IR_SREM);
    case IR_UDIV:
    case IR_UREM:
        return divide(bits, as_unsigned(bits, a), as_unsigned(bits, b), term->operation == IR_UREM);
    case IR_AND:
    case IR_OR:
    case IR_XOR:
        return combine_bits(bits, term->operation, a, b);
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR:
        return shift(bits, term->operation, a, b);
    case IR_COMPARE:
        return compare(operand_bits, term->predicate, a, b);
    case IR_SELECT:
        if (is_single(a))
            return a.low ? b : c;
        return hull(select_arm(term, true, terms, values), select_arm(term, false, terms, values));
    case IR_ZEXT:
        return as_unsigned(operand_bits, a);
    case IR_SEXT:
    case IR_TRUNC:
        return interval_of(bits, a.low, a.high, a.stride);
    case KERNEL_COUNTER:
        return count(term, a, b, c);
    case KERNEL_TRIP:
        return count_trips(operand_bits, a, b, c);
    case KERNEL_GROWING:
        return grow(term, a, b.low, c);
    case KERNEL_SHRINKING:
        return shrink(term, a);
    default:
        return all_values(bits);
    }
}

// Whether `a` fits exactly between neighbouring values of `b`, as a digit does below the next.
static bool is_digit_below(struct interval a, struct interval b) {
    return is_single(a) || a.high - a.low + a.stride == b.stride;
}

bool fills_interval(const struct kernel_term *term, const struct interval *values, struct interval result) {
    struct interval a = values[term->operands[0]];
    struct interval b = values[term->operands[1]];
    if (result.high - result.low == power_of_two(term->bits) - 1)
        return false;
    switch (term->operation) {
    case IR_ADD:
    case IR_OFFSET:
    case IR_SUB:
        return is_digit_below(a, b) || is_digit_below(b, a);
    case IR_MUL:
        return is_single(a) || is_single(b);
    case IR_SHL:
    case IR_SEXT:
    case IR_TRUNC:
        return is_single(b);
    case IR_ZEXT:
        return a.low >= 0;
    default:
        return false;
    }
}

uint64_t gap_of_term(const struct kernel_term *term, const struct interval *values, const uint64_t *gaps,
                     struct interval result) {
    struct interval a = values[term->operands[0]];
    struct interval b = values[term->operands[1]];
    wide width = result.high - result.low;
    if (width == power_of_two(term->bits) - 1)
        return width;
    if (term->operation == IR_ADD || term->operation == IR_OFFSET || term->operation == IR_SUB)
        return least(gaps[term->operands[0]] + (b.high - b.low), gaps[term->operands[1]] + (a.high - a.low));
    // The other operations that can fill an interval only stretch one operand.
    uint32_t varied = term->operands[is_single(a)];
    wide before = values[varied].high - values[varied].low;
    return before && fills_interval(term, values, result) ? gaps[varied] * (width / before) : width;
}
