// Uses a compiler process, as blocks do, so that a compiler that crashes takes nothing with it.
#include "libofl/device/own_programs.h"

#include "libofl/base/settings.h"
#include "libofl/device/compiler_process.h"
#include "libofl/device/driver_binaries.h"
#include "libofl/device/program_cache.h"
#include "plugin/compiler/ir/forms.h"

#include <ofl.h>
#include <stdlib.h>
#include <string.h>

static const char options[] = "-w";

// The caller frees `output->bytes`.
static cl_program compile(const struct device *device, const char *source, struct driver_output *output,
                          struct failure *failure) {
    struct compiler_process *process =
        settings_fix(failure)->build_processes ? compiler_process_take(facts_of(device), false) : NULL;
    bool has_crashed = compiler_process_build(&process, source, options, output) == COMPILER_CRASHED;
    compiler_process_return(process);
    bool is_accepted = !has_crashed && output->status == CL_SUCCESS;
    cl_program program = is_accepted && output->size
                             ? load_driver_binary(device, output->bytes, output->size, options, failure)
                             : NULL;
    // There is no other process, or the driver does not take its own binaries.
    if (is_accepted && !program && !failure->code) {
        free(output->bytes);
        program = driver_compile(device->context, device->id, source, options, output);
    }
    const char *log = output->bytes && !program ? output->bytes : "";
    if (!program)
        fail(failure, OFL_ERROR_BUILD, "its compiler %s a small kernel%s%.*s",
             has_crashed ? "crashed on" : "could not build", *log ? ": " : "", (int)strcspn(log, "\n"), log);
    return program;
}

cl_program build_own_program(const struct device *device, const char *source, struct failure *failure) {
    struct driver_output output = {0};
    cl_program program = compile(device, source, &output, failure);
    free(output.bytes);
    return program;
}

struct search {
    struct arena arena;
    const char *folder;
    uint64_t key;
    struct stored_program stored;
};

static bool read_stored(void *argument) {
    struct search *search = argument;
    return program_cache_load(&search->arena, search->folder, search->key, &search->stored);
}

cl_program load_own_program(const struct device *device, const char *source, struct failure *failure) {
    struct search search = {.folder = settings_fix(failure)->program_cache,
                            .key = ir_hash(facts_of(device)->identity, source, strlen(source))};
    cl_program program = NULL;
    if (search.folder && with_arenas(&search.arena, NULL, read_stored, &search, failure))
        program =
            load_driver_binary(device, search.stored.binary, search.stored.binary_size, options, failure);
    arena_release(&search.arena);
    if (program || failure->code)
        return program;
    struct driver_output output = {0};
    program = compile(device, source, &output, failure);
    if (program && search.folder && output.size)
        program_cache_store(search.folder, search.key,
                            &(struct stored_program){"", 0, output.bytes, output.size});
    free(output.bytes);
    return program;
}
