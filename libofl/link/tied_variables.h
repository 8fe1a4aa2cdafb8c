// Finds the thread-local variables whose values belong together, as a remembered key and its value do. Where
// lanes have changed the same ones, they must be stored back from one lane.
#pragma once

#include "libofl/link/thread_needs.h"

// Gives each such set of the closure's copied variables a `claim_relocation`.
void tie_thread_locals(const struct linked_code *code);
