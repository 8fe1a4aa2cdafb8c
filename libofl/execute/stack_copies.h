// Under a software cache, a local address points to host memory that holds the lane's stack only while the
// lane is in a host call. Each function takes a list of calls.
#pragma once

#include "libofl/execute/call_batches.h"

void locals_to_host(struct execution *execution, struct call *calls);
void locals_to_device(struct execution *execution, struct call *calls);
// The same around atomic accesses, which do not say how much of a stack is in use. Not for work-groups.
void stacks_to_host(struct execution *execution, struct call *calls);
void stacks_to_device(struct execution *execution, const struct call *calls);
