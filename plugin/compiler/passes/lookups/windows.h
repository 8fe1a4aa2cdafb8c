// The part of a resident range that follows a pointer, as a kernel finds it when it starts.
#pragma once

#include "plugin/compiler/utilities/module.h"

enum { MOST_WINDOWS = 8 }; // each holds two words in registers

struct window {
    struct ir_value *root;
    uint32_t alignment;
    int64_t element_bytes; // from an element's address to the end of its last member that is accessed
    // Set by open_window.
    struct ir_value *is_usable; // it is resident and aligned, and has room for an element
    struct ir_value *limit;     // of an element's distance from the root
    struct ir_value *mapped;    // the root's address on the device
};

struct windows {
    struct window items[MOST_WINDOWS];
    uint32_t count;
};

// The window for an access that ends `end` bytes into its element. Null unless the address is an aligned step
// from a pointer that is fixed for the launch, and there is room for another.
struct window *window_for(struct windows *windows, struct ir_value *access, int64_t end);
// Adds the code to the kernel's first block.
void open_window(struct ir_function *kernel, struct window *window, bool for_writing);
struct ir_value *distance_in(const struct ir_builder *at, const struct window *window,
                             struct ir_value *element);
