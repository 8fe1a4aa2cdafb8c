// Keeps the program's signal handlers from running on this thread, but at moments that the runtime chooses.
#pragma once

#include <stdbool.h>

// These nest.
void defer_signals(void);
void resume_signals(void);

// Whether a signal is waiting only because of them.
bool has_deferred_signal(void);
// Runs the handlers of those that are.
void admit_signals(void);

// From now on a handler may touch a page that only the driver can bring back, so none may interrupt the
// driver.
void keep_handlers_out_of_driver(void);
// These go around work that calls the driver. The second takes what the first has returned.
bool enter_driver_calls(void);
void leave_driver_calls(bool has_deferred);
