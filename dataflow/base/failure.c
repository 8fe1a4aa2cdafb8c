// Prints notes and failures.
#include "dataflow/base/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 4096 };

static unsigned own_rank;
static void (*end_all_ranks)(int status);

void failure_join_job(unsigned rank, void (*end_job)(int status)) {
    own_rank = rank;
    end_all_ranks = end_job;
}

void say(const char *format, ...) {
    char line[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "ofl: %s\n", line);
}

void fatal(const char *format, ...) {
    // Every lane of an offloaded loop may get here.
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    char line[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fflush(stdout);
    if (end_all_ranks)
        fprintf(stderr, "%s: error on rank %u: %s\n", program_invocation_short_name, own_rank, line);
    else
        fprintf(stderr, "%s: error: %s\n", program_invocation_short_name, line);
    // Unlike fflush(NULL), this does not wait for a thread that is blocked in reading a stream.
    fcloseall();
    if (end_all_ranks)
        end_all_ranks(EXIT_FAILURE);
    _exit(EXIT_FAILURE);
}
