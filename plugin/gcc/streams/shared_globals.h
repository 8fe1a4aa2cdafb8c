// Leaves it to libofl to find the globals that a stream's parts share through functions that are out of view.
#pragma once

#include "plugin/gcc/streams/reaches.h"

// A call of __offload_stream_shares_globals, or null if no such function is called. `flags` has the
// offload_use_flag of each part.
tree test_for_shared_globals(const Reaches &reaches, const std::vector<uint32_t> &flags, location_t location);
