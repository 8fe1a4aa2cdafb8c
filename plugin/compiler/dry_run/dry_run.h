// Finds the calls that a block makes, by interpreting some of its work with no effect on the program.
//
// The result only guides what a kernel leaves out, so the interpreter may be inexact: it makes no host call,
// and gives up an iteration that it cannot follow.
#pragma once

#include "plugin/compiler/compile.h"

struct dry_run {
    const uint64_t *relocations; // the address of each
    // Returns how many bytes it could read.
    size_t (*read)(void *to, uint64_t address, size_t bytes);

    // If `operands` is null, the work is a sample of the iterations of this launch.
    const void *parameters;
    uint64_t chain;
    const uint64_t *counts; // of x, y and z

    // Otherwise it is one call, whose operands have 16 bytes each.
    uint32_t function;
    const void *operands;
    uint32_t operand_count;
};

typedef LIST(struct compile_edge) compile_edge_list;

// Adds the calls to `reached`, each once. Returns false, having run nothing, if the program is small enough
// to be built whole. Allocation resumes at `arena->exhausted` if it fails.
bool dry_run(struct arena *arena, const struct compile_request *request, const struct dry_run *work,
             compile_edge_list *reached);
