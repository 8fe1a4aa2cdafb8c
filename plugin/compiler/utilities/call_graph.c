// Tarjan's strongly connected components, with an explicit stack.
#include "plugin/compiler/utilities/call_graph.h"

struct visit {
    uint32_t number; // in order of discovery, from 1
    uint32_t lowest; // number that it can reach among the unfinished
    bool is_finished;
    ir_value_list calls;
    uint32_t next_call;
    struct call_graph_node node;
};

struct search {
    struct arena *arena;
    struct visit *visits; // by the functions' old ids
    uint32_t discovered;
    ir_function_list path;
    ir_function_list unfinished;
    ir_function_list finished;
};

static void discover(struct search *search, struct ir_function *function) {
    struct visit *visit = &search->visits[function->id];
    visit->number = ++search->discovered;
    visit->lowest = visit->number;
    visit->calls = ir_collect(function, IR_INVOKE);
    LIST_PUSH(search->arena, search->path, function);
    LIST_PUSH(search->arena, search->unfinished, function);
}

static void finish_cycle(struct search *search, const struct ir_function *head) {
    bool has_others = search->unfinished.items[search->unfinished.count - 1] != head;
    for (struct ir_function *member = NULL; member != head;) {
        member = search->unfinished.items[--search->unfinished.count];
        struct visit *visit = &search->visits[member->id];
        visit->is_finished = true;
        visit->node.cycle = head->id;
        visit->node.is_recursive |= has_others;
        LIST_PUSH(search->arena, search->finished, member);
    }
}

static void step(struct search *search) {
    struct ir_function *function = search->path.items[search->path.count - 1];
    struct visit *visit = &search->visits[function->id];
    if (visit->next_call == visit->calls.count) {
        search->path.count--;
        if (visit->lowest == visit->number)
            finish_cycle(search, function);
        return;
    }
    struct ir_function *callee = visit->calls.items[visit->next_call]->callee;
    struct visit *next = &search->visits[callee->id];
    if (!next->number) {
        discover(search, callee); // and come back to this call afterwards
        return;
    }
    visit->next_call++;
    next->node.call_count++;
    next->node.is_recursive |= callee == function;
    if (!next->is_finished && next->lowest < visit->lowest)
        visit->lowest = next->lowest;
}

struct call_graph_node *order_functions(struct module *module) {
    struct search search = {.arena = module->arena};
    search.visits = ARENA_NEW(module->arena, struct visit, module->functions.count);
    for (uint32_t i = 0; i <= module->other_roots.count; i++) {
        discover(&search, i < module->other_roots.count ? module->other_roots.items[i] : module->root);
        while (search.path.count)
            step(&search);
    }

    module->functions = search.finished;
    struct call_graph_node *nodes = ARENA_NEW(module->arena, struct call_graph_node, search.finished.count);
    for (uint32_t i = 0; i < search.finished.count; i++) {
        nodes[i] = search.visits[search.finished.items[i]->id].node;
        search.finished.items[i]->id = i;
    }
    return nodes;
}
