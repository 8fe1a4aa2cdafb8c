// The compiler works in a scratch arena. The kernel that it gives is turned into bytes, and the build reads
// its own copy from those, just as it does from the program cache.
#include "libofl/build/kernel_builder.h"

#include "libofl/base/files.h"
#include "libofl/build/kernel_bytes.h"
#include "libofl/build/program_cache.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device/driver_lock.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <ofl.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NAME_IN_DUMP = 100 };

struct builder {
    struct build *build;
    const struct recipe *recipe;
    const struct settings *settings;
    struct device_facts *facts;
    struct arena scratch;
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

static cl_int run_driver_compiler(struct builder *builder) {
    const struct program *program = &builder->build->program;
    const struct backend *backend = program->device->backend;
    struct kernel_variant variant = variant_of(program, &builder->settings->run);
    char options[128];
    // Oclgrind cannot run some of what its optimiser makes, such as funnel shifts.
    snprintf(options, sizeof options, "-w%s%s%s", builder->facts->is_simulated ? " -cl-opt-disable" : "",
             builder->facts->rounds_correctly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
             backend->build_options ? backend->build_options(&builder->scratch, &variant) : "");
    driver_begin_blocking_call(program->device);
    cl_int status = clBuildProgram(program->built, 1, &program->device->id, options, NULL, NULL);
    driver_end_blocking_call(program->device);
    return status;
}

static void clear_build(struct build *build) {
    if (build->program.built)
        clReleaseProgram(build->program.built);
    build->program.built = NULL;
    arena_release(&build->arena);
}

static bool load_stored(struct builder *builder) {
    const struct settings *settings = builder->settings;
    struct build *build = builder->build;
    struct program *program = &build->program;
    struct stored_program stored;
    if (!settings->program_cache || settings->dump_after ||
        !program_cache_load(&builder->scratch, settings->program_cache, builder->recipe->key, &stored) ||
        !kernel_from_bytes(&build->arena, stored.kernel, stored.kernel_size, &program->kernel))
        return false;
    const unsigned char *binary = stored.binary;
    program->built = clCreateProgramWithBinary(program->device->context, 1, &program->device->id,
                                               &stored.binary_size, &binary, NULL, NULL);
    if (!program->built || run_driver_compiler(builder) != CL_SUCCESS) {
        clear_build(build);
        return false;
    }
    if (settings->dump_folder)
        whole_source(builder);
    return true;
}

static bool fail_with_problem(struct builder *builder, const struct compile_problem *problem) {
    if (!problem->location.file)
        return fail(builder->failure, FAILURE_DECLINED, "%s", problem->message);
    return fail(builder->failure, FAILURE_DECLINED, "%s (%s:%u)", problem->message, problem->location.file,
                problem->location.line);
}

static bool compile(struct builder *builder, struct text *kernel_bytes) {
    const struct closure *closure = builder->recipe->request->closure;
    const struct launch_shape *shape = builder->recipe->request->shape;
    struct compile_request request = {
        .functions = closure->functions.items,
        .function_count = closure->functions.count,
        .place_count = closure->places.count,
        .parameter_bytes = shape->parameter_bytes,
        .reductions = shape->reductions,
        .reduction_count = shape->reduction_count,
        .lane_variables = closure->lane_variables.items,
        .lane_variable_count = closure->lane_variables.count,
        .writes_thread_locals = closure->writes_thread_locals,
        .options = builder->recipe->options,
        .dump_after = builder->settings->dump_after,
    };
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
    struct build *build = builder->build;
    return kernel_from_bytes(&build->arena, kernel_bytes->bytes, kernel_bytes->length,
                             &build->program.kernel);
}

// The first error in the log.
static const char *build_log(struct builder *builder) {
    const struct program *program = &builder->build->program;
    size_t size = 0;
    if (!program->built || clGetProgramBuildInfo(program->built, program->device->id, CL_PROGRAM_BUILD_LOG, 0,
                                                 NULL, &size) != CL_SUCCESS)
        return "";
    char *log = arena_allocate(&builder->scratch, size + 1);
    cl_int status =
        clGetProgramBuildInfo(program->built, program->device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    char *error = status == CL_SUCCESS ? strstr(log, "error") ?: log : "";
    return arena_format(&builder->scratch, "%.*s", (int)strcspn(error, "\n"), error);
}

static bool build_from_source(struct builder *builder) {
    struct program *program = &builder->build->program;
    const char *source = whole_source(builder);
    cl_int status = CL_SUCCESS;
    program->built = clCreateProgramWithSource(program->device->context, 1, &source, NULL, &status);
    if (program->built)
        status = run_driver_compiler(builder);
    if (program->built && status == CL_SUCCESS)
        return true;
    const char *log = build_log(builder);
    return fail(builder->failure, FAILURE_DECLINED,
                "the driver could not build its kernel (%s%s%s); OFL_DUMP=folder keeps the source",
                opencl_error_name(status), *log ? ": " : "", log);
}

// Asking for the binary also makes POCL finish compiling, which it would otherwise do during the first run.
static void store(struct builder *builder, const struct text *kernel_bytes) {
    cl_program built = builder->build->program.built;
    size_t size = 0;
    if (clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS || size == 0)
        return;
    void *binary = arena_allocate(&builder->scratch, size);
    if (clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) != CL_SUCCESS)
        return;
    struct stored_program stored = {kernel_bytes->bytes, kernel_bytes->length, binary, size};
    if (builder->settings->program_cache)
        program_cache_store(builder->settings->program_cache, builder->recipe->key, &stored);
}

static void prepare_host_calls(struct build *build) {
    const struct kernel *kernel = &build->program.kernel;
    build->host_calls = ARENA_NEW(&build->arena, struct host_call_site, kernel->host_calls.count);
    for (uint32_t i = 0; i < kernel->host_calls.count; i++)
        foreign_call_prepare(&build->arena, &build->host_calls[i].call,
                             kernel->host_calls.items[i].signature);
}

static bool load_or_build(void *argument) {
    struct builder *builder = argument;
    builder->build->was_stored = load_stored(builder);
    if (!builder->build->was_stored) {
        struct text kernel_bytes = {0};
        if (!compile(builder, &kernel_bytes) || !build_from_source(builder))
            return false;
        store(builder, &kernel_bytes);
    }
    prepare_host_calls(builder->build);
    return true;
}

bool build_kernel(struct build *build, const struct recipe *recipe, struct failure *failure) {
    if (driver_has_ended())
        return fail(failure, FAILURE_DECLINED, "exit has shut the driver's compiler down");
    const struct build_request *request = recipe->request;
    build->program = (struct program){.device = &request->facts->device, .cache = recipe->cache};
    struct builder builder = {
        .build = build,
        .recipe = recipe,
        .settings = request->settings,
        .facts = request->facts,
        .failure = failure,
    };
    struct driver_visit visit;
    driver_enter(&visit);
    bool built = with_arenas(&builder.scratch, &build->arena, load_or_build, &builder, failure);
    if (!built)
        clear_build(build);
    driver_leave(&visit);
    arena_release(&builder.scratch);
    return built;
}
