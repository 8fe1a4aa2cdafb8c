// Keeps an OpenCL driver from changing the process that it is a guest in.
#pragma once

#include <CL/cl.h>
#include <signal.h>
#include <stdbool.h>

enum { STANDARD_SIGNALS = 32 };

struct driver_visit {
    struct sigaction actions[STANDARD_SIGNALS];
    void (*watcher)(bool is_entering);
};

// Sets what the drivers read from the environment, unless the user has. Call it on one of the program's own
// threads, before the first visit.
void driver_configure(void);

// Why a driver would end the process if it were started, or null.
const char *driver_obstacle(void);

// These go around a driver's start-up and around its compiler, which install signal handlers and allocate
// much.
void driver_enter(struct driver_visit *visit);
void driver_leave(const struct driver_visit *visit);
// The function is called as each visit starts, and after it.
void watch_driver_visits(void (*watcher)(bool is_entering));
// Whether any thread is between the two.
bool driver_is_busy(void);
// Whether exit has come to the destructors of the driver's compiler. Kernels that are built can still run.
bool driver_has_ended(void);
