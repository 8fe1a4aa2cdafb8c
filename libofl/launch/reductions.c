// execute/reductions.c has the arithmetic of scalars. That of an object is in its offload_reducer.
#include "libofl/launch/reductions.h"

#include "libofl/base/exceptions.h"
#include "libofl/base/sizes.h"
#include "libofl/launch/residency.h"

#include <stdlib.h>
#include <string.h>

enum {
    COPY_ALIGNMENT = 64,
    // Starting and merging a word of a copy should be a small part of the work.
    ITERATIONS_A_WORD = 32,
    FEWEST_COPIES = 16,
    BOXED_COPIES = 64,
};

#define MOST_BYTES_OF_COPIES (512 * MIB)

static bool is_object(uint32_t word) {
    return word & OFFLOAD_IS_OBJECT;
}

static void **copy_in(struct cell *cell) {
    return (void **)cell->bytes;
}

static size_t copy_bytes(const struct clause *clause) {
    return clause->word & OFFLOAD_IS_BOXED ? sizeof(void *) : clause->size;
}

// The clauses of the reductions stand together.
static struct clause *reduction_clauses(const struct launch *launch) {
    struct clause *clause = launch->clauses;
    while (launch->shape.reduction_count && OFFLOAD_CLAUSE_KIND(clause->word) != OFFLOAD_REDUCE)
        clause++;
    return clause;
}

uint32_t parameter_bytes_with_objects(const struct launch_shape *shape) {
    uint32_t bytes = shape->parameter_bytes;
    for (uint32_t i = 0; i < shape->reduction_count; i++)
        if (is_object(shape->reductions[i]))
            bytes = (uint32_t)round_up(bytes, sizeof(uint64_t)) + OBJECT_PARAMETER_BYTES;
    return bytes;
}

// `x = x || y` makes a 7 into 1, and `if (y) x = 1` may leave it. Copies that start as false could not tell
// the two apart, but those of && can.
static bool is_or_of_unusual_truth(const struct clause *clause) {
    if (OFFLOAD_CLAUSE_OPERATOR(clause->word) != OFFLOAD_LOGICAL_OR || clause->size > sizeof(uint64_t))
        return false;
    uint64_t value = 0;
    residency_before_read(clause->address, clause->size);
    memcpy(&value, clause->address, clause->size);
    return value > 1;
}

void read_reductions(struct launch *launch) {
    struct launch_shape *shape = &launch->shape;
    struct clause *clauses = reduction_clauses(launch);
    const struct clause *reducer = clauses + shape->reduction_count;
    uint64_t *parameter =
        (uint64_t *)launch->parameters + divide_up(shape->parameter_bytes, sizeof(uint64_t));
    for (uint32_t i = 0; i < shape->reduction_count; i++) {
        struct clause *clause = &clauses[i];
        if (is_object(clause->word)) {
            clause->reducer = (offload_reducer *)reducer++->address;
            *parameter++ = (uintptr_t)clause->address;
            *parameter++ = clause->size;
        } else if (is_or_of_unusual_truth(clause)) {
            shape->reductions[i] ^= (OFFLOAD_LOGICAL_OR ^ OFFLOAD_LOGICAL_AND) << 8;
        } else if (reduction_minds_nan(clause->word)) {
            residency_before_read(clause->address, clause->size);
            shape->reductions[i] |=
                reduction_is_nan(clause->word, clause->address) ? OFFLOAD_STARTS_AS_NAN : 0;
        }
    }
    shape->parameter_bytes = parameter_bytes_with_objects(shape);
    cells_set_identity(shape, launch->results);
}

uint64_t copies_worth_making(const struct launch *launch, uint64_t iterations, uint64_t most) {
    const struct clause *clauses = reduction_clauses(launch);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < launch->shape.reduction_count; i++) {
        bytes += is_object(clauses[i].word) ? clauses[i].size : 0;
        most = clauses[i].word & OFFLOAD_IS_BOXED ? smaller(most, BOXED_COPIES) : most;
    }
    if (bytes == 0)
        return most;
    uint64_t worth =
        larger(iterations / divide_up(bytes, sizeof(uint64_t)) / ITERATIONS_A_WORD, FEWEST_COPIES);
    return clamp(smaller(worth, MOST_BYTES_OF_COPIES / bytes), 1, most);
}

// Partial results are combined with the launching thread's rounding and flushing. Its traps stay off, since
// the plain loop never computes these values.
static struct float_control take_arithmetic(const struct launch *launch) {
    struct float_control control = launch->state.float_control;
    control.sse = (control.sse & ~SSE_FLAGS) | SSE_DEFAULT_MODE | (float_control_get().sse & SSE_FLAGS);
    control.x87 |= X87_TRAP_MASKS;
    return float_control_swap(control);
}

struct step {
    const struct clause *clause;
    enum offload_step step;
    void *into;
    void *from;
};

static void call_reducer(void *argument) {
    const struct step *call = argument;
    call->clause->reducer(call->step, call->into, call->from, call->clause->address, call->clause->size);
}

// An exception from an operator counts as one from after the last iteration.
static bool take_step(struct launch *launch, struct step step) {
    void *exception = call_taking_exception(call_reducer, &step);
    if (exception)
        launch_throw(launch, exception, UINT64_MAX);
    return !exception;
}

static void *allocate_copy(struct launch *launch, const struct clause *clause) {
    void *copy = aligned_alloc(COPY_ALIGNMENT, round_up(copy_bytes(clause) + 1, COPY_ALIGNMENT));
    if (!copy)
        launch_fail_for_memory(launch);
    return copy;
}

bool cells_open(struct launch *launch, struct cell *cells) {
    const struct clause *clauses = reduction_clauses(launch);
    for (uint32_t i = 0; i < launch->shape.reduction_count; i++) {
        if (!is_object(clauses[i].word) || *copy_in(&cells[i]))
            continue;
        void *copy = allocate_copy(launch, &clauses[i]);
        if (!copy || !take_step(launch, (struct step){&clauses[i], OFFLOAD_START, copy, NULL})) {
            free(copy);
            return false;
        }
        *copy_in(&cells[i]) = copy;
    }
    return true;
}

// Returns whether the cell has taken the copy over. If not, only its bytes are left.
static bool merge_copy(struct launch *launch, const struct clause *clause, struct cell *into, void *copy) {
    if (!*copy_in(into)) {
        *copy_in(into) = copy;
        return true;
    }
    take_step(launch, (struct step){clause, OFFLOAD_MERGE, *copy_in(into), copy});
    return false;
}

void cells_merge(struct launch *launch, struct cell *into, struct cell *from) {
    const struct clause *clauses = reduction_clauses(launch);
    struct float_control own = take_arithmetic(launch);
    for (uint32_t i = 0; i < launch->shape.reduction_count; i++) {
        if (!is_object(clauses[i].word)) {
            reduction_combine(launch->shape.reductions[i], &into[i], &from[i]);
            continue;
        }
        void *copy = *copy_in(&from[i]);
        *copy_in(&from[i]) = NULL;
        if (copy && !merge_copy(launch, &clauses[i], &into[i], copy))
            free(copy);
    }
    float_control_swap(own);
}

void cells_take_objects(struct launch *launch, struct cell *cells, struct run *run) {
    const struct kernel_traits *traits = &run->program->kernel.traits;
    const struct clause *clauses = reduction_clauses(launch);
    bool is_complete = !run->failure.code || run->failure.fault == KERNEL_FAULT_EXCEPTION ||
                       run->failure.code == OFL_CANCELLED || run->failure.code == FAILURE_DECLINED;
    size_t first = 0;
    for (uint32_t i = 0; i < launch->shape.reduction_count && is_complete; i++) {
        if (!is_object(clauses[i].word) || (i < 32 && traits->objects_in_place >> i & 1))
            continue;
        void *copy = NULL;
        for (size_t word = first; word < run->object_word_count; word += traits->object_words) {
            if (!copy && !(copy = allocate_copy(launch, &clauses[i])))
                break;
            memcpy(copy, run->object_words + word, copy_bytes(&clauses[i]));
            copy = merge_copy(launch, &clauses[i], &cells[i], copy) ? NULL : copy;
        }
        free(copy);
        first += divide_up(copy_bytes(&clauses[i]), sizeof(uint64_t));
    }
    free(run->object_words);
}

static void combine_with_variables(struct launch *launch) {
    const struct clause *clauses = reduction_clauses(launch);
    struct float_control own = take_arithmetic(launch);
    for (uint32_t i = 0; i < launch->shape.reduction_count; i++) {
        void *copy = is_object(clauses[i].word) ? *copy_in(&launch->results[i]) : NULL;
        if (copy && !launch->failure)
            take_step(launch, (struct step){&clauses[i], OFFLOAD_FINISH, clauses[i].address, copy});
        else if (!is_object(clauses[i].word) && !launch->failure)
            reduction_finish(launch->shape.reductions[i], clauses[i].address, &launch->results[i]);
        free(copy);
    }
    float_control_swap(own);
    cells_set_identity(&launch->shape, launch->results);
}

void begin_from_variables(struct launch *launch, struct cell *before) {
    const struct clause *clauses = reduction_clauses(launch);
    combine_with_variables(launch);
    for (uint32_t i = 0; i < launch->shape.reduction_count; i++) {
        if (is_object(clauses[i].word))
            *copy_in(&launch->results[i]) = clauses[i].address;
        else
            memcpy(&launch->results[i], clauses[i].address, clauses[i].size);
        before[i] = launch->results[i];
    }
}

// Iterations that have used a variable itself have left its cell alone.
void end_from_variables(struct launch *launch, const struct cell *before) {
    const struct clause *clauses = reduction_clauses(launch);
    for (uint32_t i = 0; i < launch->shape.reduction_count; i++)
        if (memcmp(&launch->results[i], &before[i], sizeof *before) != 0)
            memcpy(clauses[i].address, &launch->results[i], clauses[i].size);
    cells_set_identity(&launch->shape, launch->results);
}

void finish_reductions(struct launch *launch, bool may_be_resident) {
    const struct clause *clauses = reduction_clauses(launch);
    for (uint32_t i = 0; i < launch->shape.reduction_count && may_be_resident; i++)
        residency_before_read(clauses[i].address, clauses[i].size);
    combine_with_variables(launch);
    for (uint32_t i = 0; i < launch->shape.reduction_count && may_be_resident; i++)
        residency_after_write(clauses[i].address, clauses[i].size);
}
