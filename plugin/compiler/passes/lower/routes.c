// Sends an iteration's accesses to a private or reduced variable to its own copy, by whatever route they
// come: a method, a callee, a pointer, or a lambda's capture.
//
//   runtime route %copy, %variable, 4      =>      %distance = %p - %variable
//   store %p, %x                                   store (%distance < 4 ? %copy + %distance : %p), %x
//
// Needs unwinding explicit for the first step, which marks where each iteration ends, and calls inlined for
// the second.
//
// Each part of the variable thus has two addresses, which must compare as one. A string or a list tells by
// comparing whether it points into itself.
#include "plugin/compiler/passes/lower/route_search.h"

static void mark_exits(struct ir_function *function, uint32_t route_number) {
    struct ir_value *number = ir_constant(function, IR_I32, route_number);
    IR_FOR_BLOCKS (block, function) {
        struct ir_value *exit = block->last;
        if (exit->opcode != IR_RETURN && exit->opcode != IR_RESUME)
            continue;
        bool is_paired = exit->previous && exit->previous->opcode == IR_SET_EXCEPTION;
        struct ir_builder at = ir_before(is_paired ? exit->previous : exit);
        ir_runtime(&at, RUNTIME_ROUTE_END, &number);
    }
}

// A private object is a member of its lambda, so the caller destroys it. That belongs to the iteration too: a
// list's nodes may lead back to the variable.
static bool is_destroyed_by_caller(const struct ir_value *marker) {
    const uint64_t facts = ROUTE_IS_PRIVATE | OFFLOAD_ROUTE_HAS_PARTS;
    return (marker->operands[FACTS]->bits[0] & (facts | OFFLOAD_ROUTE_BY_POINTERS_ONLY)) == facts &&
           split_address(marker->operands[COPY]).root->opcode == IR_PARAMETER;
}

static void mark_exits_of_callers(struct module *module, const struct ir_function *callee, uint32_t number) {
    IR_FOR_FUNCTIONS (function, module) {
        bool is_caller = false;
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            is_caller |= value->opcode == IR_INVOKE && value->callee == callee;
        if (is_caller)
            mark_exits(function, number);
    }
}

void mark_route_ends(struct module *module) {
    uint32_t count = 0;
    IR_FOR_FUNCTIONS (function, module) {
        ir_value_list calls = ir_collect(function, IR_RUNTIME);
        for (uint32_t i = 0; i < calls.count; i++) {
            if (!is_runtime(calls.items[i], RUNTIME_ROUTE))
                continue;
            calls.items[i]->operands[NUMBER] = ir_constant(function, IR_I32, ++count);
            if (is_destroyed_by_caller(calls.items[i]))
                mark_exits_of_callers(module, function, count);
            else
                mark_exits(function, count);
        }
    }
}

// Choosing between values, and not between addresses, lets a scalar's copy stay in a register.
static void choose_value(struct ir_value *access, struct ir_value *const *known) {
    struct ir_builder at = ir_before(access);
    struct ir_value *is_variable = ir_compare(&at, IR_EQ, access->operands[0], known[VARIABLE]);
    struct ir_value *own = ir_load(&at, accessed_type(access), known[COPY], 1);
    if (access->opcode == IR_LOAD) {
        struct ir_value *other = ir_insert(&at, ir_copy_value(at.block->function, access));
        ir_replace(access, ir_select(&at, is_variable, own, other));
        return;
    }
    ir_store(&at, known[COPY], ir_select(&at, is_variable, access->operands[1], own), 1);
    struct ir_block *rest = ir_split_block(access->next);
    struct ir_builder other = ir_at_end(ir_split_block(access), access->location);
    ir_jump(&other, rest);
    at = ir_at_end(at.block, access->location);
    ir_branch(&at, is_variable, rest, other.block);
}

static struct ir_value *pick(const struct ir_builder *at, enum ir_predicate first_if, struct ir_value *first,
                             struct ir_value *second) {
    return ir_select(at, ir_compare(at, first_if, first, second), first, second);
}

// After the copy, another puts the iteration's own bytes where the variable's have gone.
static void mend_copy(struct ir_value *copy, struct ir_value *const *known) {
    struct ir_builder at = ir_after(copy);
    struct ir_value *source = ir_reinterpret(&at, copy->operands[1], IR_I64);
    struct ir_value *variable = ir_reinterpret(&at, known[VARIABLE], IR_I64);
    struct ir_value *begin = pick(&at, IR_UGT, source, variable);
    struct ir_value *end = pick(&at, IR_ULT, ir_binary(&at, IR_ADD, source, copy->operands[2]),
                                ir_binary(&at, IR_ADD, variable, known[BYTES]));
    struct ir_value *overlaps = ir_compare(&at, IR_ULT, begin, end);
    struct ir_block *rest = ir_split_block(overlaps->next);
    struct ir_builder inside = ir_at_end(ir_add_block(rest->function), copy->location);
    at = ir_at_end(overlaps->block, copy->location);
    ir_branch(&at, overlaps, inside.block, rest);
    struct ir_value *to =
        ir_binary(&inside, IR_OFFSET, copy->operands[0], ir_binary(&inside, IR_SUB, begin, source));
    struct ir_value *from =
        ir_binary(&inside, IR_OFFSET, known[COPY], ir_binary(&inside, IR_SUB, begin, variable));
    ir_emit(&inside, IR_COPY, IR_VOID, 3,
            (struct ir_value *[]){to, from, ir_binary(&inside, IR_SUB, end, begin)})
        ->alignment = 1;
    ir_jump(&inside, rest);
}

static struct ir_value *distance_from(const struct ir_builder *at, struct ir_value *start,
                                      struct ir_value *pointer) {
    return ir_binary(at, IR_SUB, ir_reinterpret(at, pointer, IR_I64), ir_reinterpret(at, start, IR_I64));
}

// Puts the iteration's own bytes in place of the variable's.
static void mend_load(const struct route *route, struct ir_value *load, struct ir_value *const *known) {
    struct ir_builder at = ir_before(load);
    struct ir_function *function = load->block->function;
    enum ir_type type = load->type;
    enum ir_type own_type = ir_integer_type(route->bytes);
    struct ir_value *whole = ir_insert(&at, ir_copy_value(function, load));
    struct ir_value *distance = distance_from(&at, load->operands[0], known[VARIABLE]);
    struct ir_value *has_it =
        ir_compare(&at, IR_ULE, distance, ir_constant(function, IR_I64, ir_type_size(type) - route->bytes));
    struct ir_value *shift = ir_reinterpret(&at, ir_binary_constant(&at, IR_SHL, distance, 3), type);
    struct ir_value *own = ir_load(&at, own_type, ir_select(&at, has_it, known[COPY], load->operands[0]), 1);
    struct ir_value *old = ir_reinterpret(&at, ir_binary(&at, IR_LSHR, whole, shift), own_type);
    struct ir_value *change =
        ir_binary(&at, IR_SHL, ir_reinterpret(&at, ir_binary(&at, IR_XOR, own, old), type), shift);
    ir_replace(load, ir_select(&at, has_it, ir_binary(&at, IR_XOR, whole, change), whole));
}

static void redirect(const struct route *route, struct ir_value *user, uint32_t operand,
                     struct ir_value *const *known, bool is_inside) {
    enum aim aim = aim_of(route, user, operand, is_inside);
    struct ir_builder at = ir_before(user);
    struct ir_value *address = user->operands[operand];
    if (aim == AIM_AT_VARIABLE && is_inside) {
        user->operands[operand] =
            ir_offset(&at, known[COPY], split_address(address).constant - route->variable.constant);
    } else if (aim != AIM_ELSEWHERE && is_wider_load(route, user)) {
        mend_load(route, user, known);
    } else if (aim != AIM_ELSEWHERE && is_source_of_copy(user, operand)) {
        mend_copy(user, known);
    } else if (aim == AIM_UNKNOWN && is_inside && is_plain_access(user) &&
               route->bytes == ir_type_size(accessed_type(user))) {
        choose_value(user, known);
    } else if (aim != AIM_ELSEWHERE) {
        struct ir_value *distance = distance_from(&at, known[VARIABLE], address);
        user->operands[operand] = ir_select(&at, ir_compare(&at, IR_ULT, distance, known[BYTES]),
                                            ir_binary(&at, IR_OFFSET, known[COPY], distance), address);
    }
}

// The end counts, since a loop may stop there.
static struct ir_value *is_within(const struct ir_builder *at, struct ir_value *pointer,
                                  struct ir_value *const *known, uint32_t object) {
    return ir_compare(at, IR_ULE, distance_from(at, known[object], pointer), known[BYTES]);
}

// If one operand is in the variable and the other in the copy, the first moves to where the second is.
static void unmix_addresses(struct ir_value *user, struct ir_value *const *known) {
    struct ir_builder at = ir_before(user);
    struct ir_value *left = as_pointer(user->operands[0]);
    struct ir_value *right = as_pointer(user->operands[1]);
    struct ir_value *result = left;
    for (uint32_t from = COPY, to = VARIABLE; from <= VARIABLE; from++, to--) {
        struct ir_value *is_mixed =
            ir_binary(&at, IR_AND, is_within(&at, left, known, from), is_within(&at, right, known, to));
        struct ir_value *moved = ir_binary(&at, IR_OFFSET, known[to], distance_from(&at, known[from], left));
        result = ir_select(&at, is_mixed, moved, result);
    }
    user->operands[0] = ir_reinterpret(&at, result, user->operands[0]->type);
}

static bool is_reduced_list(const struct route *route) {
    return route->facts & OFFLOAD_ROUTE_STARTS_WITH_NODE && !is_private(route);
}

// Host calls, and the code that combines copies, need the copy's own address in what it keeps. A reduced map
// keeps it in its nodes too. But a pointer into a private variable may be stored elsewhere for use after the
// loop, and the address of any variable's first byte may be that of an object around it.
static void store_own_address(const struct route *route, struct ir_value *store,
                              struct ir_value *const *known) {
    struct ir_builder at = ir_before(store);
    struct ir_value *place = store->operands[0];
    struct ir_value *distance = distance_from(&at, known[VARIABLE], store->operands[1]);
    struct ir_value *is_own = ir_compare(&at, IR_ULT, distance, known[BYTES]);
    if (!is_reduced_list(route))
        is_own = ir_binary(&at, IR_AND, is_own, ir_compare(&at, IR_NE, store->operands[1], known[VARIABLE]));
    if (is_private(route)) {
        struct ir_value *is_kept = ir_binary(
            &at, IR_OR, ir_compare(&at, IR_ULT, distance_from(&at, known[VARIABLE], place), known[BYTES]),
            ir_compare(&at, IR_ULT, distance_from(&at, known[COPY], place), known[BYTES]));
        is_own = ir_binary(&at, IR_AND, is_own, is_kept);
    }
    store->operands[1] =
        ir_select(&at, is_own, ir_binary(&at, IR_OFFSET, known[COPY], distance), store->operands[1]);
}

static bool may_store_own_address(const struct route *route, const struct ir_value *user, bool is_inside) {
    return user->opcode == IR_STORE && user->operands[1]->type == IR_PTR && as_pointer(user->operands[1]) &&
           has_inner_pointers(route) &&
           (aim_of(route, user, 0, is_inside) != AIM_ELSEWHERE || (is_inside && is_in_copy(route, user, 0)));
}

// A call that has been given its operands already gets these instead.
static void tell_callee(struct ir_value *call, struct ir_value *const *known) {
    for (uint32_t i = 0; i < PASSED; i++)
        call->operands[call->operand_count - PASSED + i] = known[i];
}

static void redirect_all(const struct route *route, ir_value_list values, struct ir_value *const *known,
                         bool is_inside) {
    for (uint32_t i = 0; i < values.count; i++) {
        struct ir_value *user = values.items[i];
        if (user->block && may_mix_addresses(route, user))
            unmix_addresses(user, known);
        if (user->block && may_store_own_address(route, user, is_inside))
            store_own_address(route, user, known);
        for (uint32_t k = 0; k < user->operand_count && user->block; k++)
            if (is_address(user, k))
                redirect(route, user, k, known, is_inside);
        if (user->opcode == IR_INVOKE && route->is_told[user->callee->id])
            tell_callee(user, known);
    }
}

// A call from outside the iteration passes a variable of no bytes.
static void redirect_callees(const struct route *route) {
    IR_FOR_FUNCTIONS (function, route->module) {
        IR_FOR_ALL_INSTRUCTIONS (call, function)
            for (uint32_t i = 0; i < PASSED && call->opcode == IR_INVOKE && route->is_told[call->callee->id];
                 i++)
                ir_add_operand(call, ir_constant(function, i == BYTES ? IR_I64 : IR_PTR, 0));
        if (!route->is_told[function->id])
            continue;
        struct ir_value *known[PASSED];
        for (uint32_t i = 0; i < PASSED; i++)
            known[i] = ir_add_parameter(function, i == BYTES ? IR_I64 : IR_PTR);
        redirect_all(route, all_instructions(function), known, false);
        ir_apply_replacements(function);
    }
}

static void follow_marker(struct module *module, struct ir_value *marker) {
    struct ir_function *function = marker->block->function;
    struct loops loops = find_loops(function);
    const struct loop *loop = loops.innermost[marker->block->id];
    const struct ir_value *bytes = marker->operands[BYTES];
    struct route route = {
        .module = module,
        .marker = marker,
        .facts = (uint32_t)marker->operands[FACTS]->bits[0],
        .bytes = bytes->opcode == IR_CONSTANT ? bytes->bits[0] : 0,
        .copy = split_address(marker->operands[COPY]),
        .variable = split_address(marker->operands[VARIABLE]),
        .loop = loop ? loop->header : NULL,
        .region = find_region(marker, &loops),
        .is_called = ARENA_NEW(module->arena, bool, module->functions.count),
        .is_told = ARENA_NEW(module->arena, bool, module->functions.count),
    };
    if (marker->operands[COPY] != marker->operands[VARIABLE] && find_routes(&route)) {
        module->result->has_routes = true;
        // Nothing tells the address that its nodes keep from that of the object around it.
        if (is_reduced_list(&route) && !(route.facts & OFFLOAD_ROUTE_IS_WHOLE))
            add_problem(module, marker->location,
                        "it reduces a linked list that may be part of another object");
        redirect_callees(&route);
        redirect_all(&route, route.region, marker->operands, true);
        ir_apply_replacements(function);
    }
    ir_remove(marker);
}

static void flag_relations(struct module *module, uint32_t flag) {
    IR_FOR_FUNCTIONS (function, module)
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            value->flags =
                (value->flags & ~(uint32_t)RELATES_POINTERS) | (relates_pointers(value) ? flag : 0);
}

// An outer loop's variables go first, since an inner one may have its own of their copies.
void follow_routes(struct module *module) {
    flag_relations(module, RELATES_POINTERS);
    for (uint32_t id = module->functions.count; id-- > 0;) {
        struct ir_function *function = module->functions.items[id];
        bool has_markers = false;
        ir_analyse_flow(function);
        ir_value_list calls = ir_collect(function, IR_RUNTIME);
        for (uint32_t i = 0; i < calls.count; i++)
            if (is_runtime(calls.items[i], RUNTIME_ROUTE))
                follow_marker(module, calls.items[i]);
        for (uint32_t i = 0; i < calls.count; i++) {
            has_markers |= is_runtime(calls.items[i], RUNTIME_ROUTE_END);
            if (is_runtime(calls.items[i], RUNTIME_ROUTE_END))
                ir_remove(calls.items[i]);
        }
        if (has_markers)
            optimise(function);
    }
    flag_relations(module, 0);
}
