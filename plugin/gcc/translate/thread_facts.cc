// Most of these facts are gone once GCC has inlined, so a pass notes them before that.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/attributes.h"
#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/passes.h"
#include "plugin/gcc/translate/names.h"
#include "plugin/gcc/translate/thread_facts.h"

namespace {

struct Facts {
    std::map<unsigned, std::set<unsigned>> named_variables; // by entry; both go by DECL_UID
    std::set<unsigned> held_back;                           // from early inlining
    bool tests_float_flags = false;
    bool has_owned_mutex = false;
};

Facts facts;

std::string_view name_of(tree declaration) {
    return DECL_NAME(declaration) ? IDENTIFIER_POINTER(DECL_NAME(declaration)) : "";
}

bool locks_mutex(std::string_view name) {
    return name == "pthread_mutex_lock" || name == "pthread_mutex_trylock" ||
           name == "pthread_mutex_unlock" || name == "pthread_mutex_timedlock" ||
           name == "pthread_mutex_clocklock";
}

// libstdc++ locks every kind of mutex through one function, which those for recursive ones call.
bool may_use_owned_mutex(cgraph_node *node) {
    std::string_view name = name_of(node->decl);
    if (name.rfind("__gthread_recursive_mutex_", 0) == 0)
        return true;
    if (!locks_mutex(name))
        return false;
    for (cgraph_edge *call = node->callers; call; call = call->next_caller) {
        if (name_of(call->caller->decl).rfind("__gthread_mutex_", 0) != 0)
            return true;
    }
    return node->address_taken;
}

bool is_inside(tree declaration, const std::set<tree> &functions) {
    for (tree outer = decl_function_context(declaration); outer; outer = decl_function_context(outer)) {
        if (functions.count(outer))
            return true;
    }
    return false;
}

// The entry, its body, and the lambdas and inner loops that are written there.
std::set<tree> text_of(cgraph_node *entry) {
    std::set<tree> text{entry->decl};
    for (cgraph_edge *call = entry->callees; call; call = call->next_callee) {
        if (is_block_body(call->callee->decl))
            text.insert(call->callee->decl);
    }
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (is_inside(node->decl, text))
            text.insert(node->decl);
    }
    return text;
}

// A variable that the text itself declares is nobody else's, so it may as well be scratch.
void note_named_variables(cgraph_node *entry) {
    const std::set<tree> text = text_of(entry);
    auto note = [&](tree variable) {
        if (variable && VAR_P(variable) && DECL_THREAD_LOCAL_P(variable) && !is_inside(variable, text))
            facts.named_variables[DECL_UID(entry->decl)].insert(DECL_UID(variable));
    };
    for (tree function : text) {
        cgraph_node *node = cgraph_node::get(function);
        ipa_ref *reference = nullptr;
        for (unsigned i = 0; node->iterate_reference(i, reference); i++)
            note(reference->referred->decl);
        for (cgraph_edge *call = node->callees; call; call = call->next_callee)
            note(DECL_NAME(call->callee->decl) ? variable_wrapped_by(call->callee->decl) : NULL_TREE);
    }
}

bool file_has_thread_locals() {
    varpool_node *variable = nullptr;
    FOR_EACH_VARIABLE (variable) {
        if (DECL_THREAD_LOCAL_P(variable->decl))
            return true;
    }
    return false;
}

void note_facts() {
    const bool has_thread_locals = file_has_thread_locals();
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION (node) {
        // libofl sees the calls of fetestexcept among the program's imports, but this one leaves none.
        facts.tests_float_flags |=
            DECL_NAME(node->decl) && id_equal(DECL_NAME(node->decl), "_MM_GET_EXCEPTION_STATE");
        facts.has_owned_mutex |= may_use_owned_mutex(node);
        if (has_thread_locals && node->definition && is_entry(node->decl))
            note_named_variables(node);
        // What it stores is not the loop's own writing, so it has to stay apart.
        if (is_thread_initialiser(node->decl))
            hold_back_from_early_inlining(node->decl);
    }
}

void allow_inlining() {
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (facts.held_back.count(DECL_UID(node->decl)))
            DECL_UNINLINABLE(node->decl) = 0;
    }
}

void describe_scalars(tree type, bool &has_pointer, uint32_t &grain) {
    if (TREE_CODE(type) == ARRAY_TYPE || TREE_CODE(type) == COMPLEX_TYPE || VECTOR_TYPE_P(type))
        return describe_scalars(TREE_TYPE(type), has_pointer, grain);
    uint64_t sizes = grain | int_size_in_bytes(type);
    has_pointer |= POINTER_TYPE_P(type);
    grain = sizes & -sizes;
    if (!RECORD_OR_UNION_TYPE_P(type))
        return;
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field)) {
        if (TREE_CODE(field) != FIELD_DECL)
            continue;
        describe_scalars(TREE_TYPE(field), has_pointer, grain);
        grain = DECL_BIT_FIELD_TYPE(field) ? 1 : grain;
    }
}

// In C++ an array of bytes may be storage for anything.
bool holds_only_numbers(tree type) {
    tree element = strip_array_types(type);
    return (INTEGRAL_TYPE_P(element) || FLOAT_TYPE_P(element)) &&
           (element == type || int_size_in_bytes(element) > 1 || !lang_GNU_CXX());
}

void describe_thread_local(struct ir_symbol &symbol, tree variable) {
    tree size = DECL_SIZE_UNIT(variable);
    if (!size || !tree_fits_uhwi_p(size))
        return;
    tree type = strip_array_types(TREE_TYPE(variable));
    bool has_pointer = false;
    symbol.size = tree_to_uhwi(size);
    symbol.alignment = std::max(DECL_ALIGN_UNIT(variable), 1U);
    symbol.grain = std::min<uint32_t>(least_bit_hwi(symbol.size | 8), symbol.alignment);
    describe_scalars(type, has_pointer, symbol.grain);
    if (TREE_ADDRESSABLE(type))
        symbol.flags |= IR_SYMBOL_MAY_OWN;
    else if (!has_pointer && !TYPE_NEEDS_CONSTRUCTING(type))
        symbol.flags |= IR_SYMBOL_IS_PLAIN;
}

} // namespace

void register_thread_facts(const Options &options) {
    add_early_pass(options, "ofl_thread_facts", PASS_POS_INSERT_AFTER, "build_ssa_passes", note_facts);
    add_early_pass(options, "ofl_allow_inlining", PASS_POS_INSERT_AFTER, "opt_local_passes", allow_inlining);
}

void hold_back_from_early_inlining(tree function) {
    if (!DECL_UNINLINABLE(function))
        facts.held_back.insert(DECL_UID(function));
    DECL_UNINLINABLE(function) = 1;
}

bool is_thread_initialiser(tree function) {
    return TREE_CODE(function) == FUNCTION_DECL &&
           (name_of(function) == "__tls_init" || name_of(function).rfind("_ZTH", 0) == 0);
}

void describe_symbol(struct ir_symbol &symbol, tree object) {
    if (symbol.kind == IR_SYMBOL_THREAD_LOCAL)
        describe_thread_local(symbol, object);
    else if (symbol.kind == IR_SYMBOL_VARIABLE && holds_only_numbers(TREE_TYPE(object)))
        symbol.flags |= IR_SYMBOL_IS_PLAIN;
    else if (!facts.has_owned_mutex && locks_mutex(symbol.name))
        symbol.flags |= IR_SYMBOL_HAS_NO_OWNER;
}

void add_symbols_of_block(Body &body, tree entry) {
    if (facts.tests_float_flags)
        library_function(body, "fetestexcept");
    auto named = facts.named_variables.find(DECL_UID(entry));
    if (named == facts.named_variables.end())
        return;
    varpool_node *variable = nullptr;
    FOR_EACH_VARIABLE (variable) {
        if (!named->second.count(DECL_UID(variable->decl)))
            continue;
        uint32_t index = address_of_object(body, variable->decl)->index;
        body.function->symbols.items[index].flags |= IR_SYMBOL_IS_NAMED;
    }
}

void add_symbols_of_host_code(Body &body, cgraph_node *node) {
    std::set<cgraph_node *> seen{node};
    std::vector<cgraph_node *> waiting{node};
    auto reach = [&](cgraph_node *named) {
        cgraph_node *function = without_aliases(named);
        if (!seen.insert(function).second)
            return;
        if (function->definition)
            waiting.push_back(function);
        else if (!fndecl_built_in_p(function->decl))
            called_function(body, function->decl);
    };
    while (!waiting.empty()) {
        cgraph_node *next = waiting.back();
        waiting.pop_back();
        for (cgraph_edge *call = next->callees; call; call = call->next_callee)
            reach(call->callee);
        ipa_ref *reference = nullptr;
        for (unsigned i = 0; next->iterate_reference(i, reference); i++) {
            if (auto *function = dyn_cast<cgraph_node *>(reference->referred))
                reach(function);
            else if (DECL_THREAD_LOCAL_P(reference->referred->decl) ||
                     !TREE_READONLY(reference->referred->decl))
                address_of_object(body, reference->referred->decl);
        }
    }
}
