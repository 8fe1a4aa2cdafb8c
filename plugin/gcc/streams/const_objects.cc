// Walks a type's members, and the elements of the library's containers.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/const_objects.h"
#include "plugin/gcc/streams/library.h"

namespace {

// The types of its members, or for a template of the library those of its elements.
std::vector<tree> parts_of(tree type) {
    std::vector<tree> parts;
    if (is_library_class(type) && CLASSTYPE_TEMPLATE_INFO(type)) {
        std::vector<tree> lists = {INNERMOST_TEMPLATE_ARGS(CLASSTYPE_TI_ARGS(type))};
        for (size_t next = 0; next < lists.size(); next++)
            for (int index = 0; index < TREE_VEC_LENGTH(lists[next]); index++)
                if (tree argument = TREE_VEC_ELT(lists[next], index); ARGUMENT_PACK_P(argument))
                    lists.push_back(ARGUMENT_PACK_ARGS(argument));
                else if (TYPE_P(argument))
                    parts.push_back(argument);
    } else if (CLASS_TYPE_P(type) && !is_library_class(type)) {
        for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
            if (TREE_CODE(field) == FIELD_DECL && !DECL_VIRTUAL_P(field))
                parts.push_back(TREE_TYPE(field));
    }
    return parts;
}

// Whether the type, or any part of it, passes a test. `seen` has those that were tried.
template <class Test>
bool has_part(tree type, std::set<tree> &seen, Test test) {
    type = strip_array_types(type);
    if (!seen.insert(TYPE_MAIN_VARIANT(type)).second)
        return false;
    const std::vector<tree> parts = refers_elsewhere(type) ? std::vector<tree>() : parts_of(type);
    return test(type) ||
           std::any_of(parts.begin(), parts.end(), [&](tree part) { return has_part(part, seen, test); });
}

// A lock or an atomic is mutable so that readers can share the object.
bool has_own_changing_member(tree type) {
    if (is_library_class(type))
        return class_name(type) == "unique_ptr" && !parts_of(type).empty() &&
               !TYPE_READONLY(parts_of(type).front());
    for (tree field = CLASS_TYPE_P(type) ? TYPE_FIELDS(type) : NULL_TREE; field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && DECL_MUTABLE_P(field) && !is_synchronised(TREE_TYPE(field)))
            return true;
    return false;
}

bool leads_to_change(tree type, std::set<tree> &seen) {
    return has_part(type, seen, [&](tree part) {
        tree target = pointee_of(part);
        if (!target || FUNC_OR_METHOD_TYPE_P(target))
            return has_unseen_members(part);
        return !TYPE_READONLY(strip_array_types(target)) || may_change_if_const(target) ||
               leads_to_change(target, seen);
    });
}

} // namespace

bool may_change_if_const(tree type) {
    std::set<tree> seen;
    return has_part(type, seen, has_own_changing_member);
}

bool may_change_behind(tree type) {
    std::set<tree> seen;
    return leads_to_change(type, seen);
}
