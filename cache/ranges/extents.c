// Evaluates the kernel's terms in three ways. Over all of the run's iterations they give bounds, which are
// certain. Under an access's own conditions those may be narrower. For one iteration near the middle they
// give how long its loops are and which way it branches, from which come the estimates.

#include "cache/ranges/extents.h"
#include "cache/ranges/intervals.h"
#include "libofl/abi/layout.h"
#include "libofl/base/sizes.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_LIMITS = 16,
    // A range is dense if its run is likely to access one byte in so many.
    DENSE_DIVISOR = 8,
    // The other ranges may have as many bytes as the dense ones, and these.
    SPARE_BYTES = 64 * 1024,
};

// A comparison whose result is known where an access is made, and which of its operands that narrows.
struct limit {
    const struct kernel_term *comparison;
    bool holds;
    uint32_t side;
};

struct evaluation {
    const struct cache_request *request;
    const struct kernel *kernel;
    struct interval *values; // of each term
    struct interval *narrowed;
};

// What else tells how much of an extent is used.
struct study {
    struct evaluation work;
    uint64_t counters[KERNEL_MOST_TERMS]; // those that each term depends on
    bool is_full[KERNEL_MOST_TERMS];      // some iteration gives it each of its values
    uint64_t gaps[KERNEL_MOST_TERMS];
    uint64_t trips[KERNEL_MOST_COUNTERS]; // in the sample
};

static struct interval coordinates(const struct cache_request *request, int64_t dimension) {
    uint64_t first = request->begin;
    uint64_t last = request->end - 1;
    for (int64_t k = 0; k < dimension; k++) {
        first /= request->counts[k];
        last /= request->counts[k];
    }
    uint64_t count = request->counts[dimension];
    if (first / count != last / count)
        return interval_of(64, 0, count - 1, 1);
    return interval_of(64, first % count, last % count, 1);
}

static uint64_t argument(const struct cache_request *request, int64_t number) {
    uint64_t word = 0;
    size_t offset = number * sizeof word;
    memcpy(&word, (const char *)request->parameters + offset,
           smaller(sizeof word, request->parameter_bytes - offset));
    return word;
}

static struct interval value_of(const struct evaluation *work, const struct kernel_term *term,
                                const struct interval *values) {
    uint64_t value = term->number;
    switch (term->operation) {
    case IR_CONSTANT:
        break;
    case IR_RELOCATION:
        value = work->request->relocations[term->number];
        break;
    case KERNEL_ARGUMENT:
        value = argument(work->request, term->number);
        break;
    case KERNEL_CHAIN:
        value = (uintptr_t)work->request->chain;
        break;
    case IR_PARAMETER:
        return coordinates(work->request, term->number);
    default:
        return interval_of_term(term, work->kernel->terms.items, values);
    }
    return interval_of(term->bits, value, value, 0);
}

// Each counter is at a fraction of its own, so that the sample is on no diagonal and no round number.
// A loop whose bound depends on the data counts as one trip.
static struct interval take_sample(struct study *study, const struct kernel_term *term,
                                   struct interval values) {
    int64_t counter = term->number;
    uint64_t steps = study->work.values[term->operands[2]].stride ? 0 : interval_steps(values);
    wide value = values.low + (wide)steps * (400 + (counter + 1) * 127 % 211) / 1009 * values.stride;
    study->trips[counter] = larger(steps + 1, steps);
    return (struct interval){value, value, 0};
}

// Whether the run has every combination of its coordinates, and no part of a row or plane.
static bool is_box(const struct cache_request *request) {
    wide iterations = 1;
    for (int64_t dimension = 0; dimension < 3; dimension++)
        iterations *= interval_steps(coordinates(request, dimension)) + 1;
    return iterations == request->end - request->begin;
}

static bool is_full(const struct study *study, const struct kernel_term *term, struct interval values) {
    uint32_t left = term->operands[0];
    uint32_t right = term->operands[1];
    if (values.low == values.high)
        return true;
    if (term->operation == IR_PARAMETER)
        return is_box(study->work.request);
    return !(study->counters[left] & study->counters[right]) &&
           fills_interval(term, study->work.values, values) && study->is_full[left] && study->is_full[right];
}

// Returns false if memory runs out. The caller frees `values`.
static bool evaluate(struct evaluation *work, const struct cache_request *request) {
    const struct kernel *kernel = request->kernel;
    *work = (struct evaluation){request, kernel,
                                .values = calloc(2 * (size_t)kernel->terms.count, sizeof *work->values)};
    if (!work->values)
        return false;
    work->narrowed = work->values + kernel->terms.count;
    for (uint32_t k = 0; k < kernel->terms.count; k++)
        work->values[k] = value_of(work, &kernel->terms.items[k], work->values);
    return true;
}

static bool is_counter(const struct kernel_term *term) {
    return term->operation == IR_PARAMETER || term->operation == KERNEL_COUNTER;
}

static void find_full_terms(struct study *study) {
    for (uint32_t k = 0; k < study->work.kernel->terms.count; k++) {
        const struct kernel_term *term = &study->work.kernel->terms.items[k];
        study->counters[k] = is_counter(term) ? UINT64_C(1) << term->number : 0;
        for (uint32_t operand = 0; operand < 3; operand++)
            study->counters[k] |= study->counters[term->operands[operand]];
        struct interval values = study->work.values[k];
        study->is_full[k] = is_full(study, term, values);
        study->gaps[k] =
            study->is_full[k] ? values.stride : gap_of_term(term, study->work.values, study->gaps, values);
    }
}

static void evaluate_sample(struct study *study) {
    struct evaluation *work = &study->work;
    for (uint32_t k = 0; k < work->kernel->terms.count; k++) {
        const struct kernel_term *term = &work->kernel->terms.items[k];
        work->values[k] = value_of(work, term, work->values);
        if (is_counter(term))
            work->values[k] = take_sample(study, term, work->values[k]);
    }
}

// A counter is left as it is, since its interval also tells whether it may have wrapped around.
static bool narrows(const struct evaluation *work, struct limit limit) {
    uint32_t limited = limit.comparison->operands[limit.side];
    struct interval before = work->values[limited];
    struct interval after = interval_where(before, limit.comparison, limit.holds, limit.side, work->values);
    return work->kernel->terms.items[limited].operation != KERNEL_COUNTER &&
           after.high - after.low < before.high - before.low;
}

// Goes down from a condition that holds to the comparisons that it implies. Returns how many limits it finds.
static uint32_t find_limits(const struct evaluation *work, uint32_t condition, struct limit *limits) {
    enum { UNKNOWN, FAILS, HOLDS };
    uint8_t known[KERNEL_MOST_TERMS];
    uint32_t count = 0;
    memset(known, UNKNOWN, condition);
    known[condition] = HOLDS;
    for (uint32_t k = condition; k > 0; k--) {
        const struct kernel_term *term = &work->kernel->terms.items[k];
        bool holds = known[k] == HOLDS;
        if (known[k] == UNKNOWN)
            continue;
        if (term->operation == (holds ? IR_AND : IR_OR))
            known[term->operands[0]] = known[term->operands[1]] = known[k];
        if (term->operation == IR_XOR && work->values[term->operands[1]].high != 0)
            known[term->operands[0]] = holds ? FAILS : HOLDS;
        for (uint32_t side = 0; side < 2 && term->operation == IR_COMPARE && count < MOST_LIMITS; side++) {
            limits[count] = (struct limit){term, holds, side};
            count += narrows(work, limits[count]);
        }
    }
    return count;
}

// The values of the terms where the condition holds.
static const struct interval *values_where(struct evaluation *work, uint32_t condition) {
    struct limit limits[MOST_LIMITS];
    uint32_t count = find_limits(work, condition, limits);
    bool has_changed[KERNEL_MOST_TERMS];
    has_changed[0] = false;
    for (uint32_t k = 0; k < work->kernel->terms.count && count; k++) {
        const struct kernel_term *term = &work->kernel->terms.items[k];
        struct interval values = work->values[k];
        if (has_changed[term->operands[0]] || has_changed[term->operands[1]] ||
            has_changed[term->operands[2]])
            values = value_of(work, term, work->narrowed);
        for (const struct limit *limit = limits; limit < limits + count; limit++)
            if (limit->comparison->operands[limit->side] == k)
                values = interval_where(values, limit->comparison, limit->holds, limit->side, work->values);
        has_changed[k] = values.low != work->values[k].low || values.high != work->values[k].high;
        work->narrowed[k] = values;
    }
    return count ? work->narrowed : work->values;
}

// Returns how many addresses the access can have.
static uint64_t bound_access(const struct interval *values, const struct kernel_access *access,
                             struct extent *extent) {
    struct interval addresses = values[access->address];
    if (values[access->is_reached].low == 0)
        return 0;
    if (addresses.low < OFL_LINE_BYTES || (addresses.high + access->bytes) >> OFL_ADDRESS_BITS ||
        ((uint64_t)addresses.low | addresses.stride) % access->alignment) {
        extent->is_unknown = true;
        return 0;
    }
    extent->begin = extent->end ? smaller(extent->begin, addresses.low) : (uint64_t)addresses.low;
    extent->end = larger(extent->end, addresses.high + access->bytes);
    extent->is_read |= !access->is_write || access->is_atomic;
    extent->is_atomic |= access->is_atomic;
    extent->is_written |= access->is_write;
    return interval_steps(addresses) + 1;
}

static bool overwrites(const struct study *study, const struct kernel_access *access,
                       const struct extent *extent) {
    struct interval addresses = study->work.values[access->address];
    return access->is_write && study->work.values[access->is_reached].high != 0 &&
           study->is_full[access->address] && addresses.stride == access->bytes &&
           addresses.low == extent->begin && addresses.high + access->bytes == extent->end;
}

static void note_sure_pages(const struct study *study, const struct kernel_access *access,
                            struct extent *extent) {
    struct interval addresses = study->work.values[access->address];
    if (study->work.values[access->is_reached].high == 0 || study->gaps[access->address] >= OFL_PAGE_BYTES ||
        addresses.high - addresses.low <= extent->sure_end - extent->sure_begin)
        return;
    extent->sure_begin = addresses.low;
    extent->sure_end = addresses.high;
}

static void estimate_access(const struct study *study, const struct kernel_access *access,
                            uint64_t most_addresses, struct extent *extent) {
    wide addresses = 1;
    for (uint64_t left = study->counters[access->address]; left && addresses < most_addresses;
         left &= left - 1)
        addresses *= study->trips[__builtin_ctzll(left)];
    if (study->work.values[access->is_reached].high != 0)
        extent->likely_bytes +=
            (addresses < most_addresses ? (uint64_t)addresses : most_addresses) * access->bytes;
}

// Gives how many addresses each access can have, and returns the number of extents.
static uint32_t bound_accesses(struct evaluation *work, struct extent *extents, uint64_t *address_counts) {
    const struct kernel_access *accesses = work->kernel->accesses.items;
    const struct interval *values = NULL;
    uint32_t count = 0;
    for (uint32_t k = 0; k < work->kernel->accesses.count; k++) {
        if (!values || accesses[k].is_reached != accesses[k - 1].is_reached)
            values = values_where(work, accesses[k].is_reached);
        while (count <= accesses[k].range)
            extents[count++] = (struct extent){0};
        address_counts[k] = bound_access(values, &accesses[k], &extents[accesses[k].range]);
    }
    return count;
}

uint32_t find_extents(const struct cache_request *request, struct extent *extents) {
    struct evaluation work;
    uint64_t address_counts[KERNEL_MOST_ACCESSES];
    if (!request->kernel->accesses.count || !evaluate(&work, request))
        return 0;
    uint32_t count = bound_accesses(&work, extents, address_counts);
    free(work.values);
    return count;
}

static void study_extents(const struct cache_request *request, struct extent *extents) {
    const struct kernel *kernel = request->kernel;
    const struct kernel_access *accesses = kernel->accesses.items;
    struct extent bounds[KERNEL_MOST_RANGES];
    uint64_t address_counts[KERNEL_MOST_ACCESSES];
    struct study study = {0};
    if (!evaluate(&study.work, request))
        return;
    bound_accesses(&study.work, bounds, address_counts);
    find_full_terms(&study);
    for (uint32_t k = 0; k < kernel->accesses.count; k++) {
        struct extent *extent = &extents[accesses[k].range];
        extent->is_overwritten |= overwrites(&study, &accesses[k], extent);
        note_sure_pages(&study, &accesses[k], extent);
    }
    evaluate_sample(&study);
    for (uint32_t k = 0; k < kernel->accesses.count; k++)
        estimate_access(&study, &accesses[k], address_counts[k], &extents[accesses[k].range]);
    free(study.work.values);
}

static bool is_dense(const struct extent *extent, uint64_t bytes) {
    return !extent->is_unknown && bytes / DENSE_DIVISOR <= extent->likely_bytes;
}

uint32_t choose_extents(const struct cache_request *request, struct extent *extents, const uint64_t *bytes,
                        uint32_t count) {
    uint64_t total = 0;
    for (uint32_t k = 0; k < count; k++)
        total += bytes[k];
    // This takes longer than a small launch.
    if (total > SPARE_BYTES)
        study_extents(request, extents);
    uint64_t allowance = SPARE_BYTES;
    for (uint32_t k = 0; k < count; k++)
        allowance += is_dense(&extents[k], bytes[k]) ? bytes[k] : 0;
    uint32_t chosen = 0;
    for (uint32_t k = 0; k < count; k++) {
        uint64_t cost = is_dense(&extents[k], bytes[k]) ? 0 : bytes[k];
        if (extents[k].is_unknown || cost > allowance)
            continue;
        allowance -= cost;
        chosen |= 1U << k;
    }
    return chosen;
}

static int compare_beginnings(const void *a, const void *b) {
    uint64_t first = (*(struct extent *const *)a)->begin;
    uint64_t second = (*(struct extent *const *)b)->begin;
    return (first > second) - (first < second);
}

uint32_t sort_extents(struct extent *extents, uint32_t count, uint32_t chosen, struct extent **sorted) {
    uint32_t listed = 0;
    for (uint32_t k = 0; k < count; k++)
        if (chosen >> k & 1 && extents[k].end)
            sorted[listed++] = &extents[k];
    qsort(sorted, listed, sizeof *sorted, compare_beginnings);
    return listed;
}
