// Decides which of a closure's thread-local variables are the launching thread's, and which each lane's.
#pragma once

#include "libofl/link/thread_needs.h"

// Completes `closure->thread_locals`, and lists its lane variables and initialisers.
void relocate_thread_locals(const struct linked_code *code, const struct host_code *host);
