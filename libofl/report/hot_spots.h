// What the profile says of the inside of a block, over all of its kernels.
#pragma once

#include "libofl/link/blocks.h"

#include <stdio.h>

// Each prints a line for each function, the one that counts most first.
void print_hot_functions(FILE *file, const struct block *block);
void print_host_calls(FILE *file, const struct block *block);

// The part of a warp's lanes that work at a time, from 0 to 1. It is 1 if there are too few samples to tell.
double active_share(const struct block *block);
