// Learns which calls a large program makes, so that its kernel can leave the others to the host.
//
// A dry run of the first launch finds most of them. Any other shows itself as a host call, and a dry run of
// that call finds those below it. Later launches then get a new closure, and so a new kernel. What has been
// learnt is kept in the program cache.
#pragma once

#include "libofl/launch/launch.h"

// Takes the caller's reference, and returns one to the closure that earlier runs have led to.
struct closure *recall_reached_calls(const struct settings *settings, struct closure *closure);
// Replaces the launch's closure, unless it is small or has been sampled. On the launching thread.
void sample_reached_calls(struct launch *launch);
// Before a host call. `area` is as in kernel_host_call.
void notice_reached_call(const struct launch *launch, const struct kernel_host_call *call, void *target,
                         const void *area);
