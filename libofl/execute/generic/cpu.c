// The back end for a device that works in the host's memory, but whose kernels cannot call the host's code.
#include "libofl/device/devices.h"
#include "libofl/execute/backends.h"
#include "libofl/execute/mailbox_server.h"

static bool matches(const struct device_facts *facts) {
    return facts->device.shares_memory;
}

static void run_slice(struct execution *execution) {
    if (execution->view || execution->footprint || execution->calls)
        run_beside_server(execution);
    else
        run_unserved(execution);
}

const struct backend cpu_backend = {
    .name = "cpu",
    .matches = matches,
    .needs = CPU_NEEDS,
    .capabilities = LIVE_HOST_MEMORY,
    .tuning = CPU_TUNING,
    .create_buffer = buffer_create_in_host_memory,
    .run_slice = run_slice,
};
