// Lists each part's unseen functions, and the globals that it is known to use.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "libofl/abi/stream.h"
#include "plugin/gcc/streams/shared_globals.h"

namespace {

// Null if it is neither a global that can change nor state of the C library that libofl knows.
tree address_of_root(tree root) {
    if (identifier_p(root)) {
        const int state = id_equal(root, "stdout")  ? OFFLOAD_STATE_OF_OUTPUT
                          : id_equal(root, "stdin") ? OFFLOAD_STATE_OF_INPUT
                          : id_equal(root, "rand")  ? OFFLOAD_STATE_OF_RANDOM
                                                    : 0;
        return state ? build_int_cst(ptr_type_node, state) : NULL_TREE;
    }
    if (TREE_CODE(root) != FUNCTION_DECL &&
        (!VAR_P(root) || !is_global_var(root) || CP_DECL_THREAD_LOCAL_P(root) ||
         CP_TYPE_CONST_P(TREE_TYPE(root))))
        return NULL_TREE;
    TREE_ADDRESSABLE(root) = 1;
    return build1(NOP_EXPR, ptr_type_node, build1(ADDR_EXPR, build_pointer_type(TREE_TYPE(root)), root));
}

} // namespace

tree test_for_shared_globals(const Reaches &reaches, const std::vector<uint32_t> &flags,
                             location_t location) {
    if (std::all_of(reaches.unseen_calls.begin(), reaches.unseen_calls.end(),
                    [](const auto &calls) { return calls.empty(); }))
        return NULL_TREE;
    const expanded_location place = expand_location(location);
    const char *file = remap_macro_filename(place.file ? place.file : "");
    std::vector<tree> arguments = {build_string_literal(strlen(file) + 1, file),
                                   build_int_cst(unsigned_type_node, place.line), NULL_TREE};
    const size_t first_use = arguments.size();
    std::set<std::pair<tree, uint32_t>> listed;
    const auto add = [&](size_t part, tree root, uint32_t kind) {
        // Nothing tells whether the part holds its lock during a call.
        const bool is_call = kind & (OFFLOAD_USE_CALLS | OFFLOAD_USE_CALLS_BY_KEY);
        const uint32_t word =
            part << OFFLOAD_USE_PART_SHIFT | (flags[part] & ~(is_call ? 0 : OFFLOAD_USE_IS_LOCKED)) | kind;
        if (!listed.insert({root, word}).second)
            return;
        if (tree address = kind == OFFLOAD_USE_CALLS_BY_KEY
                               ? build_string_literal(IDENTIFIER_LENGTH(root) + 1, IDENTIFIER_POINTER(root))
                               : address_of_root(root))
            arguments.insert(arguments.end(), {build_int_cst(unsigned_type_node, word), address});
    };
    for (size_t part = 0; part < flags.size(); part++) {
        for (tree function : reaches.unseen_calls[part])
            add(part, function, identifier_p(function) ? OFFLOAD_USE_CALLS_BY_KEY : OFFLOAD_USE_CALLS);
        for (const auto *list : {&reaches.of_part[part], &reaches.synchronised[part]}) {
            for (const Reach &reach : *list) {
                const uint32_t kind =
                    (reach.writes ? OFFLOAD_USE_WRITES : OFFLOAD_USE_READS) |
                    (list == &reaches.synchronised[part] || reach.is_locked ? OFFLOAD_USE_IS_LOCKED : 0);
                if (TREE_CODE(reach.path.root.first) != FUNCTION_DECL)
                    add(part, reach.path.root.first, kind);
                if (const auto keepers = reaches.keepers.find(reach.path.root);
                    keepers != reaches.keepers.end())
                    for (tree function : keepers->second)
                        add(part, function, kind | OFFLOAD_USE_IS_KEPT);
            }
        }
    }
    arguments[first_use - 1] = build_int_cst(unsigned_type_node, (arguments.size() - first_use) / 2);
    return build_call_expr_loc_array(location, lookup_name(get_identifier("__offload_stream_shares_globals")),
                                     arguments.size(), arguments.data());
}
