// Calls a host function whose signature is known only as text.
#pragma once

#include "plugin/compiler/ir/arena.h"

#include <ffi.h>
#include <stdbool.h>

struct foreign_call {
    const char *refusal; // why the call cannot be made, or null
    ffi_cif interface;
    LIST(struct call_piece) arguments;
    LIST(struct call_piece) results;
    LIST(struct call_piece) upper_halves; // for each vector register in use; of size 0 if it has none
    uint64_t stack_bytes;
    uint32_t stack_alignment;
    uint32_t chain_cell; // 0 if there is no static chain
    bool returns_in_memory;
    bool returns_upper_half;
    bool needs_relay;
};

void foreign_call_prepare(struct arena *arena, struct foreign_call *call, const char *text);
// `area` is as kernel_host_call describes it.
void foreign_call_make(struct foreign_call *call, void *target, void *area);
