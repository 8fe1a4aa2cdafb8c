// The operations that generated code asks of the device's runtime: what an IR_RUNTIME can be.
//
// The builder, the verifier, the text form and the emitter all read this one table, so a new operation is a
// row here and a definition in the runtime's OpenCL C. docs/internals/kernel_interface.md says what each
// does.
#pragma once

#include "plugin/compiler/ir/ir.h"

#ifdef __cplusplus
extern "C" {
#endif

enum runtime_effect {
    RUNTIME_IS_PURE,    // it depends on its operands and the lane alone
    RUNTIME_HAS_EFFECT, // it stays where it is
    RUNTIME_MAY_STOP,   // and it can fail the launch; a macro, whose last argument is its site
};

// How the emitter spells the operation `name`.
enum runtime_form {
    RUNTIME_AS_FUNCTION, // ofl_name(cx, operands)
    RUNTIME_AS_MACRO,    // OFL_NAME(operands)
    RUNTIME_AS_CONSTANT, // OFL_NAME
    RUNTIME_AS_PARTIAL,  // OFL_NAME(operator, type, operands), for the reduction that operand 1 numbers
    RUNTIME_AS_VECTOR,   // ofl_name_i32(operands), of emit/library, for the type that it moves
    RUNTIME_AS_MARKER,   // not at all: one pass leaves it for another
};

// A shape has a letter for the result, and one for each operand: see typing.c.
// clang-format off
#define RUNTIME_OPERATIONS(X)                                                        \
    X(COUNT,                count,                "lw",     IS_PURE,    AS_FUNCTION) \
    X(ARGUMENT,             argument,             "lw",     IS_PURE,    AS_FUNCTION) \
    X(CHAIN,                chain,                "p",      IS_PURE,    AS_FUNCTION) \
    X(DOMAIN_FIND,          domain_find,          "wwp",    IS_PURE,    AS_FUNCTION) \
    /* The kernel's loops. */                                                        \
    X(NO_CHUNK,             no_chunk,             "l",      IS_PURE,    AS_CONSTANT) \
    X(FIRST_CHUNK,          first_chunk,          "l",      HAS_EFFECT, AS_FUNCTION) \
    X(NEXT_CHUNK,           next_chunk,           "ll",     HAS_EFFECT, AS_FUNCTION) \
    X(CHUNK_BEGIN,          chunk_begin,          "ll",     HAS_EFFECT, AS_FUNCTION) \
    X(CHUNK_END,            chunk_end,            "ll",     HAS_EFFECT, AS_FUNCTION) \
    X(STRIDE,               stride,               "l",      IS_PURE,    AS_FUNCTION) \
    X(CELL_OF,              cell_of,              "ll",     IS_PURE,    AS_FUNCTION) \
    X(CELLS_IN_RUN,         cells_in_run,         "wll",    IS_PURE,    AS_FUNCTION) \
    X(TILE_COLUMNS,         tile_columns,         "w",      IS_PURE,    AS_CONSTANT) \
    X(SET_ITERATION,        set_iteration,        "vl",     HAS_EFFECT, AS_MACRO)    \
    X(PUT_PARTIAL,          put_partial,          "vlwm",   HAS_EFFECT, AS_PARTIAL)  \
    X(PUT_WORD,             put_word,             "vlll",   HAS_EFFECT, AS_MACRO)    \
    X(UNWOUND_TOTAL,        unwound_total,        "m=l",    IS_PURE,    AS_MARKER)   \
    X(ROUTE,                route,                "vpplww", HAS_EFFECT, AS_MARKER)   \
    X(ROUTE_END,            route_end,            "vw",     HAS_EFFECT, AS_MARKER)   \
    X(REDUCE_LANES,         reduce_lanes,         "m=w",    IS_PURE,    AS_MARKER)   \
    /* A lane's own state. */                                                        \
    X(LANE_INDEX,           lane_index,           "l",      IS_PURE,    AS_FUNCTION) \
    X(SET_FLOAT_MODE,       set_float_mode,       "vw",     HAS_EFFECT, AS_MACRO)    \
    X(STACK_BASE,           stack_base,           "p",      IS_PURE,    AS_FUNCTION) \
    X(STACK_LIMIT,          stack_limit,          "p",      IS_PURE,    AS_FUNCTION) \
    X(ERRNO_ADDRESS,        errno_address,        "p",      IS_PURE,    AS_FUNCTION) \
    X(EXCEPTION,            exception,            "p",      HAS_EFFECT, AS_FUNCTION) \
    X(SET_EXCEPTION,        set_exception,        "vp",     HAS_EFFECT, AS_FUNCTION) \
    X(PROBE,                probe,                "vw",     HAS_EFFECT, AS_MACRO)    \
    X(BACK_OFF,             back_off,             "ww",     HAS_EFFECT, AS_FUNCTION) \
    X(LOCK_PEERS,           lock_peers,           "wp",     HAS_EFFECT, AS_FUNCTION) \
    X(IS_FIRST_PEER,        is_first_peer,        "cw",     IS_PURE,    AS_FUNCTION) \
    X(MEET_PEERS,           meet_peers,           "vw",     HAS_EFFECT, AS_FUNCTION) \
    X(HIDDEN_ZERO,          hidden_zero,          "w",      HAS_EFFECT, AS_FUNCTION) \
    X(JOIN,                 join,                 "v",      HAS_EFFECT, AS_MACRO)    \
    X(WEIGHT,               weight,               "vw",     HAS_EFFECT, AS_MACRO)    \
    X(HEAP_CALL,            heap_call,            "vwpppw", MAY_STOP,   AS_MACRO)    \
    X(HOST_CALL,            host_call,            "vwppp",  MAY_STOP,   AS_MACRO)    \
    /* Work-groups. */                                                               \
    X(GROUP_LANE,           group_lane,           "l",      IS_PURE,    AS_FUNCTION) \
    X(GROUP_SIZE,           group_size,           "l",      IS_PURE,    AS_FUNCTION) \
    X(GROUP_STACK_BASE,     group_stack_base,     "p",      IS_PURE,    AS_FUNCTION) \
    X(WARP_BITS,            warp_bits,            "l",      IS_PURE,    AS_FUNCTION) \
    X(SWAP,                 swap,                 "lllw",   HAS_EFFECT, AS_FUNCTION) \
    X(BARRIER,              barrier,              "v",      HAS_EFFECT, AS_MACRO)    \
    /* Deferred sums. */                                                             \
    X(SETTLE,               settle,               "vpww",   MAY_STOP,   AS_MACRO)    \
    X(SETTLE_ALL,           settle_all,           "v",      MAY_STOP,   AS_MACRO)    \
    X(END_CHUNK,            end_chunk,            "vl",     MAY_STOP,   AS_MACRO)    \
    /* The cache. */                                                                 \
    X(PREFETCH,             prefetch,             "wpl",    HAS_EFFECT, AS_FUNCTION) \
    X(RANGES_ARE_PRELOADED, ranges_are_preloaded, "cw",     IS_PURE,    AS_FUNCTION) \
    X(RANGE_DELTA,          range_delta,          "lw",     IS_PURE,    AS_FUNCTION) \
    X(RESIDENT_BYTES,       resident_bytes,       "ll",     IS_PURE,    AS_FUNCTION) \
    X(MAP_RANGE,            map_range,            "lllw",   HAS_EFFECT, AS_FUNCTION) \
    X(MAP_BYTES,            map_bytes,            "ppwww",  HAS_EFFECT, AS_FUNCTION) \
    X(MAP_EITHER,           map_either,           "ppwww",  HAS_EFFECT, AS_FUNCTION) \
    X(HAS_MISSED,           has_missed,           "c",      HAS_EFFECT, AS_CONSTANT) \
    X(STAGING,              staging,              "p",      HAS_EFFECT, AS_FUNCTION) \
    X(STAGE,                stage,                "vpw",    MAY_STOP,   AS_MACRO)    \
    X(STAGED,               staged,               "p",      HAS_EFFECT, AS_CONSTANT) \
    X(COMMIT,               commit,               "vpwl",   MAY_STOP,   AS_MACRO)    \
    X(LOAD_PIECE,           load_piece,           "qp",     HAS_EFFECT, AS_FUNCTION) \
    X(PART_OF,              part_of,              "lqw",    IS_PURE,    AS_FUNCTION) \
    /* Vectors. What follows a vector_under in its block is for the mask's lanes. */ \
    X(VECTOR_UNDER,         vector_under,         "vc",     HAS_EFFECT, AS_MARKER)   \
    X(VECTOR_AHEAD,         vector_ahead,         "vp",     HAS_EFFECT, AS_MACRO)    \
    X(VECTOR_LOAD,          vector_load,          "npc",    HAS_EFFECT, AS_VECTOR)   \
    X(VECTOR_GATHER,        vector_gather,        "npc",    HAS_EFFECT, AS_VECTOR)   \
    X(VECTOR_STORE,         vector_store,         "vpcn",   HAS_EFFECT, AS_VECTOR)   \
    X(VECTOR_SCATTER,       vector_scatter,       "vpcn",   HAS_EFFECT, AS_VECTOR)
// clang-format on

enum runtime_operation {
#define ENUMERATOR(NAME, ...) RUNTIME_##NAME,
    RUNTIME_OPERATIONS(ENUMERATOR)
#undef ENUMERATOR
        RUNTIME_OPERATION_COUNT
};

struct runtime_row {
    const char *name;
    const char *macro; // the name in capitals
    const char *shape;
    enum runtime_effect effect;
    enum runtime_form form;
};

extern const struct runtime_row runtime_rows[RUNTIME_OPERATION_COUNT];

bool is_runtime(const struct ir_value *value, enum runtime_operation operation);
// Whether it is one of the operations that give an aligned address on a stack.
bool gives_stack_address(const struct ir_value *value);

#ifdef __cplusplus
}
#endif
