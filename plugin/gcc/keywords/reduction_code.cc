// Writes the code for a reduced variable.
//
// libofl knows the arithmetic of a *scalar*, whose partial result the entry takes from its cell and puts
// back. Anything else is an *object*: its cell points to a copy, which an offload_reducer starts and
// combines. As in range_code.cc, the tokens are written for every kind of variable, and `pick` keeps those
// for its own.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/copy_code.h"
#include "plugin/gcc/streams/names.h"

namespace {

constexpr unsigned cell_bytes = 16;

bool is_member_access(const cpp_token &token) {
    return token.type == CPP_DOT || token.type == CPP_DEREF || token.type == CPP_SCOPE;
}

// Whether the tokens from `begin` to `end`, which spell the lvalue, are a whole operand there.
bool is_whole_operand(const Tokens &body, size_t begin, size_t end) {
    const cpp_token &before = body[begin - 1];
    const cpp_ttype after = body[end].type;
    if (is_member_access(before) || after == CPP_SCOPE)
        return false;
    if (body[begin].type == CPP_NAME)
        return true;
    const bool follows_keyword =
        is_any_name(before.type == CPP_CLOSE_PAREN ? body[start_of_group(body, begin - 1) - 1] : before,
                    {"if", "for", "while", "else", "do"});
    const bool follows_operand = before.type == CPP_NAME || before.type == CPP_NUMBER ||
                                 before.type == CPP_CHAR || before.type == CPP_CLOSE_PAREN ||
                                 before.type == CPP_CLOSE_SQUARE;
    const bool has_suffix = after == CPP_OPEN_SQUARE || after == CPP_OPEN_PAREN ||
                            is_member_access(body[end]) || after == CPP_PLUS_PLUS || after == CPP_MINUS_MINUS;
    return (follows_keyword || !follows_operand) && !has_suffix;
}

// Whether the lvalue's tokens mean the same wherever they stand in the body.
bool keeps_meaning(const Tokens &lvalue, const Iteration &iteration) {
    for (size_t index = 0; index < lvalue.size(); index++) {
        const cpp_ttype type = lvalue[index].type;
        if (type == CPP_PLUS_PLUS || type == CPP_MINUS_MINUS || type == CPP_EQ ||
            (index && type == CPP_OPEN_PAREN))
            return false;
    }
    for (const cpp_token &name : free_names(lvalue)) {
        const auto is_that = [&](const PrivateName &other) { return is_same_name(other.name[0], name); };
        if (is_declared_again(iteration.body, name) ||
            std::any_of(iteration.privates.begin(), iteration.privates.end(), is_that))
            return false;
    }
    return true;
}

// Of VariableUse.
unsigned uses_in(const Tokens &body, const Tokens &lvalue) {
    unsigned uses = 0;
    for (size_t index = 0; (index = find_sequence(body, lvalue, index)) != no_end; index++) {
        const Tokens after = slice(body, index + lvalue.size(), index + lvalue.size() + 2);
        if (after[0].type == CPP_EQ)
            uses |= VARIABLE_IS_ASSIGNED;
        if (after[0].type == CPP_DOT && is_any_name(after[1], {"push_back", "emplace_back", "pop_back",
                                                               "insert", "erase", "resize", "clear"}))
            uses |= VARIABLE_IS_RESIZED;
    }
    return uses;
}

class ReductionWriter : CopyWriter {
public:
    ReductionWriter(const Reduction &reduction, size_t clause, size_t number, Iteration &iteration)
        : CopyWriter(clause, iteration), operation_(reduction.operation), variable_(reduction.variable),
          number_(number) {}

    CopyCode write() {
        const Tokens subject = code("$0, $1, __ofl_variable#",
                                    {literal(operation_), literal(uses_in(iteration_.body, variable_))});
        Tokens declarations = take_address(variable_);
        declarations += code(R"(
            typedef __typeof__($0) __ofl_copy_kind#;
            typedef __typeof__(*__builtin_offload_element_type($1)) __ofl_element#;
            $2)",
                             {call_builtin("reduction_kind", subject, variable_), subject, define_reducer()});
        const Tokens name = variable_.size() == 1 ? variable_ : code("__ofl_copy#");
        declarations += variable_.size() == 1 ? rename_member() : rename_lvalue(name);
        take_from_cell(name);
        const Tokens reducer = pick(COPY_IS_OBJECT,
                                    code(lang_GNU_CXX() ? "(void *)&__ofl_reducer#::apply"
                                                        : "__builtin_offload_address(&__ofl_reducer#)"),
                                    code("(void *)0"));
        iteration_.entry_statements +=
            code("if ($0) __offload_reducer($1, $2, sizeof *$3);",
                 {is(COPY_IS_OBJECT), literal(number_), reducer,
                  pick(COPY_IS_BYTES, code("(__ofl_whole# *)0"), code("(void **)0"))});
        return {declarations, code(", __builtin_offload_reduction($0), __ofl_variable#", {subject}),
                code(", $0, $1", {pick(COPY_IS_OBJECT, literal(OFFLOAD_REDUCER), literal(0)), reducer})};
    }

private:
    Tokens literal(uint64_t value) const { return number(iteration_.quiet, value); }

    Tokens pick(unsigned kinds, const Tokens &then, const Tokens &otherwise) const {
        return code("__builtin_offload_pick((__ofl_copy_kind#)0, $0, $1, $2)",
                    {literal(kinds), then, otherwise});
    }

    Tokens is(unsigned kinds) const { return pick(kinds, literal(1), literal(0)); }

    void replace_in_body(const Tokens &old, const Tokens &name) {
        Tokens &body = iteration_.body;
        for (size_t index = 0; (index = find_sequence(body, old, index)) != no_end; index++)
            if (is_whole_operand(body, index, index + old.size()))
                replace(body, index, old.size(), moved_to(body[index].src_loc, name));
    }

    // These two only save time: whatever they leave is found by its address when the loop runs.
    Tokens rename_lvalue(const Tokens &name) {
        if (keeps_meaning(variable_, iteration_))
            replace_in_body(variable_, name);
        return {};
    }

    Tokens rename_member() {
        Tokens &body = iteration_.body;
        const Tokens member = code("this->$0", {variable_});
        if (!lang_GNU_CXX() || find_sequence(body, member) == no_end || contains_name(body, "struct") ||
            contains_name(body, "class"))
            return {};
        replace_in_body(member, code("__ofl_member#"));
        body = code("auto &__ofl_member# = __builtin_offload_pick((__ofl_name_kind#)0, $0, $1, $2); $3",
                    {literal(NAME_IS_MEMBER), variable_, member, body});
        return code("typedef __typeof__(__builtin_offload_is_member($0)) __ofl_name_kind#;",
                    {as_string(variable_[0])});
    }

    // The program may have kept a pointer to a vector's elements.
    Tokens route_elements(const Tokens &copy) const {
        if (!lang_GNU_CXX())
            return {};
        return code(R"(
            if ($0)
                __offload_route_reduction(__ofl_reducer#::first($1), __ofl_reducer#::first(__ofl_original#),
                                          __ofl_reducer#::bytes(__ofl_original#),
                                          __builtin_offload_route_facts((__ofl_element# *)0, $2) | $3);)",
                    {is(COPY_IS_VECTOR), copy, literal(clause_), literal(OFFLOAD_ROUTE_BY_POINTERS_ONLY)});
    }

    // In C++ the cell is written after an exception too.
    void take_from_cell(const Tokens &name) {
        const Tokens own = quietly(name);
        const Tokens cell = code("(void *)((char *)__ofl_partials + $0)", {literal(number_ * cell_bytes)});
        const Tokens object = code("*(void **)$0", {cell});
        const Tokens copy =
            pick(COPY_IS_SCALAR, code("(void *)&$0", {own}),
                 pick(COPY_IS_BOXED, code("($0 == __ofl_original# ? $0 : *(void **)$0)", {object}), object));
        iteration_.prologue +=
            code("typedef __typeof__(*$0) __ofl_scalar#; __ofl_scalar# $1 = *$2;",
                 {pick(COPY_IS_SCALAR, code("(__ofl_whole# *)0"), code("(char *)0")), own,
                  pick(COPY_IS_SCALAR, code("(__ofl_scalar# *)$0", {cell}), code("(char *)$0", {cell}))});
        bind(name);
        iteration_.body = code("$0 $1 $2", {route_elements(copy), route("reduction", copy), iteration_.body});
        // With the type that it was read as, the host's loop can keep the cell in a register.
        const char *const put_back = "if ($0) *(__ofl_scalar# *)$1 = *(__ofl_scalar# *)$2;";
        if (!lang_GNU_CXX()) {
            iteration_.epilogue += code(put_back, {is(COPY_IS_SCALAR), cell, code("(void *)&$0", {own})});
            return;
        }
        iteration_.prologue +=
            code(R"(
            struct __ofl_keeper# {
                void *__ofl_cell;
                void *__ofl_copy;
                __attribute__((always_inline)) ~__ofl_keeper#() { $0 }
            } __ofl_keep# = {$1, (void *)&$2};)",
                 {code(put_back, {is(COPY_IS_SCALAR), code("__ofl_cell"), code("__ofl_copy")}), cell, own});
    }

    // The others start from the variable's value, since it does no harm to combine that again.
    bool has_identity() const {
        return operation_ == OFFLOAD_ADD || operation_ == OFFLOAD_MULTIPLY || operation_ == OFFLOAD_XOR;
    }

    // A vector class whose constructor does nothing gets zeros, which the assembly keeps GCC from dropping.
    Tokens start_elements() const {
        const char *const each = "for (; __ofl_at < __ofl_length; __ofl_at++) $0;";
        if (!has_identity()) {
            const Tokens value = code("((__ofl_element# *)__ofl_start)[__ofl_at]");
            const char *const copy =
                lang_GNU_CXX() ? "new (__ofl_a + __ofl_at) __ofl_box{$0}" : "__ofl_a[__ofl_at] = $0";
            return code("if ($0) $1", {is(COPY_IS_BYTES), code(each, {code(copy, {value})})});
        }
        if (!lang_GNU_CXX())
            return code(each, {code("__ofl_a[__ofl_at] = $0", {literal(operation_ == OFFLOAD_MULTIPLY)})});
        const Tokens identity =
            code(operation_ == OFFLOAD_MULTIPLY ? "__ofl_element#(1)" : "__ofl_element#()");
        return code(R"(
            if ($0) {
                $1
            } else {
                __builtin_memset(__ofl_into, 0, __ofl_bytes);
                __asm__ __volatile__("" : : : "memory");
                $2
            })",
                    {is(COPY_IS_BOXED), code(each, {code("__ofl_a[__ofl_at] = $0", {identity})}),
                     code(each, {code("new (__ofl_a + __ofl_at) __ofl_box{$0}", {identity})})});
    }

    // Where the variable started as NaN, a copy that still is one has found nothing. Elsewhere the body has
    // let it in.
    Tokens combine_elements() const {
        static const char *const signs[] = {"+", "*", "&", "|", "^", "<", ">", "&&", "||"};
        const Tokens own = code("__ofl_a[__ofl_at]");
        const Tokens other = code("__ofl_b[__ofl_at]");
        if (operation_ == OFFLOAD_MIN || operation_ == OFFLOAD_MAX)
            return code(R"(
                if (($0) || (__builtin_offload_is_nan(__ofl_v + __ofl_at) ? __builtin_offload_is_nan(__ofl_a + __ofl_at)
                                                                          : __builtin_offload_is_nan(__ofl_b + __ofl_at)))
                    $1 = $2;)",
                        {code(operation_ == OFFLOAD_MIN ? "$1 < $0" : "$0 < $1", {own, other}), own, other});
        if (lang_GNU_CXX())
            return code("__builtin_offload_combine($0, $1, $2);", {literal(operation_), own, other});
        return code("$0 = $0 $1 $2;", {own, code(signs[operation_]), other});
    }

    // The first element of the object at that address.
    Tokens elements_of(const char *object) const {
        if (!lang_GNU_CXX())
            return code("(__ofl_element# *)$0", {code(object)});
        const Tokens first =
            code("(void *)(__ofl_length ? __builtin_addressof($0[0]) : nullptr)", {vector_at(object)});
        return code("(__ofl_element# *)$0", {pick(COPY_IS_VECTOR, first, code(object))});
    }

    Tokens vector_at(const char *object) const { return code("(*(__ofl_vector *)$0)", {code(object)}); }

    Tokens reducer_body() const {
        const bool is_cxx = lang_GNU_CXX();
        const Tokens make =
            code(is_cxx ? "new __ofl_held(*(__ofl_held *)__ofl_start)"
                        : "__builtin_memcpy(__builtin_malloc(__ofl_bytes), __ofl_start, __ofl_bytes)");
        const Tokens destroy =
            code(is_cxx ? "delete (__ofl_held *)__ofl_from" : "__builtin_free(__ofl_from)");
        const Tokens fixed_bytes = pick(COPY_IS_BYTES | (is_cxx ? COPY_IS_BOXED : 0U),
                                        code("sizeof(__ofl_whole#)"), code("__ofl_bytes"));
        const Tokens size = code("$0.size()", {vector_at("__ofl_into")});
        const Tokens bytes =
            is_cxx ? pick(COPY_IS_VECTOR, code("$0 * sizeof $1[0]", {size, vector_at("__ofl_into")}),
                          fixed_bytes)
                   : fixed_bytes;
        const Tokens check = is_cxx ? code("if ($0 && $1 != $2.size()) __builtin_trap();",
                                           {is(COPY_IS_VECTOR), size, vector_at("__ofl_from")})
                                    : Tokens();
        Tokens statements = code(R"(
            unsigned long __ofl_at = 0;
            if ($0) {
                if (__ofl_step == $1)
                    *(void **)__ofl_into = $3;
                else
                    __ofl_from = *(void **)__ofl_from;
                if (__ofl_step != $2)
                    __ofl_into = *(void **)__ofl_into;
            }
            __ofl_bytes = $4;
            unsigned long const __ofl_length = __ofl_bytes / sizeof(__ofl_element#);
            __ofl_element# *const __ofl_a = $5;)",
                                 {is(COPY_IS_BOXED), literal(OFFLOAD_START), literal(OFFLOAD_FINISH), make,
                                  bytes, elements_of("__ofl_into")});
        return statements +=
               code(R"(
            if (__ofl_step == $0) {
                $1
            } else {
                $2
                __ofl_element# *const __ofl_b = $3, *const __ofl_v = $4;
                for (; __ofl_at < __ofl_length; __ofl_at++)
                    $5
                if ($6)
                    $7;
            })",
                    {literal(OFFLOAD_START), start_elements(), check, elements_of("__ofl_from"),
                     elements_of("__ofl_start"), combine_elements(), is(COPY_IS_BOXED), destroy});
    }

    Tokens define_reducer() const {
        const Tokens parameters = code("unsigned __ofl_step, void *__ofl_into, void *__ofl_from, void "
                                       "*__ofl_start, unsigned long __ofl_bytes");
        if (!lang_GNU_CXX())
            return code("__inline__ void __ofl_reducer#($0) { $1 }", {parameters, reducer_body()});
        return code(R"(
            struct __ofl_reducer# {
                struct __ofl_box {
                    __ofl_element# value;
                    static void *operator new(__typeof__(sizeof 0), void *place) { return place; }
                    static void operator delete(void *, void *) {}
                };
                struct __attribute__((may_alias)) __ofl_held { __typeof__(*$0) value; };
                struct __ofl_no_vector {
                    unsigned long size() { return 0; }
                    char &operator[](unsigned long) { return *(char *)this; }
                };
                typedef __typeof__(*$1) __ofl_vector;
                static unsigned long bytes(void *__ofl_from) { return $4.size() * sizeof $4[0]; }
                static void *first(void *__ofl_from) { return $4.size() ? __builtin_addressof($4[0]) : nullptr; }
                static void apply($2) { $3 }
            };)",
                    {pick(COPY_IS_BOXED, code("(__ofl_whole# *)0"), code("(char *)0")),
                     pick(COPY_IS_VECTOR, code("(__ofl_whole# *)0"), code("(__ofl_no_vector *)0")),
                     parameters, reducer_body(), vector_at("__ofl_from")});
    }

    const offload_operator operation_;
    const Tokens &variable_;
    const size_t number_;
};

} // namespace

CopyCode write_reduction(const Reduction &reduction, size_t clause, size_t number, Iteration &iteration) {
    return ReductionWriter(reduction, clause, number, iteration).write();
}
