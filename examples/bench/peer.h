// What differs between the peers, apart from the loop. Each file of peers/ defines these.
#pragma once

#include <cstddef>
#include <string>

// An array in ordinary `malloc` memory.
struct Range {
    void *host;
    size_t bytes;
    void *device;          // what the loop is given; at first the same as `host`
    bool is_fixed = false; // it would not be valid with its last bits flipped
};

// Opens the device, and names it.
std::string open_device();

// A transferring run is upload, loop, download. For a resident one, `attach` is told so, and only the loop is
// timed.
void attach(Range &range, bool resident);
void detach(Range &range, bool resident);
void upload(const Range &range, bool resident);
void download(const Range &range, bool resident);
void wait_for_loop();
