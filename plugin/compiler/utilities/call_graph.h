// Who calls whom.
#pragma once

#include "plugin/compiler/utilities/module.h"

// Indexed by function id, and valid until a function or a call is added or removed.
struct call_graph_node {
    uint32_t cycle; // equal for functions that call one another, which are neighbours in the module
    bool is_recursive;
    uint32_t call_count; // of the calls that lead to it
};

// Drops the functions that the root cannot reach, and puts callees before their callers.
struct call_graph_node *order_functions(struct module *module);
