// Loops with counters. The header's expressions are each evaluated once, and the arithmetic on them is in
// counts.cc.
//
//   (int i = 0, j = n; i + 1 < j; i++, j -= 2)
//
//   start_0 = 0;  step_0 = 1;  start_1 = n;  step_1 = -2;
//   count = how often `start_0 + 1` can take the step `step_0 - step_1`, and stay below `start_1`
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/loop_code.h"

Tokens LoopCode::code(std::string_view text, std::initializer_list<Tokens> arguments) const {
    return quote(quiet_, numbered(text, number_), arguments);
}

Tokens LoopCode::of_counter(const char *role, size_t counter) const {
    return code(std::string("__ofl_") + role + "#_" + std::to_string(counter));
}

// Whether the header is all that an iterator without random access allows: `it != end; ++it`.
bool LoopCode::may_walk() const {
    if (header_.is_range())
        return true;
    const Counter &counter = header_.counters[0];
    return lang_GNU_CXX() && header_.counters.size() == 1 && header_.test == CPP_NOT_EQ &&
           without_parentheses(header_.tested).size() == 1 && counter.stepped == Counter::IN_STEP &&
           !counter.subtracts_step && counter.step.size() == 1 && spelling_of(counter.step[0]) == "1";
}

// A constant stays one, so that the entry need not fetch it.
Tokens LoopCode::start_value(size_t counter) const {
    const Counter &written = header_.counters[counter];
    if (!written.start.empty() && !written.is_declared)
        return written.start;
    Tokens name = moved_to(quiet_, written.name);
    if (written.start.empty() || contains(written.start, CPP_OPEN_BRACE))
        return name;
    return code("__builtin_offload_is_constant(($0)($1)) ? ($0)($1) : $2",
                {of_counter("type", counter), moved_to(quiet_, written.start), name});
}

Tokens LoopCode::advanced(size_t counter, const Tokens &from, const Tokens &steps) const {
    return code("($0)($1 + __builtin_offload_offset(($0)$1, $2 + 0, $3))",
                {of_counter("position", counter), from, of_counter("step", counter), steps});
}

Tokens LoopCode::counter_value(size_t counter, const Tokens &index) const {
    const Tokens position = advanced(counter, of_counter("start", counter), index);
    return may_walk() ? iterator_at(position) : position;
}

// One side of the test, with the values that the counters have when it is first evaluated.
Tokens LoopCode::at_first_test(const Tokens &side) const {
    Tokens result = side;
    for (size_t counter = 0; counter < header_.counters.size(); counter++) {
        const Counter &written = header_.counters[counter];
        const Tokens value = of_counter(written.stepped == Counter::AFTER_TEST ? "before" : "start", counter);
        for (size_t use = 0; (use = find_use(result, written.name[0], use)) != no_end;)
            result[use] = value[0];
    }
    return result;
}

// Declares the counter's `type` and `step`, its value in the first iteration as `start`, and the type of that
// as `position`.
Tokens LoopCode::evaluate_counter(size_t counter) const {
    const Counter &written = header_.counters[counter];
    const Tokens type = of_counter("type", counter);
    const Tokens start = of_counter("start", counter);
    const Tokens before = written.stepped == Counter::IN_STEP ? start : of_counter("before", counter);
    Tokens statements = code("typedef __typeof__($0) $1;", {written.name, type});
    if (may_walk()) {
        const Tokens bound =
            call_builtin("bound", code("__ofl_first#, ($0)", {header_.bound}), header_.bound);
        statements += code(
            R"(
            $0 const __ofl_first# = $1;
            auto const __ofl_last# = $2;
            typedef __typeof__($3) __ofl_kind#;
            $4
            auto const $5 = $6;
            typedef __typeof__($7) $8;)",
            {type, start_value(counter), bound,
             call_builtin("iterator_kind", code("__ofl_first#, __ofl_last#"), written.name), walk(), start,
             pick(RANGE_OF_ITERATORS | RANGE_IS_REFUSED, code("__ofl_items#"), code("__ofl_first#")),
             pick(RANGE_OF_ITERATORS, code("__ofl_items#"), code("__ofl_first#")),
             of_counter("position", counter)});
    } else {
        const Tokens unchecked = of_counter("unchecked", counter);
        statements += code("typedef $0 $1; $0 const $2 = $3; $4 const $5 = $6;",
                           {type, of_counter("position", counter), unchecked, start_value(counter),
                            code(lang_GNU_CXX() ? "auto" : "__auto_type"), before,
                            call_builtin("counter", code("($0)$1", {type, unchecked}), written.name)});
    }
    statements += code("long const $0 = $1 $2;",
                       {of_counter("step", counter), code(written.subtracts_step ? "-" : ""),
                        call_builtin("step", code("($0) + 0, ($1 *)0", {written.step, type}), written.step)});
    if (written.stepped != Counter::IN_STEP)
        statements += code("$0 const $1 = $2;", {type, start, advanced(counter, before, code("1"))});
    return statements;
}

Tokens LoopCode::evaluate_test() const {
    Tokens statements;
    for (const Cast &cast : header_.casts) {
        const Tokens types =
            code("(__typeof__($0) *)0, ($1 *)0", {cast.type, of_counter("type", cast.counter)});
        statements += code("$0;", {call_builtin("check_cast", types, cast.type)});
    }
    const Tokens automatic = code(lang_GNU_CXX() ? "auto" : "__auto_type");
    statements += code("$0 const __ofl_tested# = __builtin_offload_folded($1);",
                       {automatic, at_first_test(header_.tested)});
    // Adding 0 promotes an integer and decays an array.
    Tokens bound = code("($0) + 0", {at_first_test(header_.bound)});
    if (may_walk())
        bound = pick(RANGE_IS_INDEXED, code("__ofl_last#"),
                     code("$0 + (long)__ofl_walked#", {pick(RANGE_IS_WALKED, code("__ofl_tested#"))}));
    else if (lang_GNU_CXX())
        bound =
            call_builtin("bound", code("__ofl_tested#, ($0)", {at_first_test(header_.bound)}), header_.bound);
    Tokens step = code("0");
    for (const CounterUse &use : header_.uses)
        step += code(use.is_subtracted ? "- $0" : "+ $0", {of_counter("step", use.counter)});
    const Tokens operands = code("$0, __ofl_tested#, __ofl_bound#, $1, __ofl_bound# - __ofl_tested#",
                                 {number(quiet_, header_.test), step});
    return statements += code("$0 const __ofl_bound# = $1; unsigned long const __ofl_count# = $2;",
                              {automatic, bound, call_builtin("count", operands, header_.counters[0].name)});
}

Tokens LoopCode::evaluate(bool is_asynchronous) const {
    Tokens statements = code("$0;", {header_.initialisation});
    if (header_.is_range())
        return statements += evaluate_range(is_asynchronous);
    for (size_t counter = 0; counter < header_.counters.size(); counter++)
        statements += evaluate_counter(counter);
    return statements += evaluate_test();
}

std::vector<Tokens> LoopCode::needed_by_iteration() const {
    if (header_.is_range())
        return {code("__ofl_start#")};
    std::vector<Tokens> names;
    for (size_t counter = 0; counter < header_.counters.size(); counter++)
        names.insert(names.end(), {of_counter("start", counter), of_counter("step", counter)});
    return names;
}

Tokens LoopCode::declare_variable(const Tokens &index, bool range_is_copied) const {
    if (header_.is_range())
        return declare_element(index, range_is_copied);
    Tokens declarations;
    for (size_t counter = 0; counter < header_.counters.size(); counter++)
        declarations += code("$0 $1 __attribute__((offload_counter)) = $2;",
                             {of_counter("type", counter), quietly(header_.counters[counter].name),
                              counter_value(counter, index)});
    return declarations;
}

Tokens LoopCode::finish() const {
    Tokens statements;
    for (size_t counter = 0; counter < header_.counters.size(); counter++)
        if (!header_.counters[counter].is_declared)
            statements += code("$0 = $1;", {moved_to(quiet_, header_.counters[counter].name),
                                            counter_value(counter, count())});
    return statements;
}
