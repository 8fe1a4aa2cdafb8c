// Checks POCL's binaries, and the files that it unpacks from them. Another driver's binary always passes.
#pragma once

#include "libofl/base/errors.h"

#include <stddef.h>

bool archive_is_whole(const void *binary, size_t size);
// Replaces the files that differ from the binary's.
void repair_unpacked(const void *binary, size_t size);
// Declines if POCL would abort on running it.
bool check_unpacked(const void *binary, size_t size, struct failure *failure);
