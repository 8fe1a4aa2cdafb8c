// Failures, and how they reach the user.
#pragma once

#include "plugin/compiler/ir/arena.h"

#include <stdbool.h>
#include <stdint.h>

// A code beside those of <ofl.h>, which no user sees: the device cannot do this launch right, so the next one
// or the host takes it over. The message says why, as in "it uses double, which the device lacks". Of a run,
// only the iterations that it has counted may have had an effect, and those are its first.
enum { FAILURE_DECLINED = -1 };

// There is no failure while `code` is 0.
struct failure {
    int code;
    uint32_t line;
    uint64_t iteration;
    // If device code stopped a run: its kernel_fault, which the launch puts into words.
    uint32_t fault;
    uint32_t site;
    uint64_t detail;
    char file[512]; // empty if unknown
    char message[1024];
};

// Cheaper than zeroing it, for the path of every launch.
static inline void failure_clear(struct failure *failure) {
    failure->code = 0;
    failure->line = 0;
    failure->iteration = 0;
    failure->fault = 0;
    failure->site = 0;
    failure->file[0] = '\0';
}

// Sets the code and the message, unless there is a failure already. Returns false, for the caller to return.
bool fail(struct failure *failure, int code, const char *format, ...) __attribute__((format(printf, 3, 4)));
bool fail_for_memory(struct failure *failure);
// Returns what `work` returns, or fails if memory for either arena runs out. `second` may be null.
bool with_arenas(struct arena *first, struct arena *second, bool (*work)(void *argument), void *argument,
                 struct failure *failure);
// Says where it happened, unless `file` is null or the failure has a place already.
void failure_locate(struct failure *failure, const char *file, uint32_t line);

// Calls the user's handler and returns the code. With no handler, prints the failure and ends the process.
int report_fatal(const struct failure *failure);
// The same, for a request that was refused and left everything as it was: the process goes on.
int report_refusal(const struct failure *failure);
// Ends the process as report_fatal does, unless there is a handler.
void end_if_unhandled(const struct failure *failure);
// Such an end runs no destructor, but this one function.
void call_before_fatal_exit(void (*function)(void));

// One line on standard error about something that is not a failure.
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
