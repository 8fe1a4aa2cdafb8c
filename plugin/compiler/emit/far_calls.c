// Hides some calls from POCL, whose linker walks the call graph in a time that doubles with each level: for a
// whole physics engine it would seem to hang. A *far* function is called by address, in assembly:
//
//   v3 = step(cx, v1)   =>   v3 = step_far(cx, v1)   which has ofl_call_native call step_entry
//
// POCL keeps only what the kernel seems to call, so the kernel starts with a call of each entry that never
// happens. It takes their addresses too, or the optimiser would change how they are called.
#include "plugin/compiler/emit/emitter.h"

enum {
    // In instructions that the linker visits. A million take it about 10 ms.
    LONGEST_WALK = 1000000,
    RUNTIME_WALK = 1000, // through the caches' own functions
};

void choose_far_functions(struct emitter *emitter) {
    const struct module *module = emitter->module;
    emitter->is_far = ARENA_NEW(emitter->arena, bool, module->functions.count);
    // POCL has to see every call that could lead to a barrier.
    if (!module->options->runs_host_code || module->kernel->traits.is_grouped)
        return;
    uint64_t *walks = ARENA_NEW(emitter->arena, uint64_t, module->functions.count);
    const struct ir_function **last_callers =
        ARENA_NEW(emitter->arena, const struct ir_function *, module->functions.count);
    IR_FOR_FUNCTIONS (function, module) {
        uint64_t walk = ir_count_instructions(function) + RUNTIME_WALK;
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            if (value->opcode != IR_INVOKE || last_callers[value->callee->id] == function)
                continue;
            last_callers[value->callee->id] = function;
            walk += 2 * walks[value->callee->id];
        }
        emitter->is_far[function->id] = walk > LONGEST_WALK && function != module->root;
        walks[function->id] = emitter->is_far[function->id] ? 0 : walk;
    }
}

// For each parameter: `before`, its type if that is wanted, its name, and `after`.
static const char *each_parameter(struct emitter *emitter, const char *before, bool has_type,
                                  const char *after) {
    const ir_value_list *parameters = &emitter->function->parameters;
    struct text text = {0};
    text_format(emitter->arena, &text, "%s", "");
    for (uint32_t i = 0; i < parameters->count; i++)
        text_format(emitter->arena, &text, "%s%s%sv%u%s", before,
                    has_type ? type_name_of(emitter, parameters->items[i]) : "", has_type ? " " : "",
                    parameters->items[i]->id, after);
    return text.bytes;
}

void write_far_entry(struct emitter *emitter) {
    struct arena *arena = emitter->arena;
    struct text *to = &emitter->functions;
    const char *name = emitter->function_names[emitter->function->id];
    const char *result = scalar_type_name(emitter, emitter->function->result);
    bool has_result = emitter->function->result != IR_VOID;
    text_format(arena, to, "struct %s_call { ofl_context cx;%s %s result; };\n", name,
                each_parameter(emitter, " ", true, ";"), has_result ? result : "char");
    text_format(arena, to, "OFL_FAR_ENTRY(%s) { %s%s(call->cx%s); }\n", name,
                has_result ? "call->result = " : "", name, each_parameter(emitter, ", call->", false, ""));
    text_format(arena, to, "static inline %s %s_far(ofl_context cx%s) { OFL_FAR_CALL(%s, cx%s);%s }\n",
                result, name, each_parameter(emitter, ", ", true, ""), name,
                each_parameter(emitter, ", ", false, ""), has_result ? " return call.result;" : "");
}

void keep_far_entries(struct emitter *emitter) {
    IR_FOR_FUNCTIONS (function, emitter->module)
        if (emitter->is_far[function->id])
            text_format(emitter->arena, &emitter->functions, "    OFL_KEEP_FAR_ENTRY(%s);\n",
                        emitter->function_names[function->id]);
}
