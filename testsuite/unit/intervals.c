// An interval holds every value that its operation can give, and only those if it is said to be filled. Eight
// bits make it possible to try them all.
#include "cache/ranges/intervals.h"

#include "seeded.h"
#include "tap.h"

enum { BITS = 8, TRIALS = 3000, LONGEST_LOOP = 300 };

// NOLINTBEGIN(bugprone-macro-parentheses): `value` is a name being declared
#define FOR_VALUES(value, interval)                                 \
    for (int value = (int)(interval).low; value <= (interval).high; \
         value += (interval).stride ? (int)(interval).stride : 1)
// NOLINTEND(bugprone-macro-parentheses)

static uint64_t state;
static const struct kernel_term operand_terms[3] = {{.bits = BITS}, {.bits = BITS}, {.bits = BITS}};

static struct interval random_interval(void) {
    int low =
        (int)random_below(&state, 2) ? (int)random_below(&state, 256) : (int)random_below(&state, 12) - 4;
    int stride = 1 + (int)random_below(&state, 4);
    int steps = random_below(&state, 2) ? (int)random_below(&state, 12) : 0;
    return interval_of(BITS, low, low + steps * stride, stride);
}

static bool has(struct interval interval, int value) {
    return interval.low <= value && value <= interval.high &&
           (interval.stride ? (value - interval.low) % interval.stride == 0 : interval.low == interval.high);
}

static bool holds(enum ir_predicate predicate, int a, int b) {
    if (predicate >= IR_ULT) {
        a = (uint8_t)a;
        b = (uint8_t)b;
    }
    const bool results[] = {a == b, a != b, (a < b), (a <= b), (a > b), (a >= b)};
    return results[predicate >= IR_ULT ? predicate - IR_ULT + IR_SLT : predicate];
}

// A division by zero gives nothing, for which 0 stands.
static int compute(const struct kernel_term *term, int a, int b) {
    uint32_t unsigned_a = (uint8_t)a;
    uint32_t unsigned_b = (uint8_t)b;
    const uint32_t results[] = {
        [IR_ADD] = a + b,
        [IR_SUB] = a - b,
        [IR_MUL] = a * b,
        [IR_SDIV] = b ? a / b : 0,
        [IR_UDIV] = b ? unsigned_a / unsigned_b : 0,
        [IR_SREM] = b ? a % b : 0,
        [IR_UREM] = b ? unsigned_a % unsigned_b : 0,
        [IR_AND] = a & b,
        [IR_OR] = a | b,
        [IR_XOR] = a ^ b,
        [IR_SHL] = unsigned_a << (b & 31),
        [IR_LSHR] = unsigned_a >> (b & 31),
        [IR_ASHR] = a >> (b & 31),
        [IR_COMPARE] = -holds(term->predicate, a, b),
        [IR_ZEXT] = unsigned_a,
        [IR_SEXT] = a,
        [IR_TRUNC] = a,
    };
    uint32_t unused = 32 - term->bits;
    return (int32_t)(results[term->operation] << unused) >> unused;
}

static bool gives_all(const struct kernel_term *term, const struct interval *operands,
                      struct interval result) {
    bool is_given[512] = {false};
    FOR_VALUES (a, operands[0])
        FOR_VALUES (b, operands[1])
            is_given[256 + compute(term, a, b)] = true;
    FOR_VALUES (value, result)
        if (!is_given[256 + value])
            return false;
    return true;
}

static bool is_sound(enum ir_opcode opcode, uint8_t bits) {
    for (int trial = 0; trial < TRIALS; trial++) {
        struct kernel_term term = {opcode, bits, random_below(&state, IR_FEQ), .operands = {0, 1}};
        struct interval operands[] = {random_interval(), random_interval()};
        struct interval result = interval_of_term(&term, operand_terms, operands);
        if (fills_interval(&term, operands, result) && !gives_all(&term, operands, result))
            return false;
        FOR_VALUES (a, operands[0])
            FOR_VALUES (b, operands[1])
                if (!has(result, compute(&term, a, b)))
                    return false;
    }
    return true;
}

static int gap_among(const int *values, int count, struct interval interval) {
    int gap = 0;
    for (int from = (int)interval.low, at = from; at <= interval.high; at++) {
        gap = at - from > gap ? at - from : gap;
        for (int k = 0; k < count; k++)
            from = values[k] == at ? at : from;
    }
    return gap;
}

static bool keeps_gaps(enum ir_opcode opcode, uint8_t bits) {
    enum { ITERATIONS = 10 };
    int narrower = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct kernel_term term = {opcode, bits, .operands = {0, 1}};
        struct interval operands[] = {random_interval(), random_interval()};
        int taken[3][ITERATIONS];
        uint64_t gaps[2];
        for (int side = 0; side < 2; side++) {
            struct interval all = operands[side];
            for (int k = 0; k < ITERATIONS; k++)
                taken[side][k] =
                    (int)(all.low + (wide)all.stride * random_below(&state, interval_steps(all) + 1));
            gaps[side] = gap_among(taken[side], ITERATIONS, all);
        }
        for (int k = 0; k < ITERATIONS; k++)
            taken[2][k] = compute(&term, taken[0][k], taken[1][k]);
        struct interval result = interval_of_term(&term, operand_terms, operands);
        wide gap = gap_of_term(&term, operands, gaps, result);
        if (gap < gap_among(taken[2], ITERATIONS, result))
            return false;
        narrower += gap < result.high - result.low;
    }
    return narrower > 0;
}

static void check_limits(void) {
    bool are_sound = true;
    int narrowed = 0;
    for (int trial = 0; trial < 20 * TRIALS; trial++) {
        struct kernel_term comparison = {IR_COMPARE, 1, random_below(&state, IR_FEQ), .operands = {0, 1}};
        struct interval operands[] = {random_interval(), random_interval()};
        bool result = random_below(&state, 2);
        struct interval left = interval_where(operands[0], &comparison, result, 0, operands);
        struct interval right = interval_where(operands[1], &comparison, result, 1, operands);
        narrowed += interval_steps(left) < interval_steps(operands[0]);
        FOR_VALUES (a, operands[0])
            FOR_VALUES (b, operands[1])
                are_sound &= holds(comparison.predicate, a, b) != result || (has(left, a) && has(right, b));
    }
    tap_ok(are_sound && narrowed > TRIALS / 2, "comparisons narrow their operands");
}

// Runs the loop, which may never end.
static bool has_all_trips(const struct kernel_term *term, struct interval counters, struct interval trips,
                          int counter, int factor, int step, int bound) {
    for (int trip = 0; trip < LONGEST_LOOP; trip++) {
        int next = ((counter * factor + step + 128) & 255) - 128;
        bool passes = holds(term->predicate, term->flags & KERNEL_TESTS_NEXT ? next : counter, bound);
        if ((passes || !(term->flags & KERNEL_HAS_PASSED)) && !(has(counters, counter) && has(trips, trip)))
            return false;
        if (!passes)
            break;
        counter = next;
    }
    return true;
}

static void check_counters(void) {
    bool are_sound = true;
    int bounded = 0;
    for (int trial = 0; trial < 20 * TRIALS; trial++) {
        struct kernel_term term = {KERNEL_COUNTER, BITS, 1 + random_below(&state, IR_FEQ - 1),
                                   random_below(&state, KERNEL_IS_UNSIGNED), .operands = {0, 1, 2}};
        term.flags |= term.predicate >= IR_ULT ? KERNEL_IS_UNSIGNED : 0;
        int step = (int)random_below(&state, 9) - 4;
        struct interval operands[] = {random_interval(), interval_of(BITS, step, step, 0), random_interval()};
        struct interval counters = interval_of_term(&term, operand_terms, operands);
        struct interval trips =
            interval_of_term(&(struct kernel_term){KERNEL_TRIP, 64, .operands = {0, 1, 2}}, operand_terms,
                             (struct interval[]){operands[0], operands[1], counters});
        bounded += trips.low >= 0;
        FOR_VALUES (start, operands[0])
            FOR_VALUES (bound, operands[2])
                are_sound &= has_all_trips(&term, counters, trips, start, 1, step, bound);
    }
    tap_ok(are_sound, "counters and trips");
    tap_ok(bounded > 4 * TRIALS, "many of those loops are bounded");
}

static void check_geometric(void) {
    struct interval any_trip = interval_of(64, 0, LONGEST_LOOP, 1);
    bool are_sound = true;
    int bounded = 0;
    for (int trial = 0; trial < 20 * TRIALS; trial++) {
        struct kernel_term term = {KERNEL_GROWING, BITS, 1 + random_below(&state, IR_FEQ - 1),
                                   random_below(&state, KERNEL_IS_UNSIGNED), .operands = {0, 1, 2}};
        int factor = 1 + (int)random_below(&state, 4);
        struct interval operands[] = {random_interval(), interval_of(BITS, factor, factor, 0),
                                      random_interval()};
        struct interval grown = interval_of_term(&term, operand_terms, operands);
        struct interval shrunk = interval_of_term(&(struct kernel_term){KERNEL_SHRINKING, BITS, .flags = 0},
                                                  operand_terms, operands);
        bounded += grown.low > 0;
        FOR_VALUES (start, operands[0]) {
            are_sound &= has(shrunk, start) && has(shrunk, start / 3) && has(shrunk, start >> 7);
            FOR_VALUES (bound, operands[2])
                are_sound &= has_all_trips(&term, grown, any_trip, start, factor, 0, bound);
        }
    }
    tap_ok(are_sound && bounded > TRIALS / 10, "values that are multiplied or divided at each step");
}

int main(void) {
    for (enum ir_opcode opcode = IR_ADD; opcode <= IR_ASHR; opcode++)
        tap_ok(is_sound(opcode, BITS), ir_opcode_name(opcode));
    tap_ok(is_sound(IR_COMPARE, 1), "compare");
    tap_ok(is_sound(IR_TRUNC, 1) && is_sound(IR_TRUNC, 4), "trunc");
    tap_ok(is_sound(IR_ZEXT, 16) && is_sound(IR_SEXT, 16), "extensions");
    tap_ok(keeps_gaps(IR_ADD, BITS) && keeps_gaps(IR_SUB, BITS) && keeps_gaps(IR_MUL, BITS) &&
               keeps_gaps(IR_SHL, BITS) && keeps_gaps(IR_TRUNC, 6) && keeps_gaps(IR_ZEXT, 16) &&
               keeps_gaps(IR_SEXT, 16),
           "gaps");
    check_limits();
    check_counters();
    check_geometric();
    return tap_done();
}
