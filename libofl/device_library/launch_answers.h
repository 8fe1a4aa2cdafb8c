// What libc and libstdc++ would tell the launching thread, from variables that device code cannot name.
#pragma once

#include <stdint.h>

struct memory_resource;

struct launch_answers {
    // The locale's tables, for the characters from -128 to 255.
    const unsigned short *classes;
    const int32_t *lower_case;
    const int32_t *upper_case;
    struct memory_resource *default_resource;
};

// In device code it stands for the launch's own. The host's is never used.
extern struct launch_answers launch_answers;

// Asks for the calling thread.
void ask_for_launch(struct launch_answers *answers);
