// Reads the arguments of __offload_launch.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/check/launches.h"
#include "plugin/gcc/check/variables.h"

namespace {

enum Argument : unsigned {
    flags_at,
    entry_at,
    chain_at,
    parameters_at,
    bytes_at,
    counts_at,
    clauses_at = counts_at + 4
};
constexpr unsigned dimensions = 3;
constexpr unsigned arguments_of_clause = 3;

tree addressed_by(tree operand) {
    tree address = origin_of(operand);
    return TREE_CODE(address) == ADDR_EXPR ? TREE_OPERAND(address, 0) : NULL_TREE;
}

} // namespace

tree origin_of(tree operand) {
    while (TREE_CODE(operand) == SSA_NAME) {
        const auto *definition = dyn_cast<gassign *>(SSA_NAME_DEF_STMT(operand));
        if (!definition || gimple_assign_load_p(definition) ||
            !(gimple_assign_single_p(definition) || gimple_assign_cast_p(definition)))
            break;
        operand = gimple_assign_rhs1(definition);
    }
    return operand;
}

std::optional<Launch> Launch::at(gimple *statement, cgraph_node &launcher) {
    auto *call = dyn_cast<gcall *>(statement);
    if (!call || !has_name(gimple_call_fndecl(call), "__offload_launch") ||
        gimple_call_num_args(call) < clauses_at)
        return std::nullopt;
    tree entry = addressed_by(gimple_call_arg(call, entry_at));
    if (!entry || TREE_CODE(entry) != FUNCTION_DECL || !tree_fits_uhwi_p(gimple_call_arg(call, flags_at)))
        return std::nullopt;
    return Launch(call, launcher);
}

tree Launch::entry() const {
    return addressed_by(gimple_call_arg(call_, entry_at));
}

tree Launch::chain() const {
    return gimple_call_arg(call_, chain_at);
}

tree Launch::parameters() const {
    return gimple_call_arg(call_, parameters_at);
}

bool Launch::has(offload_flag flag) const {
    return tree_to_uhwi(gimple_call_arg(call_, flags_at)) & flag;
}

std::optional<uint64_t> Launch::count() const {
    uint64_t product = 1;
    for (unsigned dimension = 0; dimension < dimensions; dimension++) {
        tree count = origin_of(gimple_call_arg(call_, counts_at + dimension));
        if (!tree_fits_uhwi_p(count) || __builtin_mul_overflow(product, tree_to_uhwi(count), &product))
            return std::nullopt;
    }
    return product;
}

std::vector<tree> Launch::addresses_in(offload_clause kind) const {
    std::vector<tree> addresses;
    for (unsigned index = clauses_at; index + 1 < gimple_call_num_args(call_); index += arguments_of_clause) {
        tree word = gimple_call_arg(call_, index);
        if (tree_fits_uhwi_p(word) && OFFLOAD_CLAUSE_KIND(tree_to_uhwi(word)) == kind)
            addresses.push_back(gimple_call_arg(call_, index + 1));
    }
    return addresses;
}

tree Launch::address_in_clause(unsigned number) const {
    return gimple_call_arg(call_, clauses_at + number * arguments_of_clause + 1);
}

offload_clause Launch::kind_of_clause(unsigned number) const {
    tree word = gimple_call_arg(call_, clauses_at + number * arguments_of_clause);
    return tree_fits_uhwi_p(word) ? static_cast<offload_clause>(OFFLOAD_CLAUSE_KIND(tree_to_uhwi(word)))
                                  : OFFLOAD_COPIED;
}

std::vector<tree> Launch::named_by(offload_clause kind) const {
    std::vector<tree> named;
    for (tree address : addresses_in(kind))
        if (tree subject = addressed_by(address); subject && DECL_P(subject))
            named.push_back(subject);
    return named;
}

std::vector<Launch> launches_in_file() {
    std::vector<Launch> launches;
    const cgraph_node *node = cgraph_node::get_for_asmname(get_identifier("__offload_launch"));
    for (cgraph_edge *call = node ? node->callers : nullptr; call; call = call->next_caller)
        if (const std::optional<Launch> launch = Launch::at(call->call_stmt, *call->caller))
            launches.push_back(*launch);
    std::stable_sort(launches.begin(), launches.end(), [](const Launch &first, const Launch &second) {
        return linemap_compare_locations(line_table, first.location(), second.location()) > 0;
    });
    return launches;
}
