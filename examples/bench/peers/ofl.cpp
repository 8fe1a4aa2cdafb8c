// ofl follows the host's pointers, so only resident data needs any calls.
#include <ofl.h>

#include "examples/bench/peer.h"

std::string open_device() {
    // An empty block opens the device without building the other workloads.
    __blockingoffload {}
    ofl_stats stats;
    ofl_get_stats(&stats);
    return stats.device;
}

void attach(Range &range, bool resident) {
    if (resident)
        ofl_resident_begin(range.host, range.bytes);
}

void detach(Range &range, bool resident) {
    if (resident)
        ofl_resident_end(range.host);
}

void upload(const Range &range, bool resident) {
    if (resident)
        ofl_update_device(range.host, range.bytes);
}

void download(const Range &range, bool resident) {
    if (resident)
        ofl_update_host(range.host, range.bytes);
}

// It may have been queued.
void wait_for_loop() {
    ofl_stats stats;
    ofl_get_stats(&stats);
}
