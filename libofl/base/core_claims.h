// Puts threads that work together on different cores.
//
// In a virtual machine Linux often wakes a thread on a busy core, since an idle one looks as if the
// hypervisor had taken it. The two then take turns for milliseconds.
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

// Empty when zeroed.
struct core_claims {
    _Atomic uint64_t words[CPU_SETSIZE / 64];
};

// Claims the calling thread's core. If that was taken, a thread of the runtime's moves to one that is not; it
// is not tied there. Under a seccomp filter no thread moves.
void claim_core(struct core_claims *claims);
