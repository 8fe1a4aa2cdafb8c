// Writes the code that launches a block or loop.
//
//   __offload_for (int i = a; i < b; i += s) __reduce(+: sum) S
//
//   { int i = a;
//     const int start = i;  const long step = s;  const unsigned long count = ...;
//     entry(parameters, partials, x, y, z) {
//         int i = start + x * step;  T sum = partials[0];  do S while (0);  partials[0] = sum;
//     }
//     __offload_launch(flags, entry, chain, &copies, sizeof copies, count, 1, 1, 1, word, &sum, sizeof sum);
//     }
//
// The header of each further dimension stands under `if (count)`, since a plain loop would not reach it
// otherwise. Names that begin with __builtin_offload_ are described in builtins.h, and copy_code.h has the
// rest of `sum`.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/copy_code.h"
#include "plugin/gcc/keywords/loop_code.h"
#include "plugin/gcc/keywords/outline.h"

namespace {

class Lowering {
public:
    explicit Lowering(const Construct &construct)
        : construct_(construct), quiet_(quiet_location(construct.location)) {}

    Tokens lower() const {
        // A pragma such as `GCC unroll` may stand before a loop, and wants one after it.
        if (construct_.is_blocking && !construct_.loops.empty())
            return code("$0 { $1 } while (0);", {quote(construct_.location, "do"), from_dimension(0)});
        if (construct_.is_blocking)
            return code("$0 $1 }", {quote(construct_.location, "{"), from_dimension(0)});
        return code("({ void *__ofl_handle; { $0 } __ofl_handle; })", {from_dimension(0)});
    }

private:
    Tokens code(std::string_view text, std::initializer_list<Tokens> arguments = {}) const {
        return quote(quiet_, text, arguments);
    }

    LoopCode loop_code(size_t loop) const { return {construct_.loops[loop], loop, quiet_}; }

    bool is_parameter(const Tokens &expression) const {
        return expression.size() == 1 &&
               std::any_of(
                   construct_.parameters.begin(), construct_.parameters.end(),
                   [&](const Tokens &parameter) { return is_same_name(parameter[0], expression[0]); });
    }

    void add_loops(Iteration &iteration) const {
        static const char *const indices[] = {"__ofl_x", "__ofl_y", "__ofl_z"};
        for (size_t loop = 0; loop < construct_.loops.size(); loop++) {
            const LoopHeader &header = construct_.loops[loop];
            for (const Tokens &name : loop_code(loop).needed_by_iteration())
                iteration.copied_locals.push_back(name);
            // The header's own variables end before an asynchronous loop does.
            for (const Tokens &name : header.declared)
                if (!construct_.is_blocking && !is_parameter(name))
                    iteration.parameters.push_back(name);
            const Tokens index = code(indices[construct_.loops.size() - 1 - loop]);
            iteration.prologue += loop_code(loop).declare_variable(index, is_parameter(header.range));
        }
        if (!construct_.loops.empty())
            iteration.body = code("do { $0 } while (0);", {iteration.body});
    }

    // The variables' clauses come first, in the order in which they are numbered.
    CopyCode add_copies(Iteration &iteration) const {
        CopyCode all;
        size_t clause = 0;
        const auto add = [&](const CopyCode &one) {
            all.declarations += one.declarations;
            all.clause += one.clause;
            all.last_clause += one.last_clause;
        };
        for (const Tokens &variable : construct_.privates)
            add(write_private(variable, clause++, iteration));
        for (size_t index = 0; index < construct_.reductions.size(); index++)
            add(write_reduction(construct_.reductions[index], clause++, index, iteration));
        return all;
    }

    Tokens check_parameters(const Iteration &iteration) const {
        Tokens checks;
        for (const Tokens &variable : iteration.parameters)
            checks += code("$0;", {call_builtin("check_parameter", address_of(variable), variable)});
        return checks;
    }

    Tokens flags() const {
        const size_t dimensions = std::max<size_t>(construct_.loops.size(), 1);
        return number(quiet_, (construct_.loops.empty() ? 0 : OFFLOAD_LOOP) |
                                  (construct_.is_blocking ? OFFLOAD_BLOCKING : 0) |
                                  (construct_.lists_domain ? OFFLOAD_LISTED_DOMAIN : 0) |
                                  dimensions << OFFLOAD_DIMENSIONS_SHIFT |
                                  construct_.cache << OFFLOAD_CACHE_SHIFT);
    }

    Tokens counts() const {
        const size_t dimensions = construct_.loops.size();
        Tokens arguments;
        for (size_t axis = 0; axis < 3; axis++)
            arguments +=
                code(", $0", {axis < dimensions ? loop_code(dimensions - 1 - axis).count() : code("1")});
        return arguments;
    }

    Tokens domain_clauses() const {
        Tokens arguments;
        // GCC's cast of a pointer to a member gives the function itself, even a virtual one.
        for (const Tokens &function : construct_.domain)
            arguments += code(
                ", $0, $1", {number(quiet_, OFFLOAD_DOMAIN),
                             call_builtin("function", code("(void *)($0)", {quietly(function)}), function)});
        return arguments;
    }

    Tokens launch() const {
        Iteration iteration;
        iteration.location = construct_.location;
        iteration.quiet = quiet_;
        iteration.parameters = construct_.parameters;
        iteration.copies_privates_at_launch = !construct_.is_blocking;
        iteration.is_pure = construct_.is_pure;
        iteration.body = construct_.body;
        const Tokens function_names = keep_function_names(iteration.body, quiet_);
        add_loops(iteration);
        const CopyCode copies = add_copies(iteration);
        const Outline outline =
            lang_GNU_CXX() ? outline_as_lambda(iteration) : outline_as_nested_function(iteration);
        const Tokens arguments = code("__offload_launch, $0, $1, &$2 $3 $4 $5 $6",
                                      {flags(), outline.entry, outline.parameters, counts(), copies.clause,
                                       copies.last_clause, domain_clauses()});
        return code("$0 $1 $2 $3 $4 $5;",
                    {check_parameters(iteration), copies.declarations, function_names, outline.definitions,
                     code(construct_.is_blocking ? "" : "__ofl_handle ="),
                     quote(construct_.location, "__builtin_offload_launch($0)", {arguments})});
    }

    // An asynchronous nest needs a handle even if its inner headers are never reached.
    Tokens launch_nothing() const {
        Construct nothing;
        nothing.location = quiet_;
        nothing.is_blocking = false;
        Mistake mistake;
        parse_loop_header(cpp_token(), code("int __ofl_i = 0; __ofl_i < 0; __ofl_i++"),
                          nothing.loops.emplace_back(), mistake);
        return code("else __ofl_handle = $0;", {lower_construct(nothing)});
    }

    Tokens from_dimension(size_t loop) const {
        if (loop == construct_.loops.size())
            return launch();
        const LoopCode header = loop_code(loop);
        Tokens statements = header.evaluate(!construct_.is_blocking);
        if (loop + 1 == construct_.loops.size())
            statements += code("{ $0 }", {launch()});
        else
            statements += code("if ($0) { $1 } $2", {header.count(), from_dimension(loop + 1),
                                                     construct_.is_blocking ? Tokens() : launch_nothing()});
        if (!construct_.is_blocking)
            statements += header.keep_stored_items(code("__ofl_handle"));
        return statements += header.finish();
    }

    const Construct &construct_;
    const location_t quiet_;
};

} // namespace

Tokens lower_construct(const Construct &construct) {
    return Lowering(construct).lower();
}
