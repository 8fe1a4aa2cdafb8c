// Uses a compiler process, as blocks do, so that a compiler that crashes takes nothing with it.
#include "libofl/device/own_programs.h"

#include "libofl/base/settings.h"
#include "libofl/device/compiler_process.h"
#include "libofl/device/driver_binaries.h"

#include <ofl.h>
#include <stdlib.h>
#include <string.h>

static const char options[] = "-w";

cl_program build_own_program(const struct device *device, const char *source, struct failure *failure) {
    struct compiler_process *process =
        settings_fix(failure)->build_processes ? compiler_process_take(facts_of(device), false) : NULL;
    struct driver_output output = {0};
    bool has_crashed = compiler_process_build(&process, source, options, &output) == COMPILER_CRASHED;
    compiler_process_return(process);
    bool is_accepted = !has_crashed && output.status == CL_SUCCESS;
    cl_program program = is_accepted && output.size
                             ? load_driver_binary(device, output.bytes, output.size, options, failure)
                             : NULL;
    // There is no other process, or the driver does not take its own binaries.
    if (is_accepted && !program && !failure->code) {
        free(output.bytes);
        program = driver_compile(device->context, device->id, source, options, &output);
    }
    const char *log = output.bytes && !program ? output.bytes : "";
    if (!program)
        fail(failure, OFL_ERROR_BUILD, "its compiler %s a small kernel%s%.*s",
             has_crashed ? "crashed on" : "could not build", *log ? ": " : "", (int)strcspn(log, "\n"), log);
    free(output.bytes);
    return program;
}
