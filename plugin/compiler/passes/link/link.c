// Loads the entry and every function that it can reach, and settles what each call and symbol means.
//
//   %r = call @helper(%p)   =>   %r = invoke helper(%p)          if it has device code
//                                %r = host_call relocation 3 (%p)     if not
//
// A large program's calls that have not been reached may become host calls too: see unreached_calls.c.
// ofl_on_device() is folded first, so what it puts out of reach is never loaded. Leaves no IR_CALL,
// IR_SYMBOL, IR_ON_DEVICE or IR_VARIADIC_AREA.
#include "plugin/compiler/passes/link/link.h"

#include "plugin/compiler/passes/passes.h"

#include <string.h>

// In instructions. The profile counts a shorter function's time as its caller's.
enum { SHORTEST_ORIGIN = 48 };

static struct ir_function *decode(struct module *module, const struct compile_function *source) {
    struct ir_function *function = NULL;
    const char *error = ir_decode(module->arena, source->code, source->code_size, &function);
    if (!error && function->symbols.count != source->symbol_count)
        error = "its symbols do not match its record";
    if (!error && module->options->verify && function->first)
        error = ir_verify(function);
    if (!error)
        return function;
    struct ir_location location = module->root ? module->root->location : (struct ir_location){0};
    add_problem(module, location, arena_format(module->arena, "embedded device code is damaged: %s", error));
    return NULL;
}

struct ir_function *load_function(struct linker *linker, uint32_t index) {
    struct module *module = linker->module;
    if (index == COMPILE_NONE || !module->request->functions[index].code)
        return NULL;
    if (linker->loaded[index])
        return linker->loaded[index];
    struct ir_function *function = decode(module, &module->request->functions[index]);
    if (!function || !function->first)
        return NULL;
    // The unnamed arguments arrive as the address of an area: see adapt_call.c.
    if (strchr(function->signature, '.')) {
        struct ir_value *area = ir_add_parameter(function, IR_PTR);
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            if (value->opcode == IR_VARIADIC_AREA)
                ir_replace(value, area);
    }
    linker->loaded[index] = function;
    add_function(module, function);
    LIST_PUSH(module->arena, linker->unlinked, index);
    return function;
}

struct ir_value *forward_call(const struct ir_builder *at, const struct ir_value *call) {
    struct ir_function *stand_in = at->block->function;
    struct ir_value *copy = ir_insert(at, ir_copy_value(stand_in, call));
    for (uint32_t i = 0; i < copy->operand_count; i++)
        copy->operands[i] = stand_in->parameters.items[i];
    ir_return(at, copy->type == IR_VOID ? NULL : copy);
    return copy;
}

static struct ir_function *load_symbol(struct linker *linker, const struct compile_function *source,
                                       const struct ir_value *value) {
    return value->opcode == IR_SYMBOL ? load_function(linker, source->symbols[value->index].function) : NULL;
}

static struct ir_function *load_argument(struct linker *linker, const struct compile_function *source,
                                         const struct ir_value *value) {
    struct ir_function *function = load_symbol(linker, source, value);
    if (function)
        LIST_PUSH(linker->module->arena, linker->edges,
                  {linker->caller, source->symbols[value->index].function, .is_direct = true});
    return function;
}

// A nested loop works on its objects in place, so only the entry's own count.
static void link_reducer(struct linker *linker, const struct compile_function *source,
                         struct ir_value *call) {
    struct module *module = linker->module;
    uint64_t number = call->operands[1]->bits[0];
    if (linker->caller == 0 && number < module->request->reduction_count)
        module->objects[number] = (struct reduced_object){
            .reducer = load_argument(linker, source, call->operands[2]), .bytes = call->operands[3]->bits[0]};
    ir_remove(call);
}

static void link_route(struct ir_value *call, bool is_private) {
    struct ir_builder at = ir_before(call);
    struct ir_function *function = at.block->function;
    struct ir_value *facts =
        ir_constant(function, IR_I32, call->operands[4]->bits[0] | (is_private ? ROUTE_IS_PRIVATE : 0));
    struct ir_value *operands[] = {call->operands[1], call->operands[2], call->operands[3], facts,
                                   ir_constant(function, IR_I32, 0)};
    ir_runtime(&at, RUNTIME_ROUTE, operands);
    ir_replace(call, call->operands[1]);
}

// Whether the call is to one of the functions that mean something else on the device.
static bool link_special_call(struct linker *linker, const struct compile_function *source,
                              struct ir_value *call, const char *name) {
    bool takes_handle = call->operand_count > 1 && call->operands[1]->type == IR_PTR;
    if (!strcmp(name, "__offload_launch") && call->operand_count > 2) {
        run_launch_in_place(linker->module, call, load_argument(linker, source, call->operands[2]));
    } else if (!strcmp(name, "__offload_reducer") && call->operand_count == 4) {
        link_reducer(linker, source, call);
    } else if (!strncmp(name, "__offload_route_", strlen("__offload_route_")) && call->operand_count == 5) {
        link_route(call, !strcmp(name, "__offload_route_private"));
    } else if (takes_handle && (!strcmp(name, "__offload_join") || !strcmp(name, "ofl_cancel"))) {
        skip_for_finished_handle(linker->module, call, name, 0);
    } else if (takes_handle && !strcmp(name, "ofl_wait")) {
        skip_for_finished_handle(linker->module, call, name, 1);
    } else if (!strcmp(name, "__offload_has_double")) {
        ir_replace(call,
                   ir_constant(call->block->function, call->type, !linker->module->options->lacks_double));
    } else if (!strcmp(name, "__errno_location")) {
        struct ir_builder at = ir_before(call);
        ir_replace(call, ir_runtime(&at, RUNTIME_ERRNO_ADDRESS, NULL));
    } else {
        return false;
    }
    return true;
}

static void link_call(struct linker *linker, const struct compile_function *source, struct ir_value *call) {
    const struct ir_value *target = call->operands[0];
    if (target->opcode != IR_SYMBOL) {
        call_through_domain(linker, call);
        return;
    }
    const struct ir_symbol *symbol = &call->block->function->symbols.items[target->index];
    if (link_special_call(linker, source, call, symbol->name))
        return;
    const struct compile_symbol *bound = &source->symbols[target->index];
    bool is_on_host = symbol->kind == IR_SYMBOL_OUTER_CALL || !keeps_call(linker, bound->function);
    struct ir_function *callee = is_on_host ? NULL : load_symbol(linker, source, target);
    if (callee) {
        LIST_PUSH(
            linker->module->arena, linker->edges,
            {linker->caller, bound->function, .is_direct = true, .has_host_code = bound->has_host_code});
        call_device_code(linker->module, call, callee);
    } else {
        call->opcode = IR_HOST_CALL;
        call->name = symbol->name;
        // Volatile keeps later passes from knowing better, as they do for <math.h>.
        call->flags |=
            symbol->kind == IR_SYMBOL_OUTER_CALL || bound->function != COMPILE_NONE ? IR_VOLATILE : 0;
    }
}

static void number_relocations(struct ir_function *function, const struct compile_function *source) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        for (uint32_t i = 0; i < value->operand_count; i++) {
            struct ir_value *operand = value->operands[i];
            if (operand->opcode != IR_SYMBOL)
                continue;
            operand->opcode = IR_RELOCATION;
            operand->name = function->symbols.items[operand->index].name;
            operand->size = source->symbols[operand->index].readable_bytes;
            operand->index = source->symbols[operand->index].relocation;
        }
    }
    function->symbols.count = 0;
}

// Whether a function that names the symbol has to run in the lane: it may use the lane's locks, transfers or
// copies of variables.
static bool ties_to_lane(const struct linker *linker, const struct ir_symbol *symbol) {
    static const char *const prefixes[] = {
        "ofl_", "__offload_launch", "__offload_private", "__offload_route", "pthread_", "mtx_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(symbol->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return symbol->kind == IR_SYMBOL_THREAD_LOCAL ||
           (symbol->kind == IR_SYMBOL_VARIABLE && linker->module->request->has_private_statics);
}

static void link_function(struct linker *linker, uint32_t index) {
    const struct compile_function *source = &linker->module->request->functions[index];
    struct ir_function *function = linker->loaded[index];
    linker->caller = index;
    linker->is_tied[index] = linker->module->request->has_routes;
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (value->opcode == IR_ON_DEVICE) {
            ir_replace(value, ir_constant(function, IR_I32, 1));
            linker->is_tied[index] = true;
        }
    }
    simplify(function);
    linker->sizes[index] = ir_count_instructions(function);
    if (linker->sizes[index] >= SHORTEST_ORIGIN || index == 0) {
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            value->location.origin = function->source_name;
    }
    for (uint32_t i = 0; i < function->symbols.count; i++)
        linker->is_tied[index] |= ties_to_lane(linker, &function->symbols.items[i]);

    ir_value_list calls = ir_collect(function, IR_CALL);
    for (uint32_t i = 0; i < calls.count; i++)
        link_call(linker, source, calls.items[i]);
    ir_apply_replacements(function);
    number_relocations(function, source);
}

static void link_all(struct linker *linker) {
    struct module *module = linker->module;
    uint32_t count = module->request->function_count;
    linker->loaded = ARENA_NEW(module->arena, struct ir_function *, count);
    linker->sizes = ARENA_NEW(module->arena, uint32_t, count);
    linker->is_tied = ARENA_NEW(module->arena, bool, count);
    module->objects = ARENA_NEW(module->arena, struct reduced_object, module->request->reduction_count);
    module->root = count ? load_function(linker, 0) : NULL;
    if (!module->root) {
        if (!module->result->problems.count)
            add_problem(module, (struct ir_location){0}, "the block has no device code");
        return;
    }
    add_site(module, module->root->location, NULL);
    while (linker->unlinked.count)
        link_function(linker, linker->unlinked.items[--linker->unlinked.count]);
}

struct ir_function *const *link_whole_program(struct module *module) {
    struct linker linker = {.module = module};
    link_all(&linker);
    return linker.loaded;
}

void link_program(struct module *module) {
    struct linker linker = {.module = module};
    if (module->request->reached) {
        struct compile_result unused = {0};
        struct module scratch = *module;
        scratch.result = &unused;
        scratch.kernel = &unused.kernel;
        struct linker whole = {.module = &scratch};
        link_all(&whole);
        choose_kept_calls(&whole, &linker);
    }
    link_all(&linker);
    if (module->options->check_only)
        return;
    leave_untranslated_to_host(&linker);
    leave_deep_calls_to_host(&linker);
}
