// The host's side of __reduce. A cell holds its value in its first bytes, and zeros in the rest.
#include "libofl/execute/reductions.h"

#include <math.h>
#include <string.h>

// The partial results of && and || are combined as those of & and |. So the identity of && is all ones, which
// also tells that no iteration has assigned.
static enum offload_operator operator_of(uint32_t word) {
    enum offload_operator operation = OFFLOAD_CLAUSE_OPERATOR(word);
    if (operation >= OFFLOAD_LOGICAL_AND)
        return operation == OFFLOAD_LOGICAL_AND ? OFFLOAD_AND : OFFLOAD_OR;
    return operation;
}

static uint32_t size_of(enum offload_type type) {
    static const uint8_t sizes[] = {
        [OFFLOAD_I8] = 1,  [OFFLOAD_U8] = 1,  [OFFLOAD_I16] = 2,  [OFFLOAD_U16] = 2,
        [OFFLOAD_I32] = 4, [OFFLOAD_U32] = 4, [OFFLOAD_I64] = 8,  [OFFLOAD_U64] = 8,
        [OFFLOAD_F32] = 4, [OFFLOAD_F64] = 8, [OFFLOAD_BOOL] = 1,
    };
    return sizes[type];
}

// Flipping this bit makes unsigned order agree with the type's own.
static uint64_t sign_bit(enum offload_type type) {
    bool is_signed = type == OFFLOAD_I8 || type == OFFLOAD_I16 || type == OFFLOAD_I32 || type == OFFLOAD_I64;
    return (uint64_t)is_signed << (size_of(type) * 8 - 1);
}

static bool is_float(enum offload_type type) {
    return type == OFFLOAD_F32 || type == OFFLOAD_F64;
}

// A GPU has a partial result for each of thousands of chunks, and a copy of unknown size is slow.
static void copy_value(enum offload_type type, void *to, const void *from) {
    if (size_of(type) == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size_of(type) == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (size_of(type) == sizeof(uint16_t))
        memcpy(to, from, sizeof(uint16_t));
    else
        memcpy(to, from, 1);
}

static uint64_t read_integer(enum offload_type type, const void *cell) {
    uint64_t value = 0;
    copy_value(type, &value, cell);
    return value;
}

// A double holds the exact product of two floats, and enough of their sum that rounding twice changes
// nothing.
static double read_float(enum offload_type type, const void *cell) {
    float narrow;
    double wide;
    if (type == OFFLOAD_F32) {
        memcpy(&narrow, cell, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, cell, sizeof wide);
    return wide;
}

static void write_float(enum offload_type type, void *cell, double wide) {
    float narrow = (float)wide;
    copy_value(type, cell, type == OFFLOAD_F32 ? (void *)&narrow : (void *)&wide);
}

static uint64_t integer_identity(enum offload_operator operation, enum offload_type type) {
    uint64_t all_ones = type == OFFLOAD_BOOL ? 1 : UINT64_MAX;
    switch (operation) {
    case OFFLOAD_MULTIPLY:
        return 1;
    case OFFLOAD_AND:
        return all_ones;
    case OFFLOAD_MIN:
        return all_ones ^ sign_bit(type);
    case OFFLOAD_MAX:
        return sign_bit(type);
    default:
        return 0;
    }
}

static double float_identity(enum offload_operator operation) {
    switch (operation) {
    case OFFLOAD_MULTIPLY:
        return 1;
    case OFFLOAD_MIN:
        return INFINITY;
    case OFFLOAD_MAX:
        return -INFINITY;
    default:
        return -0.0;
    }
}

static uint64_t combine_integers(enum offload_operator operation, enum offload_type type, uint64_t a,
                                 uint64_t b) {
    bool b_is_less = (b ^ sign_bit(type)) < (a ^ sign_bit(type));
    switch (operation) {
    case OFFLOAD_ADD:
        return type == OFFLOAD_BOOL ? a | b : a + b;
    case OFFLOAD_MULTIPLY:
        return a * b;
    case OFFLOAD_AND:
        return a & b;
    case OFFLOAD_OR:
        return a | b;
    case OFFLOAD_XOR:
        return a ^ b;
    case OFFLOAD_MIN:
        return b_is_less ? b : a;
    default:
        return b_is_less ? a : b;
    }
}

static double combine_floats(uint32_t word, double a, double b) {
    bool nan_decides = isnan(word & OFFLOAD_STARTS_AS_NAN ? a : b);
    switch (operator_of(word)) {
    case OFFLOAD_MULTIPLY:
        return a * b;
    case OFFLOAD_MIN:
        return nan_decides || isless(b, a) ? b : a;
    case OFFLOAD_MAX:
        return nan_decides || isgreater(b, a) ? b : a;
    default:
        return a + b;
    }
}

void reduction_set_identity(uint32_t word, void *cell) {
    enum offload_type type = OFFLOAD_CLAUSE_TYPE(word);
    memset(cell, 0, sizeof(struct cell));
    if (word & OFFLOAD_IS_OBJECT)
        return;
    if (is_float(type)) {
        write_float(type, cell, word & OFFLOAD_STARTS_AS_NAN ? NAN : float_identity(operator_of(word)));
    } else {
        uint64_t identity = integer_identity(operator_of(word), type);
        copy_value(type, cell, &identity);
    }
}

void reduction_combine(uint32_t word, void *into, const void *from) {
    enum offload_type type = OFFLOAD_CLAUSE_TYPE(word);
    enum offload_operator operation = operator_of(word);
    if (is_float(type)) {
        write_float(type, into, combine_floats(word, read_float(type, into), read_float(type, from)));
    } else {
        uint64_t result =
            combine_integers(operation, type, read_integer(type, into), read_integer(type, from));
        copy_value(type, into, &result);
    }
}

void reduction_finish(uint32_t word, void *variable, const struct cell *total) {
    enum offload_type type = OFFLOAD_CLAUSE_TYPE(word);
    struct cell identity;
    reduction_set_identity(word, &identity);
    if (memcmp(total, &identity, size_of(type)) == 0)
        return;
    if (OFFLOAD_CLAUSE_OPERATOR(word) < OFFLOAD_LOGICAL_AND) {
        reduction_combine(word, variable, total);
        return;
    }
    uint64_t truth = combine_integers(operator_of(word), type, read_integer(type, variable) != 0,
                                      read_integer(type, total) != 0);
    copy_value(type, variable, &truth);
}

bool reduction_minds_nan(uint32_t word) {
    return is_float(OFFLOAD_CLAUSE_TYPE(word)) && operator_of(word) >= OFFLOAD_MIN;
}

bool reduction_is_nan(uint32_t word, const void *variable) {
    return isnan(read_float(OFFLOAD_CLAUSE_TYPE(word), variable));
}

bool reduction_is_exact(uint32_t word) {
    if (word & OFFLOAD_IS_OBJECT)
        return !(word & OFFLOAD_IS_INEXACT);
    return !is_float(OFFLOAD_CLAUSE_TYPE(word)) || reduction_minds_nan(word);
}

void cells_set_identity(const struct launch_shape *shape, struct cell *cells) {
    for (uint32_t i = 0; i < shape->reduction_count; i++)
        reduction_set_identity(shape->reductions[i], &cells[i]);
}
