// The host's side of a kernel whose lanes wait for answers, for back ends that have LIVE_HOST_MEMORY.
#pragma once

#include "libofl/execute/executor.h"

// The server spins for so long after its last work before it yields its core.
#define EAGER_SPIN (300 * MICROSECOND)
// The same where lanes can wake it, and for a lane that awaits its answer.
#define NATIVE_SPIN (20 * MICROSECOND)

// Whether the slice's kernel has ended, given how long the server has had nothing to do.
typedef bool end_test(struct execution *execution, int64_t idle_for);

// Answers the requests of a kernel that has been started.
void serve_until_end(struct execution *execution, end_test *has_ended);
// Starts the kernel on another thread and serves it. Some drivers run one only inside the call that waits.
void run_beside_server(struct execution *execution);
// For a kernel that makes no requests.
void run_unserved(struct execution *execution);
