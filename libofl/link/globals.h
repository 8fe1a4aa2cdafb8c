// Finds the global variables that a closure uses, and which of them it may write.
#pragma once

#include "libofl/link/thread_needs.h"

// Sets `closure->globals` and `closure->opaque_callees`.
void list_globals(struct linked_code *code);
