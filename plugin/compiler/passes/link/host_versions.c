#include "plugin/compiler/passes/link/host_versions.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/ir/signature.h"

enum { ENTRY_X = 2, ENTRY_Z = 4 }; // among an entry's parameters

bool has_lasting_effect(const struct host_versions *versions, struct ir_value *value) {
    if (value->opcode == IR_INVOKE)
        return versions->facts[value->callee->id].has_effects;
    bool writes = value->opcode == IR_STORE || value->opcode == IR_COPY || value->opcode == IR_FILL;
    if (writes && !(value->flags & IR_VOLATILE))
        return split_address(value->operands[0]).root->opcode != IR_SLOT;
    return ir_has_effect(value) && !ir_is_terminator(value);
}

static void spread_facts(const struct host_versions *versions) {
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_FUNCTIONS (function, versions->module) {
            struct function_facts *own = &versions->facts[function->id];
            struct function_facts before = *own;
            IR_FOR_ALL_INSTRUCTIONS (value, function) {
                own->has_effects |= has_lasting_effect(versions, value) || value->opcode == IR_UNSUPPORTED;
                own->is_tied |= value->opcode == IR_INVOKE && versions->facts[value->callee->id].is_tied;
            }
            changed |= own->has_effects != before.has_effects || own->is_tied != before.is_tied;
        }
    }
}

static void note_block(const struct host_versions *versions) {
    const struct ir_function *function = versions->module->root;
    while (function && !versions->facts[function->id].is_the_block) {
        versions->facts[function->id].is_the_block = true;
        ir_value_list calls = ir_collect((struct ir_function *)function, IR_INVOKE);
        function =
            calls.count == 1 && calls.items[0]->block == function->first ? calls.items[0]->callee : NULL;
    }
}

// `functions` is what the linker loaded, less those that have since been dropped.
static void gather_facts(const struct host_versions *versions, const struct linker *linker,
                         struct ir_function *const *functions) {
    const struct compile_request *request = versions->module->request;
    for (uint32_t i = 0; i < request->function_count; i++) {
        const struct compile_function *source = &request->functions[i];
        if (functions[i]) {
            struct function_facts *own = &versions->facts[functions[i]->id];
            // What follows the statement was never translated, and may use a private variable.
            own->is_tied = linker->is_tied[i] || request->has_private_statics;
            own->host_relocation = source->domain_relocation != COMPILE_NONE ? source->domain_relocation + 1
                                                                             : own->host_relocation;
        }
        for (uint32_t k = 0; k < source->symbol_count; k++) {
            const struct compile_symbol *symbol = &source->symbols[k];
            if (symbol->has_host_code && functions[symbol->function])
                versions->facts[functions[symbol->function]->id].host_relocation = symbol->relocation + 1;
        }
    }
    spread_facts(versions);
    note_block(versions);
}

static bool is_wide_vector(const struct ir_item *item) {
    return item->size > 16 && item->classes[0] == 'S';
}

bool host_can_run(const struct host_versions *versions, const struct ir_function *function) {
    const struct function_facts *own = &versions->facts[function->id];
    struct ir_signature signature;
    if (!own->host_relocation || own->is_tied ||
        !ir_parse_signature(function->arena, function->signature, &signature))
        return false;
    for (uint32_t i = 0; i < signature.arguments.count; i++)
        if (is_wide_vector(&signature.arguments.items[i]))
            return false;
    return !signature.is_variadic && !is_wide_vector(&signature.result);
}

struct ir_builder cut_at(struct ir_value *first_dropped, struct ir_location location) {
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

void call_own_host_code(const struct host_versions *versions, struct ir_value *instead_of,
                        struct ir_location location) {
    struct ir_function *function = instead_of->block->function;
    struct ir_builder at = cut_at(instead_of, location);
    struct ir_value *target = ir_symbol(function, versions->facts[function->id].host_relocation - 1);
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

struct host_versions find_host_versions(const struct linker *linker) {
    struct module *module = linker->module;
    const struct call_graph_node *nodes = order_functions(module);
    struct ir_function **functions =
        ARENA_NEW(module->arena, struct ir_function *, module->request->function_count);
    for (uint32_t i = 0; i < module->request->function_count; i++)
        if (linker->loaded[i] && function_at(module, linker->loaded[i]->id) == linker->loaded[i])
            functions[i] = linker->loaded[i];
    struct host_versions versions = {
        module, ARENA_NEW(module->arena, struct function_facts, module->functions.count), nodes};
    gather_facts(&versions, linker, functions);
    return versions;
}
