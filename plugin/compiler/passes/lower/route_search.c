// Finds the accesses that may reach a private or reduced variable by another route than its name.
//
// An access needs no test if its alias class or its address rules the variable out, or in. A reduction needs
// none at all if no store can reach the variable and the copy is only updated: what an iteration merely reads
// elsewhere cannot be a partial result.
#include "plugin/compiler/passes/lower/route_search.h"

enum { DEEPEST_INDEX = 8 };

ir_value_list find_region(struct ir_value *marker, const struct loops *loops) {
    struct arena *arena = marker->block->function->arena;
    bool *is_seen = ARENA_NEW(arena, bool, marker->block->function->block_count);
    ir_value_list region = {0};
    ir_value_list starts = {0};
    LIST_PUSH(arena, starts, marker->next);
    while (starts.count) {
        for (struct ir_value *value = starts.items[--starts.count]; value && value != marker;
             value = value->next) {
            if (is_runtime(value, RUNTIME_ROUTE_END) &&
                value->operands[0]->bits[0] == marker->operands[NUMBER]->bits[0])
                break;
            if (!is_runtime(value, RUNTIME_ROUTE) ||
                loops->innermost[value->block->id] != loops->innermost[marker->block->id])
                LIST_PUSH(arena, region, value);
            for (uint32_t i = 0; i < value->block_count && ir_is_terminator(value); i++) {
                // The caller's clean-up is also reached if making a copy throws.
                bool is_shared = marker->operands[FACTS]->bits[0] & ROUTE_IS_PRIVATE &&
                                 !ir_dominates(marker->block, value->blocks[i]);
                if (!is_seen[value->blocks[i]->id] && !is_shared)
                    LIST_PUSH(arena, starts, value->blocks[i]->first);
                is_seen[value->blocks[i]->id] = true;
            }
        }
    }
    return region;
}

ir_value_list all_instructions(struct ir_function *function) {
    ir_value_list all = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        LIST_PUSH(function->arena, all, value);
    return all;
}

static void add_callees(struct route *route, ir_value_list values, ir_function_list *pending) {
    for (uint32_t i = 0; i < values.count; i++) {
        struct ir_function *callee = values.items[i]->opcode == IR_INVOKE ? values.items[i]->callee : NULL;
        if (callee && !route->is_called[callee->id]) {
            route->is_called[callee->id] = true;
            LIST_PUSH(route->module->arena, *pending, callee);
        }
    }
}

bool is_address(const struct ir_value *user, uint32_t operand) {
    if (user->opcode == IR_HOST_CALL)
        return operand > 0 && user->operands[operand]->type == IR_PTR;
    if (is_runtime(user, RUNTIME_ROUTE))
        return operand == VARIABLE;
    return user->opcode >= IR_LOAD && user->opcode <= IR_COMPARE_EXCHANGE &&
           operand <= (user->opcode == IR_COPY);
}

bool is_private(const struct route *route) {
    return route->facts & ROUTE_IS_PRIVATE;
}

static bool is_counter(const struct route *route, const struct ir_value *value) {
    if (route->loop)
        return value->block == route->loop && value->flags & IR_INDEPENDENT;
    return route->marker->block->function == route->module->root && value->opcode == IR_PARAMETER &&
           value->type == IR_I64;
}

// Whether the integer is a multiple of the iteration's number, plus something else.
static bool follows_counter(const struct route *route, struct ir_value *value) {
    struct ir_value *pending[1 << DEEPEST_INDEX] = {value};
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; i++) {
        enum ir_opcode opcode = pending[i]->opcode;
        if (is_counter(route, pending[i]))
            return true;
        uint32_t parts = (opcode >= IR_ADD && opcode <= IR_MUL)
                             ? 2
                             : opcode == IR_SHL || (opcode >= IR_TRUNC && opcode <= IR_SEXT);
        // A narrow integer comes round again.
        for (uint32_t k = 0; k < parts && count < 1 << DEEPEST_INDEX && pending[i]->type >= IR_I32; k++)
            pending[count++] = pending[i]->operands[k];
    }
    return false;
}

// Such an access is to an array that the loop goes through. If the variable is a scalar, that is another
// array. If it is a reduced array, the iteration has that element of the original to itself.
static bool is_own_element(const struct route *route, const struct ir_value *access,
                           const struct address *address) {
    bool is_single = (access->opcode == IR_LOAD || access->opcode == IR_STORE) &&
                     (!is_private(route) || route->bytes == ir_type_size(accessed_type(access)));
    for (uint32_t i = 0; i < address->term_count && is_single; i++)
        if (follows_counter(route, address->terms[i].value))
            return true;
    return false;
}

static bool has_same_root(const struct address *one, const struct address *other) {
    return one->root == other->root ||
           (one->root->opcode == IR_RELOCATION && other->root->opcode == IR_RELOCATION &&
            one->root->index == other->root->index);
}

// The pointers that `iteration` takes are to accumulators.
static bool is_local_object(const struct route *route, const struct ir_value *root,
                            const struct ir_value *user) {
    return root->opcode == IR_SLOT ||
           (root->opcode == IR_PARAMETER && user->block->function == route->module->root);
}

bool is_wider_load(const struct route *route, const struct ir_value *user) {
    return is_private(route) && user->opcode == IR_LOAD && is_plain_access(user) &&
           user->alias == IR_ALIAS_ANY && ir_is_integer(user->type) &&
           ir_type_size(user->type) > route->bytes && ir_integer_type(route->bytes) != IR_VOID;
}

static bool has_other_type(const struct route *route, const struct ir_value *user) {
    if ((user->opcode != IR_LOAD && user->opcode != IR_STORE) || is_wider_load(route, user))
        return false;
    return user->flags & IR_CAPTURED || (route->bytes && ir_type_size(accessed_type(user)) > route->bytes) ||
           (user->alias != IR_ALIAS_ANY && !(route->facts >> user->alias & 1));
}

bool is_source_of_copy(const struct ir_value *user, uint32_t operand) {
    return user->opcode == IR_COPY && operand == 1;
}

// A copy may be of a whole object that has the variable in it.
static enum aim aim_at_offset(const struct route *route, const struct ir_value *user, uint32_t operand,
                              int64_t offset) {
    bool starts_inside = (uint64_t)offset < route->bytes;
    if (is_wider_load(route, user))
        return (uint64_t)-offset < ir_type_size(user->type) ? AIM_UNKNOWN : AIM_ELSEWHERE;
    if (!is_source_of_copy(user, operand))
        return starts_inside ? AIM_AT_VARIABLE : AIM_ELSEWHERE;
    const struct ir_value *length = user->operands[2];
    if (length->opcode != IR_CONSTANT)
        return starts_inside || offset < 0 ? AIM_UNKNOWN : AIM_ELSEWHERE;
    int64_t end = offset + ir_signed_value(length);
    if (offset >= (int64_t)route->bytes || end <= 0)
        return AIM_ELSEWHERE;
    return starts_inside && end <= (int64_t)route->bytes ? AIM_AT_VARIABLE : AIM_UNKNOWN;
}

enum aim aim_of(const struct route *route, const struct ir_value *user, uint32_t operand, bool is_inside) {
    struct address address = split_address(user->operands[operand]);
    enum ir_opcode root = address.root->opcode;
    enum ir_opcode own_root = route->variable.root->opcode;
    if ((is_inside && has_same_root(&address, &route->copy)) || root == IR_CONSTANT || root == IR_UNDEFINED)
        return AIM_ELSEWHERE;
    bool is_related = (is_inside || root == IR_RELOCATION) && has_same_root(&address, &route->variable);
    if (is_related && route->bytes && differ_by_constant(&address, &route->variable))
        return aim_at_offset(route, user, operand, address.constant - route->variable.constant);
    bool is_object = own_root == IR_RELOCATION || is_local_object(route, route->variable.root, route->marker);
    if (!is_related && root == IR_RELOCATION && (is_object || route->facts & OFFLOAD_ROUTE_BY_POINTERS_ONLY))
        return AIM_ELSEWHERE;
    // An outer loop's route may have made the variable's address a choice between its copy and the original.
    if (!is_related && is_local_object(route, address.root, user) &&
        !(is_inside && (own_root == IR_SELECT || own_root == IR_PHI)))
        return AIM_ELSEWHERE;
    return has_other_type(route, user) || (is_inside && is_own_element(route, user, &address)) ? AIM_ELSEWHERE
                                                                                               : AIM_UNKNOWN;
}

static bool may_write(const struct ir_value *user, uint32_t operand, const bool *is_doomed) {
    // Such a call prints a message, or ends the program.
    if (user->opcode == IR_HOST_CALL)
        return !is_doomed[user->block->id] &&
               split_address(user->operands[operand]).root->opcode != IR_RELOCATION;
    return user->opcode != IR_LOAD && (operand == 0 || user->opcode == IR_RUNTIME);
}

bool has_inner_pointers(const struct route *route) {
    return route->facts & OFFLOAD_ROUTE_HAS_PARTS &&
           (is_private(route) || route->facts & (1U << IR_ALIAS_POINTER | 1U << IR_ALIAS_ANY));
}

struct ir_value *as_pointer(struct ir_value *value) {
    value = value->opcode == IR_BITCAST && value->type == IR_I64 ? value->operands[0] : value;
    return value->type == IR_PTR && value->opcode != IR_CONSTANT ? value : NULL;
}

bool relates_pointers(const struct ir_value *value) {
    return (value->opcode == IR_COMPARE || value->opcode == IR_SUB) && as_pointer(value->operands[0]) &&
           as_pointer(value->operands[1]);
}

bool may_mix_addresses(const struct route *route, const struct ir_value *value) {
    if (!(value->flags & RELATES_POINTERS) || !relates_pointers(value) || !has_inner_pointers(route))
        return false;
    struct address left = split_address(as_pointer(value->operands[0]));
    struct address right = split_address(as_pointer(value->operands[1]));
    return !has_same_root(&left, &right);
}

// A set of these.
enum { MAY_REACH = 1, MAY_CHANGE = 2, MAY_MIX = 4 };

static uint32_t reach_of(const struct route *route, ir_value_list values, bool is_inside) {
    uint32_t reach = 0;
    const bool *is_doomed = values.count ? find_doomed_blocks(values.items[0]->block->function) : NULL;
    for (uint32_t i = 0; i < values.count; i++) {
        const struct ir_value *user = values.items[i];
        reach |= may_mix_addresses(route, user) ? MAY_MIX : 0;
        for (uint32_t k = 0; k < user->operand_count; k++) {
            enum aim aim = is_address(user, k) ? aim_of(route, user, k, is_inside) : AIM_ELSEWHERE;
            if (aim != AIM_ELSEWHERE)
                reach |=
                    MAY_REACH | (aim == AIM_AT_VARIABLE || may_write(user, k, is_doomed) ? MAY_CHANGE : 0);
        }
    }
    return reach;
}

bool is_in_copy(const struct route *route, const struct ir_value *user, uint32_t operand) {
    struct address address = split_address(user->operands[operand]);
    return has_same_root(&address, &route->copy);
}

// Whether each store to the copy is of a constant, or comes after a load from it. Otherwise the old value may
// have come by another route, as in `best = max(get_best(), x)`.
static bool only_updates_copy(const struct route *route) {
    ir_value_list reads = {0};
    for (uint32_t i = 0; i < route->region.count; i++) {
        struct ir_value *value = route->region.items[i];
        if ((value->opcode == IR_LOAD || value->opcode == IR_COPY) &&
            is_in_copy(route, value, value->opcode == IR_COPY))
            LIST_PUSH(route->module->arena, reads, value);
        if ((value->opcode != IR_STORE && value->opcode != IR_COPY) || !is_in_copy(route, value, 0))
            continue;
        bool is_update = value->operands[1]->opcode == IR_CONSTANT;
        for (uint32_t k = 0; k < reads.count && !is_update; k++)
            is_update = ir_dominates(reads.items[k]->block, value->block);
        if (!is_update)
            return false;
    }
    return true;
}

bool find_routes(struct route *route) {
    struct module *module = route->module;
    uint32_t reach = reach_of(route, route->region, true);
    ir_function_list callees = {0};
    add_callees(route, route->region, &callees);
    for (uint32_t i = 0; i < callees.count; i++) {
        ir_analyse_flow(callees.items[i]);
        ir_value_list values = all_instructions(callees.items[i]);
        uint32_t of_callee = reach_of(route, values, false);
        route->is_told[callees.items[i]->id] = of_callee;
        reach |= of_callee;
        add_callees(route, values, &callees);
    }
    if (!(reach & MAY_REACH) || !(is_private(route) || reach & MAY_CHANGE || !only_updates_copy(route)))
        return false;
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_FUNCTIONS (function, module) {
            IR_FOR_ALL_INSTRUCTIONS (call, function) {
                bool spreads = call->opcode == IR_INVOKE && route->is_told[call->callee->id] &&
                               route->is_called[function->id];
                changed |= spreads && !route->is_told[function->id];
                route->is_told[function->id] |= spreads;
            }
        }
    }
    return true;
}
