// Registers the attributes that mark functions, and answers questions about them.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/attributes.h"

namespace {

// Lets the attribute stay only on a function.
tree require_function(tree *node, tree name, tree /*arguments*/, int /*flags*/, bool *drop) {
    if (TREE_CODE(*node) != FUNCTION_DECL) {
        error_at(DECL_SOURCE_LOCATION(*node), "%qs applies only to functions",
                 is_attribute_p("offload_outer_call", name) ? "__outer_call" : "__offload_export");
        *drop = true;
    }
    return NULL_TREE;
}

// Also keeps the function whole and its calls in place, as `noipa` does.
tree isolate_function(tree *node, tree name, tree arguments, int flags, bool *drop) {
    require_function(node, name, arguments, flags, drop);
    if (*drop)
        return NULL_TREE;
    DECL_UNINLINABLE(*node) = 1;
    for (const char *implied : {"noipa", "noclone", "no_icf"})
        if (!lookup_attribute(implied, DECL_ATTRIBUTES(*node)))
            DECL_ATTRIBUTES(*node) = tree_cons(get_identifier(implied), NULL_TREE, DECL_ATTRIBUTES(*node));
    return NULL_TREE;
}

const attribute_spec specifications[] = {
    {"offload_entry", 0, 0, true, false, false, false, isolate_function, nullptr},
    {"offload_body", 0, 0, true, false, false, false, require_function, nullptr},
    {"offload_pure", 0, 0, true, false, false, false, require_function, nullptr},
    // For the device library: calls through this type of function are the virtual calls with that key.
    {"offload_virtual", 1, 1, false, true, true, false, nullptr, nullptr},
    {"offload_export", 0, 0, true, false, false, false, require_function, nullptr},
    {"offload_outer_call", 0, 0, true, false, false, false, isolate_function, nullptr},
};

void register_specifications(void * /*event*/, void * /*data*/) {
    for (const attribute_spec &specification : specifications)
        register_attribute(&specification);
}

bool has_attribute(const_tree function, const char *name) {
    return lookup_attribute(name, DECL_ATTRIBUTES(function)) != NULL_TREE;
}

} // namespace

void register_function_attributes(const Options &options) {
    register_callback(options.plugin_name, PLUGIN_ATTRIBUTES, register_specifications, nullptr);
}

bool is_entry(const_tree function) {
    return has_attribute(function, "offload_entry");
}

bool is_block_body(const_tree function) {
    return has_attribute(function, "offload_body");
}

bool is_pure_body(const_tree function) {
    return has_attribute(function, "offload_pure");
}

bool is_marked_for_export(const_tree function) {
    return has_attribute(function, "offload_export");
}

bool is_outer_call(const_tree function) {
    return has_attribute(function, "offload_outer_call");
}
