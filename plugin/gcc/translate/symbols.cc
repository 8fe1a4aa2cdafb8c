// The addresses of whole objects: slots for automatic variables, and symbols for all that the host holds.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/attributes.h"
#include "plugin/gcc/translate/body.h"
#include "plugin/gcc/translate/names.h"
#include "plugin/gcc/translate/thread_facts.h"

namespace {

ir_symbol_kind kind_of(tree object) {
    if (TREE_CODE(object) == FUNCTION_DECL)
        return is_outer_call(object) ? IR_SYMBOL_OUTER_CALL : IR_SYMBOL_FUNCTION;
    if (!VAR_P(object))
        return IR_SYMBOL_CONSTANT;
    if (DECL_THREAD_LOCAL_P(object))
        return IR_SYMBOL_THREAD_LOCAL;
    // C++ clears TREE_READONLY on a const object that is initialised at run time, but only where it sees
    // that.
    bool is_settled = !DECL_EXTERNAL(object) || DECL_VIRTUAL_P(object);
    return is_settled && TREE_READONLY(object) && !TREE_THIS_VOLATILE(object) ? IR_SYMBOL_CONSTANT
                                                                              : IR_SYMBOL_VARIABLE;
}

// `identity` tells symbols apart: the object itself, or a library function's name.
ir_value *symbol_for(Body &body, tree identity, ir_symbol_kind kind, bool is_call) {
    std::vector<Reference> &references = body.translation.references;
    auto [entry, is_new] = body.symbols.try_emplace(identity, references.size());
    if (is_new) {
        bool is_library = TREE_CODE(identity) == IDENTIFIER_NODE;
        const char *name = is_library         ? IDENTIFIER_POINTER(identity)
                           : DECL_P(identity) ? link_name(identity)
                                              : "";
        bool is_literal = VAR_P(identity) && DECL_IN_CONSTANT_POOL(identity);
        references.push_back({is_library ? NULL_TREE : identity, name, true});
        ir_add_symbol(body.function, kind, is_literal ? "" : body.keep(name));
        describe_symbol(body.function->symbols.items[entry->second], identity);
    }
    references[entry->second].is_only_called &= is_call && !is_thread_initialiser(identity);
    return ir_symbol(body.function, entry->second);
}

ir_value *address_of_automatic(Body &body, tree variable) {
    ir_value *&address = body.locals[variable];
    if (address)
        return address;
    if (!tree_fits_uhwi_p(DECL_SIZE_UNIT(variable))) {
        body.refuse("a variable of unknown size");
        return body.undefined(IR_PTR);
    }
    uint64_t size = std::max<uint64_t>(tree_to_uhwi(DECL_SIZE_UNIT(variable)), 1);
    address = ir_add_slot(body.function, size, std::max(DECL_ALIGN_UNIT(variable), 1U));
    if (DECL_NAME(variable) && !DECL_ARTIFICIAL(variable))
        address->name = IDENTIFIER_POINTER(DECL_NAME(variable));
    return address;
}

ir_value *address_of_static(Body &body, tree variable) {
    if (DECL_HARD_REGISTER(variable)) {
        body.refuse("a global register variable");
        return body.undefined(IR_PTR);
    }
    tree table = label_table_for_device(body, variable);
    tree object = table ? table : variable;
    return symbol_for(body, object, kind_of(object), false);
}

} // namespace

ir_value *address_of_object(Body &body, tree object) {
    switch (TREE_CODE(object)) {
    case VAR_DECL:
        return is_global_var(object) ? address_of_static(body, object) : address_of_automatic(body, object);
    case PARM_DECL:
    case RESULT_DECL:
        return address_of_automatic(body, object);
    case CONST_DECL:
        return symbol_for(body, DECL_INITIAL(object), IR_SYMBOL_CONSTANT, false);
    case FUNCTION_DECL:
    case STRING_CST:
        return symbol_for(body, object, kind_of(object), false);
    case LABEL_DECL:
        return address_of_label(body, object);
    default:
        body.refuse("an access of this kind");
        return body.undefined(IR_PTR);
    }
}

ir_value *called_function(Body &body, tree declaration) {
    return symbol_for(body, declaration, kind_of(declaration), true);
}

ir_value *library_function(Body &body, const char *name) {
    return symbol_for(body, get_identifier(name), IR_SYMBOL_FUNCTION, true);
}
