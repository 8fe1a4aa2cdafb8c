#include "plugin/compiler/compile.h"

#include "plugin/compiler/emit/emit.h"
#include "plugin/compiler/passes/pipeline.h"

static struct module transform(struct arena *arena, const struct compile_request *request,
                               const struct compile_options *options, struct compile_result *result) {
    struct module module = {
        .arena = arena, .request = request, .options = options, .result = result, .kernel = &result->kernel};
    *result = (struct compile_result){.kernel = {.report = "", .traits.vector_lanes = 1}};
    run_pipeline(&module);
    return module;
}

static void compile(struct arena *arena, const struct compile_request *request,
                    struct compile_result *result) {
    struct compile_options options = request->options;
    if (request->writes_thread_locals) {
        options.vector_lanes = 1;
        options.scratch_bytes = 0;
    }
    struct module module = transform(arena, request, &options, result);
    while (module.broken_assumptions) {
        options.assumptions &= ~module.broken_assumptions;
        module = transform(arena, request, &options, result);
    }
    if (!request->options.check_only && !request->options.stops_after_routes && !result->problems.count)
        emit_kernel(&module);
}

bool compile_kernel(struct arena *arena, const struct compile_request *request,
                    struct compile_result *result) {
    jmp_buf exhausted;
    jmp_buf *outer = arena->exhausted;
    arena->exhausted = &exhausted;
    if (setjmp(exhausted)) {
        arena->exhausted = outer;
        return false;
    }
    compile(arena, request, result);
    arena->exhausted = outer;
    return true;
}
