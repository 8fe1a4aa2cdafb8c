// Gives the host's result where a kernel would come to a statement that could not be translated.
//
//   f(%x): branch %wide to b1, b2        f(%x): branch %wide to b1, b2
//      b1: unsupported            =>        b1: %r = host_call f (%x); return %r
//
// The host runs the function from its start. So this is done at the statement only if nothing on the way
// there has had an effect, and otherwise at the function's start. If the host cannot run it for a lane, each
// call of it counts as such a statement. If that reaches the block's own code, there is no kernel, and the
// host runs the block.
#include "plugin/compiler/passes/link/host_versions.h"
#include "plugin/compiler/passes/passes.h"

#include <string.h>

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

// Whether each of the statements is reached with no effect on the way.
static bool can_start_again(const struct host_versions *versions, struct ir_function *function) {
    bool *follows_effect = ARENA_NEW(function->arena, bool, function->block_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_BLOCKS (block, function) {
            bool has_effect = follows_effect[block->id];
            IR_FOR_INSTRUCTIONS (value, block)
                has_effect = has_effect || has_lasting_effect(versions, value);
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

// Returns false if the function's callers have to deal with it.
static bool leave_to_host(const struct host_versions *versions, struct ir_function *function,
                          const struct ir_value *first) {
    bool starts_again = can_start_again(versions, function);
    // A host call for every iteration would be much slower than the host itself.
    bool is_always_on_host = !starts_again || !can_return(function);
    if (!host_can_run(versions, function) ||
        (is_always_on_host && versions->facts[function->id].is_the_block))
        return false;
    add_report(versions->module, first->location,
               arena_format(function->arena,
                            starts_again ? "if it comes to %s, '%s' runs on the host"
                                         : "since it may come to %s, '%s' always runs on the host",
                            first->name, function->source_name));
    if (!starts_again) {
        call_own_host_code(versions, function->first->first, first->location);
        ir_analyse_flow(function);
    }
    ir_value_list statements = ir_collect(function, IR_UNSUPPORTED);
    for (uint32_t i = 0; i < statements.count; i++)
        if (is_for_host(statements.items[i]))
            call_own_host_code(versions, statements.items[i], statements.items[i]->location);
    simplify(function);
    return true;
}

static void refuse_calls_of_obstacles(const struct host_versions *versions, struct ir_function *function) {
    ir_value_list calls = ir_collect(function, IR_INVOKE);
    for (uint32_t i = 0; i < calls.count; i++) {
        const struct ir_value *obstacle = versions->facts[calls.items[i]->callee->id].obstacle;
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
    struct host_versions versions = find_host_versions(linker);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_FUNCTIONS (function, module) {
            struct function_facts *own = &versions.facts[function->id];
            if (own->obstacle)
                continue;
            refuse_calls_of_obstacles(&versions, function);
            const struct ir_value *first = find_statement(function);
            if (first && !leave_to_host(&versions, function, first)) {
                own->obstacle = first;
                changed = true;
            }
        }
    }
    const struct ir_value *obstacle = versions.facts[module->root->id].obstacle;
    if (obstacle)
        add_problem(module, obstacle->location,
                    arena_format(module->arena, "it may come to %s", obstacle->name));
}
