// Labels as values. On the device a label's address is a number, so a computed goto is a switch. A
// static table of labels gets a twin that holds those numbers.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/gcc/translate/body.h"

namespace {

// Each function counts from a point of its own, so that labels of different functions compare unequal.
unsigned first_number(const Body &body) {
    const char *name = body.function->name;
    return (ir_hash(0, name, strlen(name)) % (1 << 20) + 1) << 10;
}

// 0 if the label is another function's.
unsigned number_of(const Body &body, tree label) {
    auto found = std::find(body.labels.begin(), body.labels.end(), label);
    return found == body.labels.end() ? 0 : first_number(body) + (found - body.labels.begin());
}

tree number_as_pointer(Body &body, tree label) {
    unsigned number = number_of(body, label);
    if (number == 0)
        body.refuse("the address of another function's label");
    return build_int_cst(ptr_type_node, number);
}

tree find_label(tree *node, int * /*descend*/, void * /*data*/) {
    return TREE_CODE(*node) == LABEL_DECL ? *node : NULL_TREE;
}

tree renumbered(Body &body, tree initialiser);

tree renumbered_constructor(Body &body, tree original) {
    tree copy = build_constructor(TREE_TYPE(original), vec_safe_copy(CONSTRUCTOR_ELTS(original)));
    for (unsigned i = 0; i < CONSTRUCTOR_NELTS(copy); i++)
        CONSTRUCTOR_ELT(copy, i)->value = renumbered(body, CONSTRUCTOR_ELT(copy, i)->value);
    TREE_CONSTANT(copy) = 1;
    TREE_STATIC(copy) = 1;
    return copy;
}

tree renumbered(Body &body, tree initialiser) {
    tree_code code = TREE_CODE(initialiser);
    tree type = TREE_TYPE(initialiser);
    if (code == CONSTRUCTOR)
        return renumbered_constructor(body, initialiser);
    if (CONSTANT_CLASS_P(initialiser))
        return initialiser;
    tree first = TREE_OPERAND(initialiser, 0);
    if (code == ADDR_EXPR && TREE_CODE(first) == LABEL_DECL)
        return fold_convert(type, number_as_pointer(body, first));
    if (UNARY_CLASS_P(initialiser))
        return fold_build1(code, type, renumbered(body, first));
    if (BINARY_CLASS_P(initialiser))
        return fold_build2(code, type, renumbered(body, first),
                           renumbered(body, TREE_OPERAND(initialiser, 1)));
    if (code != ADDR_EXPR || TREE_CODE(first) != STRING_CST)
        body.refuse("a table that mixes labels with other addresses");
    return initialiser;
}

bool may_change(tree variable) {
    varpool_node *node = varpool_node::get(variable);
    ipa_ref *use = nullptr;
    for (unsigned i = 0; !TREE_READONLY(variable) && node && node->iterate_referring(i, use); i++) {
        if (use->use != IPA_REF_LOAD)
            return true;
    }
    return false;
}

} // namespace

void number_labels(Body &body) {
    basic_block block = nullptr;
    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            auto *label = dyn_cast<glabel *>(gsi_stmt(at));
            if (!label)
                break;
            if (FORCED_LABEL(gimple_label_label(label)))
                body.labels.push_back(gimple_label_label(label));
        }
    }
}

ir_value *address_of_label(Body &body, tree label) {
    return scalar_of(body, number_as_pointer(body, label));
}

tree label_table_for_device(Body &body, tree variable) {
    tree initialiser = DECL_INITIAL(variable);
    if (body.labels.empty() || !initialiser || !walk_tree(&initialiser, find_label, nullptr, nullptr))
        return NULL_TREE;
    if (may_change(variable))
        body.refuse("a static table of labels that is not const");
    return renumbered(body, initialiser);
}

void translate_computed_goto(Body &body, ggoto *statement) {
    ir_value *target = body.reinterpret(scalar_of(body, gimple_goto_dest(statement)), IR_I64);
    std::vector<std::pair<unsigned, ir_block *>> cases;
    for (tree label : body.labels) {
        if (edge taken = find_edge(gimple_bb(statement), label_to_block(cfun, label)))
            cases.emplace_back(number_of(body, label), follow(body, taken));
    }
    ir_block *stray = ir_add_block(body.function);
    ir_value *choice = ir_switch(&body.at, target, stray, cases.size());
    for (size_t i = 0; i < cases.size(); i++) {
        choice->cases[i] = {cases[i].first, cases[i].first};
        choice->blocks[i + 1] = cases[i].second;
    }
    body.at.block = stray;
    trap(body, "a computed goto has a label's address that was not taken on the device");
}
