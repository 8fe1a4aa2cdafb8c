// Messages of ofl's own, for what the standard has no report for.
#pragma once

// One line on standard error.
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Prints the cause and ends the program with status 1, running no destructor.
_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Under mpirun, a failure says on which rank it was, and `end_job` ends the others.
void failure_join_job(unsigned rank, void (*end_job)(int status));
