// Plans how one thread of control leads all lanes through the body, after Moll and Hack's partial
// linearisation.
//
// Blocks are put in an order in which every edge but a latch's goes forwards, and in which the blocks of a
// loop and those under a dominator stand together. A lane that takes an edge waits at its end, and the first
// block that has lanes waiting runs next. Where no lane can be waiting, a uniform branch thus stays a branch.
//
// Which branches are uniform depends on the shapes of phis, and those depend on where lanes wait, so the two
// analyses take turns until neither changes.
#include "plugin/compiler/passes/widen/schedule.h"

#include "plugin/compiler/passes/optimise/hoist.h"

#include <string.h>

// Testing a mask costs about as much as this many instructions.
enum { LARGEST_UNSKIPPED = 6 };

static uint32_t word_count(const struct schedule *schedule) {
    return (schedule->count + 63) / 64;
}

bool may_wait_at(const struct step *step, uint32_t position) {
    return step->waiting[position / 64] >> position % 64 & 1;
}

uint32_t first_waiting(const struct schedule *schedule, const struct step *step) {
    for (uint32_t i = 0; i < word_count(schedule); i++)
        if (step->waiting[i])
            return 64 * i + (uint32_t)__builtin_ctzll(step->waiting[i]);
    return NO_STEP;
}

static uint32_t successor_of(const struct schedule *schedule, const struct step *step, uint32_t edge) {
    return schedule->position[step->block->last->blocks[edge]->id];
}

uint32_t step_after(const struct schedule *schedule, const struct step *step, uint32_t edge) {
    uint32_t next = first_waiting(schedule, step);
    for (uint32_t i = 0; i < step->block->last->block_count; i++)
        if ((i == edge || step->diverges) && successor_of(schedule, step, i) < next)
            next = successor_of(schedule, step, i);
    return next;
}

static void add_step(struct schedule *schedule, struct ir_block *block) {
    schedule->position[block->id] = schedule->count;
    schedule->steps[schedule->count++].block = block;
}

// The dominator, or for a block that follows a loop, that loop's header.
static struct ir_block *parent_in_order(const struct loops *loops, const struct ir_block *block) {
    struct ir_block *parent = block->dominator;
    for (const struct loop *loop = loops->innermost[parent->id]; !loop_contains(loops, loop, block);
         loop = loop->parent)
        parent = loop->header;
    return parent;
}

static void order_returning_blocks(struct schedule *schedule, const bool *is_doomed) {
    struct ir_function *body = schedule->body;
    const struct loops *loops = &schedule->loops;
    ir_block_list *children = ARENA_NEW(body->arena, ir_block_list, body->block_count);
    for (struct ir_block *block = body->last; block->previous; block = block->previous)
        if (!is_doomed[block->id] && block->last->opcode != IR_RETURN)
            LIST_PUSH(body->arena, children[parent_in_order(loops, block)->id], block);

    ir_block_list pending = {0};
    LIST_PUSH(body->arena, pending, body->first);
    while (pending.count) {
        struct ir_block *block = pending.items[--pending.count];
        const ir_block_list *below = &children[block->id];
        add_step(schedule, block);
        for (int inside = 0; inside <= 1; inside++)
            for (uint32_t i = 0; i < below->count; i++)
                if (loop_contains(loops, loops->innermost[block->id], below->items[i]) == inside)
                    LIST_PUSH(body->arena, pending, below->items[i]);
    }
}

// Failures come last, so that the other lanes finish their iterations.
static void order_blocks(struct schedule *schedule) {
    struct ir_function *body = schedule->body;
    const bool *is_doomed = find_doomed_blocks(body);
    schedule->steps = ARENA_NEW(body->arena, struct step, body->block_count);
    schedule->position = ARENA_NEW(body->arena, uint32_t, body->block_count);
    memset(schedule->position, 0xff, body->block_count * sizeof *schedule->position);
    order_returning_blocks(schedule, is_doomed);
    IR_FOR_BLOCKS (block, body)
        if (is_doomed[block->id] && block->predecessors.count == 1 && !is_doomed[block->dominator->id])
            add_step(schedule, block);
    IR_FOR_BLOCKS (block, body)
        if (block->last->opcode == IR_RETURN)
            add_step(schedule, block);
    for (uint32_t i = 0; i < schedule->count; i++)
        schedule->steps[i].waiting = ARENA_NEW(body->arena, uint64_t, word_count(schedule));
}

static bool is_gate(const struct schedule *schedule, const struct step *step) {
    return schedule->shapes.is_doomed[step->block->id];
}

// Notes that lanes may wait at `position` while step `running` runs. Returns whether that is news.
static bool note_waiting(struct schedule *schedule, uint32_t running, uint32_t position) {
    struct step *step = &schedule->steps[running];
    if (position == running || may_wait_at(step, position))
        return false;
    step->waiting[position / 64] |= UINT64_C(1) << position % 64;
    schedule->steps[position].is_waited_at = true;
    return true;
}

static bool keep_waiting(struct schedule *schedule, const struct step *step, uint32_t next) {
    bool changed = false;
    for (uint32_t i = 0; i < word_count(schedule); i++)
        for (uint64_t word = step->waiting[i]; word; word &= word - 1)
            changed |= note_waiting(schedule, next, 64 * i + (uint32_t)__builtin_ctzll(word));
    return changed;
}

static bool pass_on_waiting(struct schedule *schedule, const struct step *step) {
    // The step may be skipped.
    bool changed = keep_waiting(schedule, step, first_waiting(schedule, step));
    for (uint32_t i = 0; i < step->block->last->block_count && !is_gate(schedule, step); i++) {
        uint32_t next = step_after(schedule, step, i);
        uint32_t successor = successor_of(schedule, step, i);
        changed |= keep_waiting(schedule, step, next);
        changed |= note_waiting(schedule, next, successor);
        schedule->is_blended[step->block->last->blocks[i]->id] |= may_wait_at(step, successor);
    }
    return changed;
}

static bool find_more_divergence(struct schedule *schedule) {
    bool changed = false;
    schedule->shapes = find_shapes(schedule->body, schedule->is_blended);
    for (uint32_t i = 0; i < schedule->count; i++) {
        struct step *step = &schedule->steps[i];
        if (!step->diverges && !has_uniform_operands(&schedule->shapes, step->block->last)) {
            step->diverges = true;
            changed = true;
        }
    }
    return changed;
}

// The nearest dominator in the same loop, if all of its lanes come to this step.
static uint32_t find_same_lanes(const struct schedule *schedule, uint32_t position) {
    const struct step *step = &schedule->steps[position];
    struct loop *const *innermost = schedule->loops.innermost;
    const struct ir_block *above = step->block->dominator;
    while (above && innermost[above->id] != innermost[step->block->id])
        above = above->dominator;
    if (!above || is_gate(schedule, step))
        return NO_STEP;
    for (uint32_t i = schedule->position[above->id]; i < position; i++)
        for (uint32_t k = 0; k < schedule->steps[i].block->last->block_count; k++)
            if (successor_of(schedule, &schedule->steps[i], k) > position)
                return NO_STEP;
    return schedule->position[above->id];
}

static bool may_be_empty(const struct schedule *schedule, const struct step *step) {
    if (first_waiting(schedule, step) == NO_STEP)
        return false;
    bool may_be = step->is_waited_at;
    for (uint32_t i = 0; i < step->block->predecessors.count; i++) {
        const struct step *before =
            &schedule->steps[schedule->position[step->block->predecessors.items[i]->id]];
        may_be |= before->diverges || (before->may_be_empty && !before->is_skippable);
    }
    if (step->same_lanes == NO_STEP)
        return may_be;
    return schedule->steps[step->same_lanes].may_be_empty && !schedule->steps[step->same_lanes].is_skippable;
}

static bool is_harmless_when_empty(const struct schedule *schedule, const struct step *step) {
    const struct ir_value *end = step->block->last;
    const struct loop *next_loop = end->block_count ? schedule->loops.innermost[end->blocks[0]->id] : NULL;
    if (is_gate(schedule, step) || (next_loop && next_loop->header == end->blocks[0]))
        return false;
    uint32_t size = 0;
    for (const struct ir_value *value = step->block->first; value != end; value = value->next) {
        if (value->opcode != IR_PHI && (!can_speculate(value) || value->opcode == IR_INTRINSIC))
            return false;
        size += value->opcode != IR_PHI;
    }
    return size <= LARGEST_UNSKIPPED;
}

struct schedule make_schedule(struct ir_function *body) {
    struct schedule schedule = {.body = body, .loops = find_loops(body)};
    schedule.is_blended = ARENA_NEW(body->arena, bool, body->block_count);
    order_blocks(&schedule);
    while (find_more_divergence(&schedule)) {
        for (bool changed = true; changed;) {
            changed = false;
            for (uint32_t i = 0; i < schedule.count; i++)
                changed |= pass_on_waiting(&schedule, &schedule.steps[i]);
        }
    }
    for (uint32_t i = 0; i < schedule.count; i++) {
        struct step *step = &schedule.steps[i];
        step->same_lanes = find_same_lanes(&schedule, i);
        step->may_be_empty = may_be_empty(&schedule, step);
        step->is_skippable = step->may_be_empty && !is_harmless_when_empty(&schedule, step);
    }
    return schedule;
}
