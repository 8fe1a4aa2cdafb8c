// Prints failures, or hands them to the user's handler.
#include "libofl/abi/public.h"

#include "libofl/base/errors.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef void error_handler(const ofl_error *);

static _Atomic(error_handler *) user_handler;

void ofl_set_error_handler(error_handler *handler) {
    user_handler = handler;
}

static void (*before_fatal_exit)(void);

void call_before_fatal_exit(void (*function)(void)) {
    before_fatal_exit = function;
}

bool fail(struct failure *failure, int code, const char *format, ...) {
    if (failure->code)
        return false;
    failure->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_for_memory(struct failure *failure) {
    return fail(failure, OFL_ERROR_MEMORY, "the host is out of memory");
}

static void resume_at(struct arena *first, struct arena *second, jmp_buf *exhausted) {
    first->exhausted = exhausted;
    if (second)
        second->exhausted = exhausted;
}

bool with_arenas(struct arena *first, struct arena *second, bool (*work)(void *argument), void *argument,
                 struct failure *failure) {
    jmp_buf exhausted;
    resume_at(first, second, &exhausted);
    if (setjmp(exhausted)) {
        resume_at(first, second, NULL);
        return fail_for_memory(failure);
    }
    bool done = work(argument);
    resume_at(first, second, NULL);
    return done;
}

void failure_locate(struct failure *failure, const char *file, uint32_t line) {
    if (!file || *failure->file)
        return;
    snprintf(failure->file, sizeof failure->file, "%s", file);
    failure->line = line;
}

void note(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "ofl: %s\n", line);
}

static void print(const struct failure *failure) {
    if (*failure->file)
        fprintf(stderr, "%s:%u: offload error: %s\n", failure->file, failure->line, failure->message);
    else
        fprintf(stderr, "%s: offload error: %s\n", program_invocation_short_name, failure->message);
}

// Other threads and kernels may still be running, so no destructor of the program's or the driver's may run.
static _Noreturn void end_process(const struct failure *failure) {
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&ending))
        pause();
    print(failure);
    if (before_fatal_exit)
        before_fatal_exit();
    // Unlike fflush(NULL), this does not wait for a thread that is blocked in reading a stream.
    fcloseall();
    _exit(EXIT_FAILURE);
}

static bool call_handler(const struct failure *failure) {
    error_handler *handler = user_handler;
    if (!handler)
        return false;
    ofl_error error = {
        .code = failure->code,
        .message = failure->message,
        .file = failure->file,
        .line = (int)failure->line,
        .iteration = failure->iteration,
    };
    handler(&error);
    return true;
}

int report_fatal(const struct failure *failure) {
    if (!call_handler(failure))
        end_process(failure);
    return failure->code;
}

int report_refusal(const struct failure *failure) {
    if (!call_handler(failure))
        print(failure);
    return failure->code;
}

void end_if_unhandled(const struct failure *failure) {
    if (!user_handler)
        end_process(failure);
}
