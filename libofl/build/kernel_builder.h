// Makes one OpenCL program: from the program cache if it is there, else through the compiler and the driver.
#pragma once

#include "libofl/build/builds.h"

struct recipe {
    const struct build_request *request;
    enum offload_cache cache;
    struct compile_options options;
    uint64_t key; // for the program cache
};

// Fills the build's program and host calls. On a failure the build is left empty.
bool build_kernel(struct build *build, const struct recipe *recipe, struct failure *failure);
