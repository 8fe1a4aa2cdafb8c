// A compiled kernel as bytes, for the program cache. Only the build of libofl that wrote them reads them.
#pragma once

#include "plugin/compiler/compile.h"

void kernel_to_bytes(struct arena *arena, struct text *to, const struct kernel *kernel);
// Copies everything into `arena`. Returns false if the bytes are not one whole kernel.
bool kernel_from_bytes(struct arena *arena, const void *bytes, size_t size, struct kernel *kernel);
