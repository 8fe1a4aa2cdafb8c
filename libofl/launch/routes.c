// Asks the compiler, once for each block, whether it would send any access to a copy.
#include "libofl/launch/routes.h"

#include "libofl/link/closure.h"

static bool names_variable(const struct clause *clause) {
    enum offload_clause kind = OFFLOAD_CLAUSE_KIND(clause->word);
    return kind == OFFLOAD_REDUCE || kind == OFFLOAD_PRIVATE || kind == OFFLOAD_COPIED;
}

static bool is_named_by_host_call(const struct launch *launch) {
    const struct closure *closure = launch->closure;
    for (uint32_t i = 0; i < launch->clause_count; i++)
        for (uint32_t k = 0; k < closure->host_variables.count && names_variable(&launch->clauses[i]); k++)
            if (closure->host_variables.items[k] == launch->clauses[i].address)
                return true;
    return false;
}

static bool host_may_reach_private(const struct closure *closure) {
    return closure->has_private_routes &&
           (closure->needs.host_has_pointers || closure->needs.calls_unseen_code);
}

// What such a call adds to the original is as good as what a lane adds to its copy, if calls come one at a
// time.
static bool host_may_reach_reduction(const struct closure *closure) {
    const struct thread_needs *needs = &closure->needs;
    return closure->has_reduced_routes &&
           (needs->host_has_pointers || needs->host_has_variables || needs->calls_unseen_code);
}

void bind_routes(struct launch *launch) {
    const struct closure *closure = launch->closure;
    bool takes_turns = host_may_reach_reduction(closure);
    // The thread of an asynchronous launch may go on using a private variable.
    launch->is_tied_to_thread |= closure->has_private_routes && !(launch->shape.flags & OFFLOAD_BLOCKING);
    if (is_named_by_host_call(launch) || host_may_reach_private(closure) ||
        (takes_turns && may_wait_for_lane(&closure->needs))) {
        launch->host_reason =
            "a function that runs on the host may use one of its private or reduced variables";
        launch->is_tied_to_thread = true;
    }
    launch->calls_go_home |= takes_turns;
    launch->has_home_thread |= takes_turns;
}

static bool compiler_finds_routes(const struct launch *launch) {
    struct compile_request request = closure_program(launch->closure);
    request.parameter_bytes = launch->shape.parameter_bytes;
    request.reductions = launch->shape.reductions;
    request.reduction_count = launch->shape.reduction_count;
    request.options = (struct compile_options){
        .stops_after_routes = true, .shares_memory = true, .vector_lanes = 1, .is_loop = true};
    struct arena arena = {0};
    struct compile_result result = {0};
    bool finds = !compile_kernel(&arena, &request, &result) || result.problems.count || result.has_routes;
    arena_release(&arena);
    return finds;
}

// Nearly every large program has some store that the compiler cannot rule out.
bool needs_variables_in_place(const struct launch *launch) {
    struct closure *closure = launch->closure;
    if (!closure || !(closure->has_private_routes || closure->has_reduced_routes))
        return !closure;
    if (closure->routes == ROUTES_UNKNOWN)
        closure->routes =
            closure_is_large(closure) || host_may_reach_reduction(closure) || compiler_finds_routes(launch)
                ? ROUTES_FOUND
                : ROUTES_RULED_OUT;
    return closure->routes == ROUTES_FOUND;
}
