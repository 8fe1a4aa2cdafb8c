// Replaces each call through a pointer with a lookup in the block's domain.
//
//   %r = call %target(%p)   =>   %index = domain_find %target
//                                switch %index: 0 -> Ship::move(%p), 1 -> Rock::move(%p), else miss
//
// The table of host addresses is the outer domain. The switch is the inner one: duplicate_by_space later
// gives it a copy for each combination of spaces. A miss is a host call, or a failure if the domain was
// listed.
#include "plugin/compiler/passes/link/link.h"

#include <string.h>

static bool has_key(const ir_string_list *keys, const char *key) {
    for (uint32_t i = 0; i < keys->count; i++)
        if (!strcmp(keys->items[i], key))
            return true;
    return false;
}

static void summarise_domain(struct linker *linker) {
    const struct compile_request *request = linker->module->request;
    linker->summaries = ARENA_NEW(linker->module->arena, struct ir_summary, request->function_count);
    linker->found_in = ARENA_NEW(linker->module->arena, uint32_t, request->relocation_count);
    for (uint32_t i = 0; i < request->function_count; i++) {
        const struct compile_function *source = &request->functions[i];
        if (source->domain_relocation != COMPILE_NONE && source->code &&
            ir_decode_summary(linker->module->arena, source->code, source->code_size, &linker->summaries[i]))
            load_function(linker, i); // which reports the damage
    }
}

// Positions in the request. One that the kernel leaves out needs no case, unless a miss is a failure.
static position_list find_targets(struct linker *linker, const char *key) {
    struct module *module = linker->module;
    position_list targets = {0};
    if (!linker->summaries)
        summarise_domain(linker);
    linker->searches++;
    for (uint32_t i = 0; i < module->request->function_count; i++) {
        const struct compile_function *source = &module->request->functions[i];
        uint32_t relocation = source->domain_relocation;
        if (relocation == COMPILE_NONE || linker->found_in[relocation] == linker->searches)
            continue;
        if (source->code && !has_key(&linker->summaries[i].keys, key) && !has_key(&source->cast_keys, key))
            continue;
        linker->found_in[relocation] = linker->searches;
        if (module->options->listed_domain || !source->code || keeps_call(linker, i))
            LIST_PUSH(module->arena, targets, i);
        if (keeps_call(linker, i) && load_function(linker, i))
            LIST_PUSH(module->arena, linker->edges, {linker->caller, i, .has_host_code = true});
    }
    return targets;
}

static void call_on_host(const struct ir_builder *at, const struct ir_value *call) {
    struct ir_value *host_call = forward_call(at, call);
    host_call->opcode = IR_HOST_CALL;
    host_call->name = NULL;
    host_call->flags &= ~(uint32_t)IR_NO_THROW;
}

static struct ir_function *make_dispatcher(struct linker *linker, const struct ir_value *call,
                                           position_list targets) {
    struct module *module = linker->module;
    struct ir_function *dispatcher = new_stand_in(module, call, "dispatch");
    dispatcher->flags |= IR_FUNCTION_DISPATCHER;
    struct ir_value *target = dispatcher->parameters.items[0];
    struct ir_builder at = ir_at_end(dispatcher->first, call->location);

    if (targets.count) {
        uint32_t *relocations = ARENA_NEW(module->arena, uint32_t, targets.count);
        struct ir_value *domain = ir_constant(dispatcher, IR_I32, module->kernel->domains.count);
        LIST_PUSH(module->arena, module->kernel->domains, {relocations, targets.count});
        struct ir_value *index = ir_runtime(&at, RUNTIME_DOMAIN_FIND, (struct ir_value *[]){domain, target});
        struct ir_value *choice = ir_switch(&at, index, ir_add_block(dispatcher), targets.count);
        for (uint32_t i = 0; i < targets.count; i++) {
            uint32_t position = targets.items[i];
            relocations[i] = module->request->functions[position].domain_relocation;
            at.block = ir_add_block(dispatcher);
            choice->cases[i] = (struct ir_case){i, i};
            choice->blocks[i + 1] = at.block;
            if (keeps_call(linker, position) && linker->loaded[position])
                call_device_code(module, forward_call(&at, call), linker->loaded[position]);
            else
                call_on_host(&at, call);
        }
        at.block = choice->blocks[0];
    }
    if (module->options->listed_domain)
        emit_failure(&at, KERNEL_FAULT_DOMAIN_MISS, NULL, target);
    else
        call_on_host(&at, call);
    return dispatcher;
}

static bool are_equal(const position_list *one, const position_list *other) {
    return one->count == other->count &&
           (!one->count || !memcmp(one->items, other->items, one->count * sizeof *one->items));
}

void call_through_domain(struct linker *linker, struct ir_value *call) {
    position_list targets = find_targets(linker, call->name ? call->name : "");
    // A miss in a listed domain is reported at its own call, so there each call has its own dispatcher.
    for (uint32_t i = 0; i < linker->dispatchers.count && !linker->module->options->listed_domain; i++) {
        const struct dispatcher *known = &linker->dispatchers.items[i];
        if (are_equal(&known->targets, &targets) && !strcmp(known->signature, call->signature)) {
            retarget_call(call, known->function, 0);
            return;
        }
    }
    struct ir_function *dispatcher = make_dispatcher(linker, call, targets);
    LIST_PUSH(linker->module->arena, linker->dispatchers, {targets, call->signature, dispatcher});
    retarget_call(call, dispatcher, 0);
}
