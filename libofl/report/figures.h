// Numbers for people: three or four digits and a unit.
#pragma once

#include <stdint.h>

struct figure {
    char text[16];
};

struct figure as_count(uint64_t count);
struct figure as_bytes(uint64_t bytes);
struct figure as_time(uint64_t nanoseconds);
