// The warning for a parallel loop whose iterations all write one scalar.
//
// A store under a condition is left alone: `if (a[i] == key) found = i` is a race only if the data makes it
// one.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/check/checks.h"
#include "plugin/gcc/check/messages.h"

namespace {

constexpr unsigned deepest_expression = 8;

// Code that takes a lock, or builds one, may write what it likes.
bool synchronises(const gimple *statement) {
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    const std::string name = callee ? name_of(callee) : "";
    const auto mentions = [&](const char *part) { return name.find(part) != std::string::npos; };
    return name == "lock" || mentions("_lock") || mentions("exchange") || mentions("compare_and_swap") ||
           mentions("test_and_set") || name == "sem_wait";
}

bool encloses(tree function, tree declaration) {
    for (tree around = decl_function_context(declaration); around; around = decl_function_context(around))
        if (DECL_ORIGIN(around) == DECL_ORIGIN(function))
            return true;
    return false;
}

const char *reduction_operator(tree_code code) {
    static const std::map<tree_code, const char *> operators = {
        {PLUS_EXPR, "+"},    {MINUS_EXPR, "+"},   {MULT_EXPR, "*"},  {BIT_AND_EXPR, "&"},
        {BIT_IOR_EXPR, "|"}, {BIT_XOR_EXPR, "^"}, {MIN_EXPR, "min"}, {MAX_EXPR, "max"}};
    const auto found = operators.find(code);
    return found == operators.end() ? nullptr : found->second;
}

class WriteChecker {
public:
    WriteChecker(const Program &program, const Root &loop, Once &once)
        : spaces_(program.spaces), captures_(program.captures()), loop_(loop), once_(once) {}

    void check() {
        for (offload_clause kind : {OFFLOAD_REDUCE, OFFLOAD_COPIED})
            for (tree address : loop_.launch.addresses_in(kind))
                add_copy(origin_of(address));
        const std::deque<Reached> all = reached_from({loop_});
        for (const Reached &reached : all)
            if (std::any_of(reached.body().statements().begin(), reached.body().statements().end(),
                            synchronises))
                return;
        for (const Reached &reached : all)
            if (!is_library(reached.body().declaration()) && is_in_every_iteration(reached))
                for (gimple *statement : reached.body().statements()) {
                    check_store(reached, statement);
                    check_inner_reductions(reached, statement);
                }
    }

private:
    // The iterations have their own of what a clause names, by whatever route they reach it.
    void add_copy(tree address) {
        tree variable =
            TREE_CODE(address) == ADDR_EXPR ? captures_.variable_at(TREE_OPERAND(address, 0)) : NULL_TREE;
        if (variable)
            copied_.insert(variable);
        copies_part_ |= !variable || !is_gimple_reg_type(TREE_TYPE(variable));
    }

    // A loop inside this one has its own turn.
    static bool is_in_every_iteration(const Reached &reached) {
        if (!reached.caller)
            return true;
        const LiveBody &caller = reached.caller->body();
        return gimple_call_fndecl(reached.call) && !Launch::at(reached.call, caller.node()) &&
               caller.always_runs(gimple_bb(reached.call)) && is_in_every_iteration(*reached.caller);
    }

    // Whether all iterations see the one `variable`, which may be a capture.
    bool is_shared(tree variable) const {
        const bool is_capture = TREE_CODE(variable) == FIELD_DECL;
        if (copied_.count(variable))
            return false;
        if (!is_capture && is_global_var(variable))
            return !DECL_ARTIFICIAL(variable) && !spaces_.may_be_private(variable, loop_.launch.entry());
        tree owner = is_capture ? maker_of(variable) : decl_function_context(variable);
        return owner && (is_capture || is_user_variable(variable)) &&
               (encloses(owner, loop_.launch.entry()) || (!is_capture && gives_lambda(owner)));
    }

    // Whether the loop is in a function such as `parallel_for(count, body)`, whose body is written in
    // `owner`.
    bool gives_lambda(tree owner) const {
        for (tree around = decl_function_context(loop_.launch.entry()); around;
             around = decl_function_context(around))
            for (tree parameter = TYPE_ARG_TYPES(TREE_TYPE(around)); parameter;
                 parameter = TREE_CHAIN(parameter)) {
                tree type = TREE_VALUE(parameter);
                type = TYPE_MAIN_VARIANT(TREE_CODE(type) == REFERENCE_TYPE ? TREE_TYPE(type) : type);
                if (is_closure(type) && encloses(owner, TYPE_NAME(type)))
                    return true;
            }
        return false;
    }

    // A loop that calls the function around it meets a new frame of that.
    static bool is_in_callee(const Reached &reached, tree variable) {
        for (const Reached *call = &reached; call; call = call->caller)
            if (!is_global_var(variable) && DECL_CONTEXT(variable) == call->body().declaration())
                return true;
        return false;
    }

    void check_inner_reductions(const Reached &reached, gimple *statement) {
        const std::optional<Launch> inner = Launch::at(statement, reached.body().node());
        if (!inner || !reached.body().always_runs(gimple_bb(statement)))
            return;
        for (tree address : inner->addresses_in(OFFLOAD_REDUCE)) {
            tree variable =
                spaces_.as_passed(reached, spaces_.value_of(reached.duplicate, address)).variable();
            if (!is_user_variable(variable) || !is_gimple_reg_type(TREE_TYPE(variable)) ||
                !is_shared(variable) || is_in_callee(reached, variable) || !written_.insert(variable).second)
                continue;
            const Message message(reached.body().declaration());
            if (!warn(inner->location(), "shared-write",
                      "every iteration of the outer parallel loop reduces into " + quoted(name_of(variable))))
                continue;
            explain_calls(reached);
            inform(loop_.launch.location(), "give this loop the same %<__reduce%> clause");
        }
    }

    // Whether `target` is the same scalar in every iteration because it is a member of, or is reached
    // through, a shared variable.
    bool is_fixed_part(tree target) const {
        if (copies_part_)
            return false;
        for (; TREE_CODE(target) == COMPONENT_REF; target = TREE_OPERAND(target, 0))
            if (tree whole = captures_.variable_at(TREE_OPERAND(target, 0)))
                return is_shared(whole);
        if (TREE_CODE(target) != MEM_REF || TREE_CODE(TREE_OPERAND(target, 0)) != SSA_NAME ||
            captures_.variable_at(target))
            return false;
        const gimple *definition = SSA_NAME_DEF_STMT(TREE_OPERAND(target, 0));
        tree pointer = gimple_assign_load_p(definition)
                           ? captures_.variable_at(gimple_assign_rhs1(definition))
                           : NULL_TREE;
        return pointer && is_shared(pointer);
    }

    void check_store(const Reached &reached, gimple *store) {
        tree target = gimple_store_p(store) ? gimple_get_lhs(store) : NULL_TREE;
        if (!target || gimple_clobber_p(store) || !is_gimple_reg_type(TREE_TYPE(target)) ||
            TREE_THIS_VOLATILE(target) || makes_closure(reached.duplicate, target))
            return;
        tree variable = spaces_.as_passed(reached, spaces_.address_of(reached.duplicate, target)).variable();
        const bool is_scalar = is_user_variable(variable) && is_gimple_reg_type(TREE_TYPE(variable));
        if (!(is_scalar ? is_shared(variable) && !is_in_callee(reached, variable) : is_fixed_part(target)) ||
            !reached.body().always_runs(gimple_bb(store)))
            return;
        tree member = TREE_CODE(target) == COMPONENT_REF ? TREE_OPERAND(target, 1) : NULL_TREE;
        if (!written_.insert(is_scalar ? variable : member).second || !once_.is_first(gimple_location(store)))
            return;
        if (is_scratch(reached, is_scalar ? variable : target, store))
            return;
        const Message message(reached.body().declaration());
        const std::string what = is_scalar ? std::string(is_thread_local(variable) ? "thread-local " : "") +
                                                 quoted(name_of(variable))
                                 : member ? "the same " + quoted(name_of(member))
                                          : "the same scalar";
        if (!warn(gimple_location(store), "shared-write",
                  "every iteration of the parallel loop writes " + what))
            return;
        explain_calls(reached);
        if (is_scalar && !is_global_var(variable) &&
            !encloses(decl_function_context(variable), loop_.launch.entry()))
            inform(loop_.launch.location(),
                   "all its iterations call the one lambda; use an atomic operation, "
                   "or pass the variable to a loop with %<__reduce%>");
        else if (is_scalar)
            suggest_clause(variable, is_block_text(reached.body().declaration())
                                         ? accumulated_by(reached, store)
                                         : nullptr);
        else
            inform(loop_.launch.location(),
                   "write a variable with %<__reduce%> or %<__private%> instead, or use an atomic operation");
    }

    static bool is_thread_local(tree variable) { return VAR_P(variable) && DECL_THREAD_LOCAL_P(variable); }

    // Whether `value` is made from what `target` held, by more than adding to it.
    static bool scrambles(tree value, tree target, bool has_scrambled, unsigned depth) {
        const auto *step =
            value && TREE_CODE(value) == SSA_NAME ? dyn_cast<gassign *>(SSA_NAME_DEF_STMT(value)) : nullptr;
        if (!step || depth == 0)
            return false;
        if (gimple_assign_load_p(step))
            return has_scrambled && operand_equal_p(gimple_assign_rhs1(step), target);
        const tree_code code = gimple_assign_rhs_code(step);
        has_scrambled |= gimple_assign_rhs_class(step) == GIMPLE_BINARY_RHS && code != PLUS_EXPR &&
                         code != MINUS_EXPR && code != POINTER_PLUS_EXPR;
        return scrambles(gimple_assign_rhs1(step), target, has_scrambled, depth - 1) ||
               scrambles(gimple_assign_rhs2(step), target, has_scrambled, depth - 1);
    }

    // Each lane has its own of a thread-local variable that only callees use. That suits a buffer, a depth or
    // a count for each thread, but not a generator that goes on from where an earlier iteration left it.
    static bool is_scratch(const Reached &reached, tree target, const gimple *store) {
        if (!is_thread_local(get_base_address(target)) || is_block_text(reached.body().declaration()))
            return false;
        return !is_gimple_assign(store) ||
               !scrambles(gimple_assign_rhs1(store), target, false, deepest_expression);
    }

    // The operator, if `store` is `x = x op y`.
    const char *accumulated_by(const Reached &reached, const gimple *store) const {
        tree value = is_gimple_assign(store) ? origin_of(gimple_assign_rhs1(store)) : NULL_TREE;
        const auto *operation =
            value && TREE_CODE(value) == SSA_NAME ? dyn_cast<gassign *>(SSA_NAME_DEF_STMT(value)) : nullptr;
        if (!operation || gimple_assign_rhs_class(operation) != GIMPLE_BINARY_RHS)
            return nullptr;
        const auto variable_in = [&](tree reference) {
            return spaces_.address_of(reached.duplicate, reference).variable();
        };
        for (tree operand :
             {origin_of(gimple_assign_rhs1(operation)), origin_of(gimple_assign_rhs2(operation))})
            if (TREE_CODE(operand) == SSA_NAME && gimple_assign_load_p(SSA_NAME_DEF_STMT(operand)) &&
                variable_in(gimple_assign_rhs1(SSA_NAME_DEF_STMT(operand))) ==
                    variable_in(gimple_get_lhs(store)))
                return reduction_operator(gimple_assign_rhs_code(operation));
        return nullptr;
    }

    void suggest_clause(tree variable, const char *reduction) const {
        const std::string name = name_of(variable);
        const std::string clause =
            reduction ? std::string("__reduce(") + reduction + ": " + name + ")" : "__private(" + name + ")";
        const SourceText source(loop_.launch.location());
        rich_location place(line_table, loop_.launch.location());
        source.add_insertion(place, source.after_parenthesis(source.after("__offload_for")), " " + clause);
        inform(&place,
               reduction
                   ? "add %qs to combine the values of the iterations"
                   : "add %qs to give each iteration its own copy, or %<__reduce%> if it collects a result",
               clause.c_str());
    }

    const Spaces &spaces_;
    const Captures &captures_;
    const Root &loop_;
    Once &once_;
    std::set<tree> written_;
    std::set<tree> copied_;
    bool copies_part_ = false; // a clause names a member, an element or the like
};

} // namespace

void check_shared_writes(const Program &program) {
    Once once;
    for (const Root &loop : program.loops)
        if (program.options.warn_shared_write && loop.launch.count().value_or(2) > 1)
            WriteChecker(program, loop, once).check();
}
