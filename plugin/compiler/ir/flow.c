// Orders the blocks and finds their dominators, in the steps that ir_analyse_flow lists. The edits follow.
#include "plugin/compiler/ir/flow.h"

#include "plugin/compiler/ir/builder.h"

#define NOT_REACHED UINT32_MAX

// Lists the reachable blocks in postorder. Successors are visited last first, so that in the reverse order a
// branch's first successor comes first, as in the source.
static ir_block_list walk_in_postorder(struct ir_function *function) {
    struct visit {
        struct ir_block *block;
        uint32_t successors_left;
    } *stack = ARENA_NEW(function->arena, struct visit, function->block_count);
    ir_block_list postorder = {.items = ARENA_NEW(function->arena, struct ir_block *, function->block_count)};
    IR_FOR_BLOCKS (block, function)
        block->order = NOT_REACHED;

    uint32_t depth = 0;
    function->first->order = 0;
    stack[depth++] = (struct visit){function->first, function->first->last->block_count};
    while (depth) {
        struct visit *top = &stack[depth - 1];
        if (!top->successors_left) {
            postorder.items[postorder.count++] = top->block;
            depth--;
            continue;
        }
        struct ir_block *successor = top->block->last->blocks[--top->successors_left];
        if (successor->order == NOT_REACHED) {
            successor->order = 0;
            stack[depth++] = (struct visit){successor, successor->last->block_count};
        }
    }
    return postorder;
}

static void drop_unreached_incoming(struct ir_value *phi) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < phi->block_count; i++) {
        if (phi->blocks[i]->order == NOT_REACHED)
            continue;
        phi->blocks[kept] = phi->blocks[i];
        phi->operands[kept++] = phi->operands[i];
    }
    phi->block_count = kept;
    phi->operand_count = kept;
}

static void relink_in_reverse(struct ir_function *function, ir_block_list postorder) {
    for (uint32_t i = 0; i < postorder.count; i++) {
        struct ir_block *block = postorder.items[i];
        block->order = postorder.count - 1 - i;
        block->next = i ? postorder.items[i - 1] : NULL;
        block->previous = i + 1 < postorder.count ? postorder.items[i + 1] : NULL;
        block->predecessors.count = 0;
        block->dominator = NULL;
        block->tree_size = 1;
        IR_FOR_PHIS (phi, block)
            drop_unreached_incoming(phi);
    }
    function->last = postorder.items[0];
}

static void find_predecessors(struct ir_function *function) {
    IR_FOR_BLOCKS (block, function) {
        for (uint32_t i = 0; i < block->last->block_count; i++) {
            ir_block_list *list = &block->last->blocks[i]->predecessors;
            if (!list->count || list->items[list->count - 1] != block)
                LIST_PUSH(function->arena, *list, block);
        }
    }
}

static struct ir_block *common_dominator(struct ir_block *one, struct ir_block *other) {
    while (one != other) {
        if (one->order > other->order)
            one = one->dominator;
        else
            other = other->dominator;
    }
    return one;
}

// The iterative algorithm of Cooper, Harvey and Kennedy.
static void find_dominators(struct ir_function *function) {
    for (bool changed = true; changed;) {
        changed = false;
        for (struct ir_block *block = function->first->next; block; block = block->next) {
            struct ir_block *dominator = NULL;
            for (uint32_t i = 0; i < block->predecessors.count; i++) {
                struct ir_block *predecessor = block->predecessors.items[i];
                if (predecessor->dominator || predecessor == function->first)
                    dominator = dominator ? common_dominator(dominator, predecessor) : predecessor;
            }
            changed |= dominator != block->dominator;
            block->dominator = dominator;
        }
    }
}

static void number_dominator_tree(struct ir_function *function) {
    for (struct ir_block *block = function->last; block->dominator; block = block->previous)
        block->dominator->tree_size += block->tree_size;
    uint32_t *next_child = ARENA_NEW(function->arena, uint32_t, function->last->order + 1);
    IR_FOR_BLOCKS (block, function) {
        block->tree_position = 0;
        if (block->dominator) {
            block->tree_position = next_child[block->dominator->order];
            next_child[block->dominator->order] += block->tree_size;
        }
        next_child[block->order] = block->tree_position + 1;
    }
}

void ir_analyse_flow(struct ir_function *function) {
    relink_in_reverse(function, walk_in_postorder(function));
    find_predecessors(function);
    find_dominators(function);
    number_dominator_tree(function);
}

bool ir_dominates(const struct ir_block *above, const struct ir_block *below) {
    return below->tree_position - above->tree_position < above->tree_size;
}

void ir_rename_predecessor(struct ir_block *block, const struct ir_block *old, struct ir_block *with) {
    IR_FOR_PHIS (phi, block)
        for (uint32_t i = 0; i < phi->block_count; i++)
            if (phi->blocks[i] == old)
                phi->blocks[i] = with;
}

void ir_forget_predecessor(struct ir_block *block, const struct ir_block *old) {
    IR_FOR_PHIS (phi, block) {
        for (uint32_t i = 0; i < phi->block_count; i++) {
            if (phi->blocks[i] != old)
                continue;
            phi->blocks[i] = phi->blocks[--phi->block_count];
            phi->operands[i] = phi->operands[--phi->operand_count];
        }
    }
}

struct ir_block *ir_split_block(struct ir_value *first) {
    struct ir_block *head = first->block;
    struct ir_block *tail = ir_add_block(head->function);
    tail->first = first;
    tail->last = head->last;
    head->last = first->previous;
    *(first->previous ? &first->previous->next : &head->first) = NULL;
    first->previous = NULL;
    IR_FOR_INSTRUCTIONS (value, tail)
        value->block = tail;
    if (ir_is_terminator(tail->last))
        for (uint32_t i = 0; i < tail->last->block_count; i++)
            ir_rename_predecessor(tail->last->blocks[i], head, tail);
    return tail;
}

struct ir_block *ir_split_edge(struct ir_block *from, struct ir_block *to) {
    struct ir_block *middle = ir_add_block(from->function);
    struct ir_builder at = ir_at_end(middle, from->last->location);
    ir_jump(&at, to);
    for (uint32_t i = 0; i < from->last->block_count; i++)
        if (from->last->blocks[i] == to)
            from->last->blocks[i] = middle;
    ir_rename_predecessor(to, from, middle);
    return middle;
}

void ir_remove_block(struct ir_block *block) {
    struct ir_function *function = block->function;
    *(block->previous ? &block->previous->next : &function->first) = block->next;
    *(block->next ? &block->next->previous : &function->last) = block->previous;
}
