// Gives the host's result where a kernel would come to a statement that could not be translated.
//
//   f(%x): branch %wide to b1, b2        f(%x): branch %wide to b1, b2
//      b1: unsupported            =>        b1: %r = host_call f (%x); return %r
//
// The host runs the function from its start. So this is done at the statement only if nothing on the way
// there has had an effect, and otherwise at the function's start. If the host cannot run it for a lane, each
// call of it counts as such a statement. If that reaches the block's own code, there is no kernel, and the
// host runs the block.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/ir/signature.h"
#include "plugin/compiler/passes/link/link.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"

#include <string.h>

enum { ENTRY_X = 2, ENTRY_Z = 4 }; // among an entry's parameters

struct function_facts {
    bool has_effects;
    bool is_tied;                    // it would do something else in a host call
    bool is_the_block;               // the entry, or the one function that it only passes on to
    uint32_t host_relocation;        // plus one; 0 if unknown
    const struct ir_value *obstacle; // set once it is known that neither side can run it for a lane
};

struct search {
    struct module *module;
    struct function_facts *facts; // by id
};

// Those that leave the block's frames would leave the host's threads too, so they stay failures. So does a
// table that would give the host's labels to calls that stay on the device.
static bool is_for_host(const struct ir_value *value) {
    static const char *const failures[] = {
        "longjmp",
        "__builtin_longjmp",
        "setcontext",
        "swapcontext",
        "a goto out of a nested function",
        "pthread_exit",
        "_Unwind_ForcedUnwind",
        "inline assembly that traps",
        "a static table of labels that is not const",
    };
    for (size_t i = 0; i < sizeof failures / sizeof *failures && value->opcode == IR_UNSUPPORTED; i++)
        if (strcmp(value->name, failures[i]) == 0)
            return false;
    return value->opcode == IR_UNSUPPORTED;
}

// The first, or null.
static const struct ir_value *find_statement(const struct ir_function *function) {
    IR_FOR_BLOCKS (block, function)
        if (is_for_host(block->last))
            return block->last;
    return NULL;
}

static bool has_lasting_effect(const struct search *search, struct ir_value *value) {
    if (value->opcode == IR_INVOKE)
        return search->facts[value->callee->id].has_effects;
    bool writes = value->opcode == IR_STORE || value->opcode == IR_COPY || value->opcode == IR_FILL;
    if (writes && !(value->flags & IR_VOLATILE))
        return split_address(value->operands[0]).root->opcode != IR_SLOT;
    return ir_has_effect(value) && !ir_is_terminator(value);
}

static void spread_facts(const struct search *search) {
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_FUNCTIONS (function, search->module) {
            struct function_facts *own = &search->facts[function->id];
            struct function_facts before = *own;
            IR_FOR_ALL_INSTRUCTIONS (value, function) {
                own->has_effects |= has_lasting_effect(search, value) || value->opcode == IR_UNSUPPORTED;
                own->is_tied |= value->opcode == IR_INVOKE && search->facts[value->callee->id].is_tied;
            }
            changed |= own->has_effects != before.has_effects || own->is_tied != before.is_tied;
        }
    }
}

static void note_block(const struct search *search) {
    const struct ir_function *function = search->module->root;
    while (function && !search->facts[function->id].is_the_block) {
        search->facts[function->id].is_the_block = true;
        ir_value_list calls = ir_collect((struct ir_function *)function, IR_INVOKE);
        function =
            calls.count == 1 && calls.items[0]->block == function->first ? calls.items[0]->callee : NULL;
    }
}

// `functions` is what the linker loaded, less those that have since been dropped.
static void gather_facts(const struct search *search, const struct linker *linker,
                         struct ir_function *const *functions) {
    const struct compile_request *request = search->module->request;
    for (uint32_t i = 0; i < request->function_count; i++) {
        const struct compile_function *source = &request->functions[i];
        if (functions[i]) {
            struct function_facts *own = &search->facts[functions[i]->id];
            // What follows the statement was never translated, and may use a private variable.
            own->is_tied = linker->is_tied[i] || request->has_private_statics;
            own->host_relocation = source->domain_relocation != COMPILE_NONE ? source->domain_relocation + 1
                                                                             : own->host_relocation;
        }
        for (uint32_t k = 0; k < source->symbol_count; k++) {
            const struct compile_symbol *symbol = &source->symbols[k];
            if (symbol->has_host_code && functions[symbol->function])
                search->facts[functions[symbol->function]->id].host_relocation = symbol->relocation + 1;
        }
    }
    spread_facts(search);
    note_block(search);
}

static bool is_wide_vector(const struct ir_item *item) {
    return item->size > 16 && item->classes[0] == 'S';
}

static bool host_can_run(const struct search *search, const struct ir_function *function) {
    const struct function_facts *own = &search->facts[function->id];
    struct ir_signature signature;
    if (!own->host_relocation || own->is_tied ||
        !ir_parse_signature(function->arena, function->signature, &signature))
        return false;
    for (uint32_t i = 0; i < signature.arguments.count; i++)
        if (is_wide_vector(&signature.arguments.items[i]))
            return false;
    return !signature.is_variadic && !is_wide_vector(&signature.result);
}

// Whether each of the statements is reached with no effect on the way.
static bool can_start_again(const struct search *search, struct ir_function *function) {
    bool *follows_effect = ARENA_NEW(function->arena, bool, function->block_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_BLOCKS (block, function) {
            bool has_effect = follows_effect[block->id];
            IR_FOR_INSTRUCTIONS (value, block)
                has_effect = has_effect || has_lasting_effect(search, value);
            if (has_effect && is_for_host(block->last))
                return false;
            for (uint32_t i = 0; i < block->last->block_count && has_effect; i++) {
                changed |= !follows_effect[block->last->blocks[i]->id];
                follows_effect[block->last->blocks[i]->id] = true;
            }
        }
    }
    return true;
}

static bool can_return(const struct ir_function *function) {
    IR_FOR_BLOCKS (block, function)
        if (block->last->opcode == IR_RETURN)
            return true;
    return false;
}

// Ends the block before this instruction, and gives a builder for its new end.
static struct ir_builder cut_at(struct ir_value *first_dropped, struct ir_location location) {
    struct ir_block *block = first_dropped->block;
    ir_split_block(first_dropped);
    return ir_at_end(block, location);
}

// An entry's host code takes an offload_row after its indices, and its static chain after that.
static void add_row_of_one(struct ir_value *call) {
    struct ir_function *entry = call->block->function;
    struct ir_builder at = ir_before(call);
    struct ir_value *row = ir_add_slot(entry, 2 * sizeof(uint64_t), sizeof(uint64_t));
    ir_store(&at, row, entry->parameters.items[ENTRY_X], sizeof(uint64_t));
    ir_add_operand(call, row);
    call->signature = entry->parameters.count > ENTRY_Z + 1 ? "v(pplllpc)" : "v(pplllp)";
}

static void call_own_host_code(const struct search *search, struct ir_value *instead_of,
                               struct ir_location location) {
    struct ir_function *function = instead_of->block->function;
    struct ir_builder at = cut_at(instead_of, location);
    struct ir_value *target = ir_symbol(function, search->facts[function->id].host_relocation - 1);
    target->opcode = IR_RELOCATION;
    target->name = function->name;
    struct ir_value *call = ir_unary(&at, IR_HOST_CALL, function->result, target);
    call->signature = function->signature;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        ir_add_operand(call, function->parameters.items[i]);
        if (function->flags & IR_FUNCTION_ENTRY && i == ENTRY_Z)
            add_row_of_one(call);
    }
    call->name = function->name;
    call->flags = IR_VOLATILE;
    ir_return(&at, function->result == IR_VOID ? NULL : call);
}

// Returns false if the function's callers have to deal with it.
static bool leave_to_host(const struct search *search, struct ir_function *function,
                          const struct ir_value *first) {
    bool starts_again = can_start_again(search, function);
    // A host call for every iteration would be much slower than the host itself.
    bool is_always_on_host = !starts_again || !can_return(function);
    if (!host_can_run(search, function) || (is_always_on_host && search->facts[function->id].is_the_block))
        return false;
    add_report(search->module, first->location,
               arena_format(function->arena,
                            starts_again ? "if it comes to %s, '%s' runs on the host"
                                         : "since it may come to %s, '%s' always runs on the host",
                            first->name, function->source_name));
    if (!starts_again) {
        call_own_host_code(search, function->first->first, first->location);
        ir_analyse_flow(function);
    }
    ir_value_list statements = ir_collect(function, IR_UNSUPPORTED);
    for (uint32_t i = 0; i < statements.count; i++)
        if (is_for_host(statements.items[i]))
            call_own_host_code(search, statements.items[i], statements.items[i]->location);
    simplify(function);
    return true;
}

static void refuse_calls_of_obstacles(const struct search *search, struct ir_function *function) {
    ir_value_list calls = ir_collect(function, IR_INVOKE);
    for (uint32_t i = 0; i < calls.count; i++) {
        const struct ir_value *obstacle = search->facts[calls.items[i]->callee->id].obstacle;
        if (!obstacle)
            continue;
        struct ir_builder at = cut_at(calls.items[i], obstacle->location);
        ir_emit(&at, IR_UNSUPPORTED, IR_VOID, 0, NULL)->name = obstacle->name;
    }
    ir_analyse_flow(function);
}

void leave_untranslated_to_host(const struct linker *linker) {
    struct module *module = linker->module;
    bool has_any = false;
    IR_FOR_FUNCTIONS (function, module)
        has_any = has_any || find_statement(function);
    if (!has_any || module->result->problems.count)
        return;
    fold_constant_results(module);
    order_functions(module);
    struct ir_function **functions =
        ARENA_NEW(module->arena, struct ir_function *, module->request->function_count);
    for (uint32_t i = 0; i < module->request->function_count; i++)
        if (linker->loaded[i] && function_at(module, linker->loaded[i]->id) == linker->loaded[i])
            functions[i] = linker->loaded[i];
    struct search search = {module, ARENA_NEW(module->arena, struct function_facts, module->functions.count)};
    gather_facts(&search, linker, functions);

    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_FUNCTIONS (function, module) {
            struct function_facts *own = &search.facts[function->id];
            if (own->obstacle)
                continue;
            refuse_calls_of_obstacles(&search, function);
            const struct ir_value *first = find_statement(function);
            if (first && !leave_to_host(&search, function, first)) {
                own->obstacle = first;
                changed = true;
            }
        }
    }
    const struct ir_value *obstacle = search.facts[module->root->id].obstacle;
    if (obstacle)
        add_problem(module, obstacle->location,
                    arena_format(module->arena, "it may come to %s", obstacle->name));
}
