// Writes a unit into the object file, as the records and index of libofl/abi/abi.h.
#pragma once

#include "plugin/gcc/export/unit.h"

// Call it when GCC has written everything else. `notes` are the index entries that are names.
void write_records(const Unit &unit, const std::set<std::string> &notes);
