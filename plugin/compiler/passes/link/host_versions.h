// Which linked functions the host could run for a lane, and having it do so.
#pragma once

#include "plugin/compiler/passes/link/link.h"
#include "plugin/compiler/utilities/call_graph.h"

struct function_facts {
    bool has_effects;
    bool is_tied;                    // it would do something else in a host call
    bool is_the_block;               // the entry, or the one function that it only passes on to
    uint32_t host_relocation;        // plus one; 0 if unknown
    const struct ir_value *obstacle; // set once it is known that neither side can run it for a lane
};

struct host_versions {
    struct module *module;
    struct function_facts *facts; // by id
    const struct call_graph_node *nodes;
};

// It puts the module's functions in order, and holds until their ids change again.
struct host_versions find_host_versions(const struct linker *linker);

bool has_lasting_effect(const struct host_versions *versions, struct ir_value *value);
bool host_can_run(const struct host_versions *versions, const struct ir_function *function);

// Ends the block before this instruction, and gives a builder for its new end.
struct ir_builder cut_at(struct ir_value *first_dropped, struct ir_location location);
// From that instruction on, its function returns what a host call of itself does.
void call_own_host_code(const struct host_versions *versions, struct ir_value *instead_of,
                        struct ir_location location);
