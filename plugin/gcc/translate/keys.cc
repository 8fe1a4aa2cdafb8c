// Spells keys so that every file, in C or C++, gives one type the same key.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/attributes.h"
#include "plugin/gcc/translate/keys.h"
#include "plugin/gcc/translate/names.h"
#include "plugin/gcc/translate/types.h"

namespace {

enum class Pointees { spelled, erased };

// C++ names an unnamed struct after its first typedef. In C that is the last variant with a name.
std::string spell_tag(tree type) {
    tree name = TYPE_IDENTIFIER(TYPE_MAIN_VARIANT(type));
    if (!name) {
        for (tree variant = TYPE_MAIN_VARIANT(type); variant; variant = TYPE_NEXT_VARIANT(variant))
            name = TYPE_NAME(variant) ? TYPE_IDENTIFIER(variant) : name;
    }
    return name && !IDENTIFIER_ANON_P(name) ? IDENTIFIER_POINTER(name) : "?";
}

std::string spell_type(tree type, Pointees pointees) {
    if (POINTER_TYPE_P(type)) {
        bool is_erased = pointees == Pointees::erased || VOID_TYPE_P(TREE_TYPE(type));
        return is_erased ? "*" : "*" + spell_type(TREE_TYPE(type), pointees);
    }
    if (RECORD_OR_UNION_TYPE_P(type))
        return spell_tag(type);
    Passing scalar;
    scalar.type = scalar_type(type);
    return scalar.type != IR_VOID || VOID_TYPE_P(type) ? scalar.item() : "?";
}

std::string spell_parameters(tree function_type, const std::vector<tree> &types, Pointees pointees) {
    std::string text = "(";
    for (size_t i = TREE_CODE(function_type) == METHOD_TYPE ? 1 : 0; i < types.size(); i++)
        text += (text.size() > 1 ? "," : "") + spell_type(types[i], pointees);
    return text + ")";
}

std::string pointer_key(tree function_type, const std::vector<tree> &types, Pointees pointees) {
    return (TREE_CODE(function_type) == METHOD_TYPE ? "::" : "") +
           spell_type(TREE_TYPE(function_type), pointees) + spell_parameters(function_type, types, pointees);
}

std::string key_without_prototype(tree function_type) {
    return spell_type(TREE_TYPE(function_type), Pointees::erased) + "(...)";
}

std::string virtual_key(tree owner, tree slot) {
    tree table = NULL_TREE;
    unsigned HOST_WIDE_INT offset = 0;
    tree hierarchy = TYPE_BINFO(TYPE_MAIN_VARIANT(owner));
    bool has_table = hierarchy && BINFO_VTABLE(hierarchy) &&
                     vtable_pointer_value_to_vtable(BINFO_VTABLE(hierarchy), &table, &offset);
    std::string name = has_table ? link_name(table) + strlen("_ZTV") : spell_tag(owner);
    return name + "#" + std::to_string(tree_to_uhwi(slot));
}

std::vector<tree> virtual_methods(tree owner) {
    std::vector<tree> methods;
    for (tree member = TYPE_FIELDS(owner); member; member = DECL_CHAIN(member)) {
        if (TREE_CODE(member) == FUNCTION_DECL && DECL_VINDEX(member) &&
            tree_fits_uhwi_p(DECL_VINDEX(member)))
            methods.push_back(member);
    }
    return methods;
}

std::string parameters_of_method(tree method) {
    return spell_parameters(TREE_TYPE(method), prototype_of(TREE_TYPE(method)), Pointees::spelled);
}

void add_overridden(std::set<std::string> &keys, tree method, tree hierarchy) {
    tree owner = BINFO_TYPE(hierarchy);
    for (tree other : virtual_methods(owner)) {
        if (DECL_NAME(other) == DECL_NAME(method) &&
            parameters_of_method(other) == parameters_of_method(method))
            keys.insert(virtual_key(owner, DECL_VINDEX(other)));
    }
    for (unsigned i = 0; i < BINFO_N_BASE_BINFOS(hierarchy); i++)
        add_overridden(keys, method, BINFO_BASE_BINFO(hierarchy, i));
}

bool is_virtual(tree function) {
    tree owner = DECL_CONTEXT(function);
    return DECL_VIRTUAL_P(function) && owner && RECORD_OR_UNION_TYPE_P(owner) && TYPE_BINFO(owner);
}

void add_keys(std::set<std::string> &keys, tree function) {
    if (is_virtual(function))
        add_overridden(keys, function, TYPE_BINFO(DECL_CONTEXT(function)));
    if (DECL_CXX_CONSTRUCTOR_P(function) || DECL_CXX_DESTRUCTOR_P(function))
        return;
    tree type = TREE_TYPE(function);
    std::vector<tree> types = prototype_p(type) ? prototype_of(type) : passed_types(function);
    keys.insert(pointer_key(type, types, Pointees::spelled));
    keys.insert(pointer_key(type, types, Pointees::erased));
    if (lang_GNU_C())
        keys.insert(key_without_prototype(type));
}

} // namespace

// GCC may forget a thunk's target once it has inlined it, but the thunk's name ends with the target's.
tree method_behind(tree function) {
    std::string_view name = link_name(function);
    if (!is_virtual(function) || name.substr(0, 3) != "_ZT")
        return function;
    for (tree method : virtual_methods(DECL_CONTEXT(function))) {
        std::string_view ending = link_name(method) + strlen("_Z");
        if (name.size() > ending.size() && name.substr(name.size() - ending.size()) == ending)
            return method;
    }
    return function;
}

std::string key_of_type(tree function_type) {
    if (!prototype_p(function_type))
        return key_without_prototype(function_type);
    return pointer_key(function_type, prototype_of(function_type), Pointees::spelled);
}

std::string key_of_target(tree target) {
    return virtual_method_call_p(target) ? virtual_key(obj_type_ref_class(target), OBJ_TYPE_REF_TOKEN(target))
                                         : key_of_type(TREE_TYPE(TREE_TYPE(target)));
}

std::string key_of_call(gcall *call) {
    tree target = gimple_call_fn(call);
    if (virtual_method_call_p(target))
        return key_of_target(target);
    if (tree given = lookup_attribute("offload_virtual", TYPE_ATTRIBUTES(gimple_call_fntype(call)))) {
        tree key = TREE_VALUE(TREE_VALUE(given));
        if (TREE_CODE(key) == STRING_CST)
            return TREE_STRING_POINTER(key);
    }
    return key_of_type(gimple_call_fntype(call));
}

std::set<std::string> keys_of_function(cgraph_node *node) {
    std::set<std::string> keys;
    if (is_entry(node->decl))
        return keys;
    for (cgraph_node *name : with_aliases(node)) {
        if (TREE_PUBLIC(name->decl) || name->address_taken)
            add_keys(keys, method_behind(name->decl));
    }
    return keys;
}
