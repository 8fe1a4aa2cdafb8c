// The handles of asynchronous launches.
#pragma once

struct launch;

// Takes over the caller's reference. Returns null, leaving it, if memory ran out.
void *handle_open(struct launch *launch);
