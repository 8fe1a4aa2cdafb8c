// The compiler works in a scratch arena. The kernel that it gives is turned into bytes, and the build reads
// its own copy from those, just as it does from the program cache. Likewise, the driver compiles in a process
// of its own, and this one only loads the binary.
#include "libofl/build/kernel_builder.h"

#include "libofl/base/files.h"
#include "libofl/build/kernel_bytes.h"
#include "libofl/device/background.h"
#include "libofl/device/compiler_process.h"
#include "libofl/device/driver_binaries.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device/driver_lock.h"
#include "libofl/device/opencl_errors.h"
#include "libofl/device/program_cache.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <ofl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAME_IN_DUMP = 100 };

struct builder {
    struct build *build;
    const struct recipe *recipe;
    const struct settings *settings;
    struct device_facts *facts;
    bool is_background;
    struct arena scratch;
    struct compiler_process *process;
    struct driver_output output;
    struct driver_visit visit;
    struct failure *failure;
};

// Without OFL_DUMP, the text goes to standard error.
static void dump(struct builder *builder, const char *name, const char *extension, const char *text) {
    const char *folder = builder->settings->dump_folder;
    if (!folder) {
        fputs(text, stderr);
        return;
    }
    char *plain = arena_format(&builder->scratch, "%.*s", MOST_NAME_IN_DUMP, name ? name : "kernel");
    for (char *next = plain; *next; next++)
        if (!isalnum((unsigned char)*next))
            *next = '_';
    const char *path =
        arena_format(&builder->scratch, "%s/%s-%s-%08" PRIx32 ".%s", folder, plain,
                     cache_name(builder->recipe->cache), (uint32_t)builder->recipe->key, extension);
    FILE *file = make_folder(folder) ? fopen(path, "we") : NULL;
    if (file)
        fputs(text, file);
    if (!file || !close_written(file))
        note("OFL_DUMP: cannot write %s: %s", path, strerror(errno));
}

// The text for the driver, which OFL_DUMP gets too.
static const char *whole_source(struct builder *builder) {
    const struct program *program = &builder->build->program;
    struct kernel_variant variant = variant_of(program, &builder->settings->run);
    const char *prelude = prelude_text(&builder->scratch, &variant);
    const char *source = arena_format(&builder->scratch, "%s\n%s", prelude, program->kernel.source);
    if (builder->settings->dump_folder)
        dump(builder, program->kernel.name, "cl", source);
    return source;
}

static const char *driver_options(struct builder *builder) {
    const struct program *program = &builder->build->program;
    const struct backend *backend = program->device->backend;
    struct kernel_variant variant = variant_of(program, &builder->settings->run);
    // Oclgrind cannot run some of what its optimiser makes, such as funnel shifts.
    return arena_format(&builder->scratch, "-w%s%s%s", builder->facts->is_simulated ? " -cl-opt-disable" : "",
                        builder->facts->rounds_correctly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
                        backend->build_options ? backend->build_options(&builder->scratch, &variant) : "");
}

// No arena may be used until leave_driver, since running out would jump past it.
static bool enter_driver(struct builder *builder) {
    if (driver_has_ended() || (builder->is_background && !background_enter()))
        return fail(builder->failure, FAILURE_DECLINED, "exit has shut the driver's compiler down");
    driver_enter(&builder->visit);
    driver_begin_blocking_call(&builder->facts->device);
    return true;
}

static void leave_driver(struct builder *builder) {
    driver_end_blocking_call(&builder->facts->device);
    driver_leave(&builder->visit);
    if (builder->is_background)
        background_leave();
}

static bool load_binary(struct builder *builder, const unsigned char *binary, size_t size) {
    struct program *program = &builder->build->program;
    const struct device *device = program->device;
    const char *options = driver_options(builder);
    if (size == 0 || !enter_driver(builder))
        return false;
    program->built = load_driver_binary(device, binary, size, options, builder->failure);
    leave_driver(builder);
    return program->built;
}

static bool read_kernel(struct builder *builder, const char *bytes, size_t size) {
    return kernel_from_bytes(&builder->build->arena, bytes, size, &builder->build->program.kernel);
}

// The driver can build both at once.
static void start_fast_path(const struct builder *builder) {
    const struct program *program = &builder->build->program;
    const struct backend *backend = program->device->backend;
    struct kernel_variant variant = variant_of(program, &builder->settings->run);
    if (backend->has_fast_path && !program->is_fast_path && builder->recipe->options.is_loop &&
        !(variant.settings->disabled & OPTIMISATION_FAST_PATH) && backend->has_fast_path(&variant))
        build_fast_path(builder->build);
}

static bool load_stored(struct builder *builder) {
    const struct settings *settings = builder->settings;
    struct stored_program stored;
    if (!settings->program_cache || settings->dump_after ||
        !program_cache_load(&builder->scratch, settings->program_cache, builder->recipe->key, &stored) ||
        !read_kernel(builder, stored.kernel, stored.kernel_size) ||
        !load_binary(builder, stored.binary, stored.binary_size))
        return false;
    if (settings->dump_folder)
        whole_source(builder);
    start_fast_path(builder);
    return true;
}

static bool fail_with_problem(struct builder *builder, const struct compile_problem *problem) {
    if (problem->is_hosts_too) {
        failure_locate(builder->failure, problem->location.file, problem->location.line);
        return fail(builder->failure, OFL_ERROR_BUILD, "%s", problem->message);
    }
    if (!problem->location.file)
        return fail(builder->failure, FAILURE_DECLINED, "%s", problem->message);
    return fail(builder->failure, FAILURE_DECLINED, "%s (%s:%u)", problem->message, problem->location.file,
                problem->location.line);
}

static bool compile(struct builder *builder, struct text *kernel_bytes) {
    const struct closure *closure = builder->recipe->request.closure;
    const struct launch_shape *shape = &builder->recipe->request.shape;
    struct compile_request request = closure_program(closure);
    request.parameter_bytes = shape->parameter_bytes;
    request.reductions = shape->reductions;
    request.reduction_count = shape->reduction_count;
    request.options = builder->recipe->options;
    request.dump_after = builder->recipe->owner ? NULL : builder->settings->dump_after;
    struct compile_result result = {0};
    jmp_buf *exhausted = builder->scratch.exhausted;
    bool had_memory = compile_kernel(&builder->scratch, &request, &result);
    builder->scratch.exhausted = exhausted;
    if (!had_memory)
        return fail_for_memory(builder->failure);
    if (result.dump.bytes)
        dump(builder, closure->name, "ir", result.dump.bytes);
    if (result.problems.count > 0)
        return fail_with_problem(builder, &result.problems.items[0]);
    if (result.kernel.traits.needs_double && !builder->facts->has_double)
        return fail(builder->failure, FAILURE_DECLINED, "it uses double, which the device does not have");
    kernel_to_bytes(&builder->scratch, kernel_bytes, &result.kernel);
    return read_kernel(builder, kernel_bytes->bytes, kernel_bytes->length);
}

// Quotes the first line of the output that speaks of an error, or else its last.
static bool fail_in_driver(struct builder *builder, const char *what) {
    const char *quoted = "";
    char *rest = NULL;
    for (char *line = builder->output.bytes ? strtok_r(builder->output.bytes, "\n", &rest) : NULL;
         line && !strstr(quoted, "error"); line = strtok_r(NULL, "\n", &rest))
        quoted = line;
    return fail(builder->failure, FAILURE_DECLINED,
                "the driver could not build its kernel (%s%s%.400s); OFL_DUMP=folder keeps the source", what,
                *quoted ? ": " : "", quoted);
}

static bool build_from_source(struct builder *builder) {
    struct program *program = &builder->build->program;
    struct driver_output *output = &builder->output;
    const char *source = whole_source(builder);
    const char *options = driver_options(builder);
    enum compiler_verdict verdict = compiler_process_build(&builder->process, source, options, output);
    if (verdict == COMPILER_CRASHED)
        return fail_in_driver(builder, "its compiler crashed");
    if (output->status != CL_SUCCESS)
        return fail_in_driver(builder, opencl_error_name(output->status));
    if (load_binary(builder, (unsigned char *)output->bytes, output->size))
        return true;
    // There is no other process, or the driver does not take its own binaries.
    if (builder->failure->code || !enter_driver(builder))
        return false;
    free(output->bytes);
    program->built = driver_compile(program->device->context, program->device->id, source, options, output);
    leave_driver(builder);
    return program->built || fail_in_driver(builder, opencl_error_name(output->status));
}

static bool build_anew(struct builder *builder) {
    const struct settings *settings = builder->settings;
    if (settings->build_processes > 0)
        builder->process = compiler_process_take(builder->facts, processors_are_automatic(settings));
    struct text kernel_bytes = {0};
    if (!compile(builder, &kernel_bytes))
        return false;
    start_fast_path(builder);
    if (!build_from_source(builder))
        return false;
    struct stored_program stored = {kernel_bytes.bytes, kernel_bytes.length, builder->output.bytes,
                                    builder->output.size};
    if (settings->program_cache && stored.binary_size > 0)
        program_cache_store(settings->program_cache, builder->recipe->key, &stored);
    return true;
}

static void prepare_host_calls(struct build *build) {
    const struct kernel *kernel = &build->program.kernel;
    build->program.samples = ARENA_NEW(&build->arena, struct samples, kernel->sites.count);
    build->host_calls = ARENA_NEW(&build->arena, struct host_call_site, kernel->host_calls.count);
    for (uint32_t i = 0; i < kernel->host_calls.count; i++)
        foreign_call_prepare(&build->arena, &build->host_calls[i].call,
                             kernel->host_calls.items[i].signature);
}

static bool load_or_build(void *argument) {
    struct builder *builder = argument;
    builder->build->was_stored = load_stored(builder);
    if (builder->failure->code || (!builder->build->was_stored && !build_anew(builder)))
        return false;
    prepare_host_calls(builder->build);
    return true;
}

bool build_kernel(struct build *build, bool is_background, struct failure *failure) {
    const struct build_request *request = &build->recipe.request;
    build->program = (struct program){.device = &request->facts->device,
                                      .cache = build->recipe.cache,
                                      .most_registers = build->recipe.most_registers,
                                      .is_fast_path = build->recipe.owner};
    struct builder builder = {
        .build = build,
        .recipe = &build->recipe,
        .settings = request->settings,
        .facts = request->facts,
        .is_background = is_background,
        .failure = failure,
    };
    bool built = with_arenas(&builder.scratch, &build->arena, load_or_build, &builder, failure);
    if (!built)
        arena_release(&build->arena);
    compiler_process_return(builder.process);
    free(builder.output.bytes);
    arena_release(&builder.scratch);
    return built;
}
