// Under a software cache, a local address points to host memory that holds the lane's stack only while the
// lane is in a host call. The first two functions take a list of calls.
#pragma once

#include "libofl/execute/call_batches.h"

void locals_to_host(struct execution *execution, struct call *calls);
void locals_to_device(struct execution *execution, struct call *calls);
// The same around an atomic access of a block's only lane, which does not say how much of its stack is in
// use.
void lone_stack_to_host(struct execution *execution, struct call *call);
void lone_stack_to_device(struct execution *execution, const struct call *call);
