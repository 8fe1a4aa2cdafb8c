// Chooses what the kernel of a large program leaves out. Such a call runs on the host, so any choice is
// right.
//
// The calls that have been reached stay. So do those that the host cannot make for a lane. While there is
// room, so do the others that are nearest to these, direct calls first, unless they would close a cycle.
#include "plugin/compiler/passes/link/link.h"

#include <stdlib.h>

// Code that never runs still takes registers from the rest, so the room is a part of what must stay.
enum { LEAST_ROOM = LARGEST_WHOLE_PROGRAM / 2, ROOM_DIVISOR = 4 };

struct node {
    LIST(struct link_edge *) calls;
    bool is_kept;
    bool is_reached;
    bool keeps_all_callers;
    bool is_tied; // it, or a function that it may call, must run in the lane
    uint32_t visit;
};

struct choice {
    struct arena *arena;
    const struct linker *whole;
    struct node *nodes; // by position in the request
    LIST(uint32_t) kept_functions;
    LIST(struct link_edge *) kept_calls;
    uint64_t size; // of the kept functions
    uint64_t room; // for them
    LIST(uint32_t) pending;
    uint32_t visit;
};

int compare_edges(const void *a, const void *b) {
    const struct compile_edge *one = a;
    const struct compile_edge *other = b;
    if (one->caller != other->caller)
        return one->caller < other->caller ? -1 : 1;
    return (one->callee > other->callee) - (one->callee < other->callee);
}

static bool has_edge(const struct compile_edge *sorted, uint32_t count, uint32_t caller, uint32_t callee) {
    return count &&
           bsearch(&(struct compile_edge){caller, callee}, sorted, count, sizeof *sorted, compare_edges);
}

// Through pointers too: whatever a function on the host calls runs there as well.
static void spread_ties(struct choice *choice) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < choice->whole->edges.count; i++) {
            const struct link_edge *edge = &choice->whole->edges.items[i];
            bool spreads = choice->nodes[edge->callee].is_tied;
            changed |= spreads && !choice->nodes[edge->caller].is_tied;
            choice->nodes[edge->caller].is_tied |= spreads;
        }
    }
}

static bool must_keep(const struct choice *choice, const struct link_edge *edge) {
    const struct compile_request *request = choice->whole->module->request;
    const struct node *callee = &choice->nodes[edge->callee];
    return !edge->has_host_code || callee->is_tied || callee->keeps_all_callers ||
           has_edge(request->reached, request->reached_count, edge->caller, edge->callee);
}

static void keep_function(struct choice *choice, uint32_t function) {
    if (choice->nodes[function].is_kept)
        return;
    choice->nodes[function].is_kept = true;
    choice->size += choice->whole->sizes[function];
    LIST_PUSH(choice->arena, choice->kept_functions, function);
}

static void keep_call(struct choice *choice, struct link_edge *edge) {
    edge->is_kept = true;
    LIST_PUSH(choice->arena, choice->kept_calls, edge);
    keep_function(choice, edge->callee);
}

// Keeps what the kept functions from number `first` on cannot do without.
static void keep_needed(struct choice *choice, uint32_t first, uint64_t largest_size) {
    for (uint32_t i = first; i < choice->kept_functions.count && choice->size <= largest_size; i++) {
        const struct node *node = &choice->nodes[choice->kept_functions.items[i]];
        for (uint32_t k = 0; k < node->calls.count; k++)
            if (must_keep(choice, node->calls.items[k]))
                keep_call(choice, node->calls.items[k]);
    }
}

static bool closes_cycle(struct choice *choice, const struct link_edge *edge) {
    choice->visit++;
    choice->pending.count = 0;
    LIST_PUSH(choice->arena, choice->pending, edge->callee);
    while (choice->pending.count) {
        uint32_t function = choice->pending.items[--choice->pending.count];
        struct node *node = &choice->nodes[function];
        if (function == edge->caller)
            return true;
        for (uint32_t k = 0; k < node->calls.count && node->visit != choice->visit; k++)
            if (node->calls.items[k]->is_kept)
                LIST_PUSH(choice->arena, choice->pending, node->calls.items[k]->callee);
        node->visit = choice->visit;
    }
    return false;
}

static void try_to_keep(struct choice *choice, struct link_edge *edge) {
    struct choice before = *choice;
    uint64_t largest_size = choice->room;
    keep_call(choice, edge);
    keep_needed(choice, before.kept_functions.count, largest_size);
    bool fits = choice->size <= largest_size;
    for (uint32_t i = before.kept_calls.count; i < choice->kept_calls.count && fits; i++)
        fits = !closes_cycle(choice, choice->kept_calls.items[i]);
    if (fits)
        return;
    while (choice->kept_calls.count > before.kept_calls.count)
        choice->kept_calls.items[--choice->kept_calls.count]->is_kept = false;
    while (choice->kept_functions.count > before.kept_functions.count)
        choice->nodes[choice->kept_functions.items[--choice->kept_functions.count]].is_kept = false;
    choice->size = before.size;
}

// A function that never returns reports an error, which ends in a host call anyway.
static bool can_return(const struct ir_function *function) {
    IR_FOR_BLOCKS (block, function)
        if (block->last->opcode == IR_RETURN)
            return true;
    return false;
}

// The list of kept functions grows as it is read, so the nearest come first.
static void fill_up(struct choice *choice) {
    for (uint32_t i = 0; i < choice->kept_functions.count; i++) {
        const struct node *node = &choice->nodes[choice->kept_functions.items[i]];
        for (uint32_t k = 0; k < node->calls.count; k++) {
            struct link_edge *edge = node->calls.items[k];
            bool is_likely = edge->is_direct || choice->nodes[edge->callee].is_reached;
            if (!edge->is_kept && is_likely && can_return(choice->whole->loaded[edge->callee]))
                try_to_keep(choice, edge);
        }
    }
}

void choose_kept_calls(const struct linker *whole, struct linker *linker) {
    const struct compile_request *request = whole->module->request;
    struct choice choice = {.arena = linker->module->arena, .whole = whole};
    choice.nodes = ARENA_NEW(choice.arena, struct node, request->function_count);
    for (uint32_t i = 0; i < request->function_count; i++)
        choice.nodes[i].is_tied = whole->is_tied[i];
    for (uint32_t i = 0; i < whole->edges.count; i++)
        LIST_PUSH(choice.arena, choice.nodes[whole->edges.items[i].caller].calls, &whole->edges.items[i]);
    for (uint32_t i = 0; i < request->reached_count; i++) {
        choice.nodes[request->reached[i].callee].is_reached = true;
        choice.nodes[request->reached[i].callee].keeps_all_callers |=
            request->reached[i].caller == COMPILE_NONE;
    }
    spread_ties(&choice);
    keep_function(&choice, 0);
    keep_needed(&choice, 0, UINT64_MAX);
    choice.room = choice.size + choice.size / ROOM_DIVISOR;
    if (choice.room < LEAST_ROOM)
        choice.room = LEAST_ROOM;
    fill_up(&choice);

    linker->leaves_calls_out = true;
    linker->kept_count = choice.kept_calls.count;
    linker->kept = ARENA_NEW(choice.arena, struct compile_edge, linker->kept_count);
    for (uint32_t i = 0; i < linker->kept_count; i++)
        linker->kept[i] =
            (struct compile_edge){choice.kept_calls.items[i]->caller, choice.kept_calls.items[i]->callee};
    qsort(linker->kept, linker->kept_count, sizeof *linker->kept, compare_edges);
}

bool keeps_call(const struct linker *linker, uint32_t callee) {
    return !linker->leaves_calls_out || has_edge(linker->kept, linker->kept_count, linker->caller, callee);
}
