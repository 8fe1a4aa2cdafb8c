// The plan by which a lane leaves a kernel and goes on in the next: docs/internals/backends.md explains it.
//
//   funnel_loops.c   one way out of each loop, as an earlier pass
//   effects.c        what each instruction means for it
//   fuel.c           what a trip round each loop costs
//   resume_points.c  where a lane can go on, which is the pass
//   junctions.c      the way back to each
//   ways_out.c       the way by which a lane leaves
//   saved_values.c   what it must keep for each of those, and where
//
// plugin/compiler/emit/suspension.h writes the code.
#pragma once

#include "plugin/compiler/analysis/liveness.h"
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/utilities/module.h"

enum resume_place {
    RESUME_AT_ENTRY,  // the function starts again
    RESUME_AT_HEADER, // of a loop, after its phis
    RESUME_BEFORE,    // the instruction runs again
    RESUME_AFTER,     // a barrier, or a swap
};

struct resume_point {
    uint32_t number; // 0 for the entry
    enum resume_place place;
    struct ir_value *instruction; // at a header, the first that is no phi
    struct resume_scope *scope;
    // The last on the way to it, or null. That of a header is outside its loop.
    const struct ir_block *junction;
    ir_value_list saved; // those that are computed in its scope; their words follow the scope's
};

typedef LIST(struct resume_point *) resume_point_list;

// A function, or a loop in it. A loop's values from outside are saved in one place for all of its points, and
// a lane comes back in by its header, so that the loop stays a loop for the driver.
struct resume_scope {
    const struct loop *loop; // null for the function
    struct resume_scope *parent;
    LIST(struct resume_scope *) children;
    resume_point_list points; // with those of its children; a loop's first is its header
    LIST(const struct ir_block *) junctions;
    ir_value_list saved; // those that are computed in the parent
    uint32_t first_word;
    uint32_t end_word;
};

// The next step of a lane that is leaving: to a join in this loop, or with no join, out of the loop. A null
// loop is the function.
struct way_out {
    const struct loop *loop;
    const struct ir_block *join;
};

// Which lanes leave by way of a block. A fast path has no slow ways, so it never fails at a lookup that it
// has tested before.
enum way_use { WAY_IS_UNUSED, WAY_OF_SLOW_WAYS, WAY_OF_ALL };

// The words that start a function's record.
enum { POINT_WORD, ITERATION_WORD };

// Of one function.
struct suspension {
    // What its callers need to know.
    bool may_suspend;
    bool writes;
    bool publishes;
    bool releases; // so it has to note the stores that it publishes
    bool spends_fuel;
    uint32_t cost; // in instructions, apart from the loops that pay for themselves

    struct loops loops;
    uint32_t *trip_costs; // by the block id of a header; 0 for a brief loop
    bool *is_polling;     // by block id: it is the latch of a loop that waits for a word to change

    struct ir_value *first_effect;      // what comes before this is computed again, and never saved
    LIST(struct resume_scope *) scopes; // each after its parent
    struct resume_scope **scope_of;     // by the block id of a header
    struct resume_point **points_of;    // by value id: where a lane that it suspends goes on, or null
    bool *is_junction;                  // by block id
    ir_value_list *passed_over; // by the block id of a junction: the scope's values that are live there
    const struct ir_block **earlier_junctions; // by the block id of a junction: the one before it, or null

    struct way_out *ways_out; // by block id
    enum way_use *way_uses;   // by the block id of a join or a header
    // By the block id of a header: the join after the loop, or null; and the loop's values that are live
    // there.
    const struct ir_block **loop_ends;
    ir_value_list *passed_over_at_end;

    // In the lane's saved words.
    uint32_t first_word;
    uint32_t first_array_word;
    uint32_t end_word;
    uint32_t *slot_offsets; // by value id: among the private arrays, or those of the scratch-pad
    uint32_t array_bytes;
};

static inline bool has_resume_points(const struct suspension *plan) {
    return plan->scopes.items[0]->points.count;
}

// effects.c

enum suspension_effect {
    EFFECT_READS = 1 << 0,
    EFFECT_WRITES = 1 << 1,
    EFFECT_MISSES = 1 << 2,  // it may suspend before it has done anything
    EFFECT_RESUMES = 1 << 3, // it may suspend, and the lane must go on from this very instruction
    EFFECT_MEETS = 1 << 4,   // the lane suspends until its group has come to it
    EFFECT_SPENDS_FUEL = 1 << 5,
    EFFECT_RELEASES = 1 << 6,  // other lanes may take it as a sign that the stores before it are done
    EFFECT_PUBLISHES = 1 << 7, // it is such a store
    EFFECT_SUSPENDS = EFFECT_MISSES | EFFECT_RESUMES | EFFECT_MEETS,
};

// Its callee must have been planned.
uint32_t suspension_effects(const struct module *module, const struct ir_value *instruction);

// fuel.c
void price_loops(const struct module *module, struct ir_function *function);

// junctions.c
void place_junctions(struct suspension *plan, const struct ir_function *function);

// ways_out.c

// Otherwise a lane leaves each loop, and its function, in one jump.
bool leaves_by_joins(const struct module *module);
void plan_ways_out(const struct module *module, struct ir_function *function,
                   const struct liveness *liveness);
// Whether a lane can suspend there, or is sure to fail.
bool can_stop_at(const struct module *module, const struct ir_value *instruction);
// The step after that out of the loop.
struct way_out way_after(const struct suspension *plan, const struct loop *loop);

// saved_values.c
uint32_t saved_words_of(const struct ir_value *value);
void choose_saved_values(struct module *module, struct ir_function *function, struct liveness *liveness);
