// What closure.c knows of each record that it has met.
#pragma once

#include "libofl/link/registry.h"
#include "plugin/compiler/compile.h"

struct member {
    const struct offload_record *record;
    struct ir_summary summary;
    struct compile_symbol *symbols;
    uint32_t function; // COMPILE_NONE if it must run on the host
};

typedef LIST(struct member *) member_list;
