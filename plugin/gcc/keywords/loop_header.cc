// Parses the header of an __offload_for.
//
// Tokens alone do not tell a type from a variable, so the counters are found where they are plain to see: in
// the step. Each side of the test is then a sum, of counters and of terms that stay the same.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/construct.h"

namespace {

bool is_one_name(const Tokens &tokens) {
    return tokens.size() == 1 && tokens[0].type == CPP_NAME;
}

// The position of the counter that `tokens` name, or no_end.
size_t find_counter(const Tokens &tokens, const LoopHeader &header) {
    const Tokens bare = without_parentheses(tokens);
    for (size_t counter = 0; counter < header.counters.size() && bare.size() == 1; counter++)
        if (is_same_name(bare[0], header.counters[counter].name[0]))
            return counter;
    return no_end;
}

// The index of the first use of any counter, or no_end.
size_t find_any_counter(const Tokens &tokens, const LoopHeader &header) {
    size_t first = no_end;
    for (const Counter &counter : header.counters)
        first = std::min(first, find_use(tokens, counter.name[0]));
    return first;
}

bool is_increment(const cpp_token &token) {
    return token.type == CPP_PLUS_PLUS || token.type == CPP_MINUS_MINUS;
}

bool is_test(const cpp_token &token) {
    return token.type == CPP_LESS || token.type == CPP_LESS_EQ || token.type == CPP_GREATER ||
           token.type == CPP_GREATER_EQ || token.type == CPP_NOT_EQ;
}

// Whether an operator in `operand` binds no tighter than a comparison, so that it is not one side of one.
bool has_loose_operator(const Tokens &operand) {
    for (const size_t index : outermost_indices(operand)) {
        const cpp_ttype type = operand[index].type;
        const cpp_ttype before = index ? operand[index - 1].type : CPP_EOF;
        const bool is_binary_and =
            type == CPP_AND && (before == CPP_NAME || before == CPP_NUMBER || before == CPP_CLOSE_SQUARE);
        if (is_test(operand[index]) || is_binary_and || type == CPP_EQ_EQ || type == CPP_OR ||
            type == CPP_XOR || type == CPP_AND_AND || type == CPP_OR_OR || type == CPP_QUERY ||
            type == CPP_EQ || type == CPP_COMMA)
            return true;
    }
    return false;
}

bool ends_operand(const cpp_token &token) {
    return token.type == CPP_NAME || token.type == CPP_NUMBER || token.type == CPP_CHAR ||
           token.type == CPP_CLOSE_PAREN || token.type == CPP_CLOSE_SQUARE || token.type == CPP_CLOSE_BRACE ||
           token.type == CPP_GREATER;
}

bool is_sign(const cpp_token &token) {
    return token.type == CPP_PLUS || token.type == CPP_MINUS;
}

// cast: ( type ) operand | static_cast < type > ( sum ) | type ( sum )
//
// The last may be a call, which shows when the types are known.
bool split_cast(const Tokens &term, Tokens &type, Tokens &operand) {
    TokenSource source(term);
    if (term[0].type == CPP_OPEN_PAREN) {
        const size_t end = end_of_group(source, 0);
        type = slice(term, 1, end - 1);
        operand = slice(term, end);
        return !type.empty() && (source[end].type == CPP_NAME || source[end].type == CPP_OPEN_PAREN);
    }
    if (!lang_GNU_CXX() || (term.back().type != CPP_CLOSE_PAREN && term.back().type != CPP_CLOSE_BRACE))
        return false;
    const size_t open = start_of_group(term, term.size() - 1);
    operand = slice(term, open + 1, term.size() - 1);
    if (is_name(term[0], "static_cast") && open > 3 && outermost_indices(term).size() == 1) {
        type = slice(term, 2, open - 1);
        return end_of_group(source, open) == term.size();
    }
    type = slice(term, 0, open);
    return !type.empty() && std::all_of(type.begin(), type.end(), [](const cpp_token &token) {
        return token.type == CPP_NAME || token.type == CPP_SCOPE;
    });
}

// What reading a sum finds.
struct Sum {
    std::vector<CounterUse> uses;
    std::vector<Cast> casts;
    Tokens rest; // the sum without those casts, and with 0 for each counter
};

bool read_sum(const Tokens &tokens, bool is_subtracted, const LoopHeader &header, Sum &sum);

// term: counter | ( sum ) | cast | anything without a counter
bool read_term(const Tokens &term, bool is_subtracted, const LoopHeader &header, Sum &sum) {
    if (find_any_counter(term, header) == no_end) {
        sum.rest += term;
        return true;
    }
    const location_t location = term[0].src_loc;
    if (const size_t counter = find_counter(term, header); counter != no_end) {
        sum.uses.push_back({counter, is_subtracted});
        sum.rest += quote(location, "0L");
        return true;
    }
    Tokens type;
    Tokens operand = without_parentheses(term);
    if (operand.size() == term.size() &&
        (!split_cast(term, type, operand) || find_any_counter(type, header) != no_end))
        return false;
    sum.rest += quote(location, "(");
    if (!read_sum(operand, is_subtracted, header, sum))
        return false;
    sum.rest += quote(location, ")");
    if (!type.empty())
        sum.casts.push_back({type, sum.uses.back().counter});
    return true;
}

// sum: (+ | -)? term ((+ | -) term)*
bool read_sum(const Tokens &tokens, bool is_subtracted, const LoopHeader &header, Sum &sum) {
    if (tokens.empty() || has_loose_operator(tokens))
        return false;
    const bool shifts =
        find_outermost(tokens, CPP_LSHIFT) != no_end || find_outermost(tokens, CPP_RSHIFT) != no_end;
    if (shifts && find_any_counter(tokens, header) != no_end)
        return false;
    size_t start = 0;
    bool is_negated = is_subtracted;
    for (const size_t index : outermost_indices(tokens)) {
        if (!is_sign(tokens[index]) || (index && !ends_operand(tokens[index - 1])))
            continue;
        if (!read_term(slice(tokens, start, index), is_negated, header, sum))
            return false;
        sum.rest.push_back(tokens[index]);
        is_negated = is_subtracted != (tokens[index].type == CPP_MINUS);
        start = index + 1;
    }
    return read_term(slice(tokens, start), is_negated, header, sum);
}

bool add_counter(const Tokens &name, const cpp_token &operation, const Tokens &step, LoopHeader &header) {
    if (!is_one_name(name) || find_counter(name, header) != no_end)
        return false;
    Counter &counter = header.counters.emplace_back();
    counter.name = name;
    counter.step = step;
    counter.subtracts_step = operation.type == CPP_MINUS_MINUS || operation.type == CPP_MINUS_EQ;
    return true;
}

// step: (void)? (++ counter | -- counter | counter ++ | counter -- | counter += expression
//                | counter -= expression | counter = sum)
bool parse_step(Tokens step, LoopHeader &header) {
    step = without_parentheses(step);
    if (step.size() > 3 && step[0].type == CPP_OPEN_PAREN && is_name(step[1], "void"))
        step = without_parentheses(slice(step, 3));
    if (step.size() < 2)
        return false;
    TokenSource source(step);
    const size_t position = is_increment(step[0]) ? 0 : end_of_group(source, 0);
    if (position >= step.size())
        return false;
    const cpp_token &operation = step[position];
    const Tokens right = slice(step, position + 1);
    const Tokens name = without_parentheses(position ? slice(step, 0, position) : right);
    if (is_increment(operation))
        return (position == 0 || right.empty()) &&
               add_counter(name, operation, number(operation.src_loc, 1), header);
    if (right.empty() || !add_counter(name, operation, right, header))
        return false;
    if (operation.type != CPP_EQ)
        return operation.type == CPP_PLUS_EQ || operation.type == CPP_MINUS_EQ;
    Sum sum;
    const size_t own = header.counters.size() - 1;
    if (!read_sum(right, false, header, sum) || sum.uses.size() != 1 || sum.uses[0].counter != own ||
        sum.uses[0].is_subtracted)
        return false;
    header.counters[own].step = sum.rest;
    header.casts.insert(header.casts.end(), sum.casts.begin(), sum.casts.end());
    return true;
}

// Takes the operator out of `i-- > 0` or `--i >= 0`, and makes a counter of its operand.
bool take_step_from_test(Tokens &test, LoopHeader &header) {
    const size_t position = std::find_if(test.begin(), test.end(), is_increment) - test.begin();
    if (position == test.size())
        return true;
    const bool is_postfix = position && ends_operand(test[position - 1]) && !is_test(test[position - 1]);
    TokenSource source(test);
    const Tokens operand = is_postfix ? slice(test, start_of_group(test, position - 1), position)
                                      : slice(test, position + 1, end_of_group(source, position + 1));
    const Tokens name = without_parentheses(operand);
    const cpp_token operation = test[position];
    // Anything else that changes belongs to the bound, which is evaluated once.
    if (!is_one_name(name) || find_use(test, name[0]) == no_end)
        return true;
    if (!add_counter(name, operation, number(operation.src_loc, 1), header))
        return false;
    header.counters.back().stepped = is_postfix ? Counter::AFTER_TEST : Counter::BEFORE_TEST;
    test.erase(test.begin() + position);
    return true;
}

cpp_ttype mirrored(cpp_ttype test) {
    switch (test) {
    case CPP_LESS:
        return CPP_GREATER;
    case CPP_LESS_EQ:
        return CPP_GREATER_EQ;
    case CPP_GREATER:
        return CPP_LESS;
    case CPP_GREATER_EQ:
        return CPP_LESS_EQ;
    default:
        return test;
    }
}

// Sets the tested side if that is a sum with a counter, and the bound if the whole comparison suits.
bool read_comparison(const Tokens &tested, cpp_ttype test, const Tokens &bound, LoopHeader &header) {
    Sum sum;
    if (has_loose_operator(bound) || !read_sum(tested, false, header, sum) || sum.uses.empty())
        return false;
    header.tested = tested;
    header.bound = bound;
    header.test = test;
    if (!read_sum(bound, true, header, sum))
        return false;
    header.uses = sum.uses;
    header.casts.insert(header.casts.end(), sum.casts.begin(), sum.casts.end());
    return true;
}

// test: sum comparison sum | sum
bool parse_test(const Tokens &test, LoopHeader &header) {
    TokenSource source(test);
    for (size_t index = 0; index < test.size(); index = end_of_group(source, index)) {
        const Tokens left = slice(test, 0, index);
        const Tokens right = slice(test, index + 1);
        if (is_test(test[index]) && !left.empty() && !right.empty() &&
            (read_comparison(left, test[index].type, right, header) ||
             read_comparison(right, mirrored(test[index].type), left, header)))
            return true;
    }
    return !test.empty() && read_comparison(test, CPP_NOT_EQ, number(test[0].src_loc, 0), header);
}

// The position of `=` if the part has one after a name, else no_end.
size_t find_initialiser(const Tokens &part) {
    const size_t equals = find_outermost(part, CPP_EQ);
    return equals != no_end && equals && part[equals - 1].type == CPP_NAME ? equals : no_end;
}

// Other iterations of an enclosing loop may share counters that are declared outside the header, so their
// starts do not pass through them.
bool take_assignments(const std::vector<Tokens> &parts, LoopHeader &header) {
    std::vector<Counter> counters = header.counters;
    for (const Tokens &written : parts) {
        const Tokens part = without_parentheses(written);
        const size_t equals = find_outermost(part, CPP_EQ);
        const size_t counter = find_counter(slice(part, 0, equals), header);
        if (equals == no_end || counter == no_end || equals + 1 == part.size() ||
            (parts.size() > 1 && find_any_counter(slice(part, equals + 1), header) != no_end))
            return false;
        counters[counter].start = slice(part, equals + 1);
    }
    header.counters = counters;
    return true;
}

// Finds `name = value` in each part of the initialisation.
void parse_initialisation(const Tokens &initialisation, LoopHeader &header) {
    const std::vector<Tokens> parts = split(without_parentheses(initialisation), CPP_COMMA);
    if (take_assignments(parts, header))
        return;
    header.initialisation = initialisation;
    const size_t first = find_initialiser(parts[0]);
    const bool declares = first != no_end && first > 1 && parts[0][0].type == CPP_NAME &&
                          parts[0][first - 2].type != CPP_DOT && parts[0][first - 2].type != CPP_DEREF;
    for (const Tokens &part : parts) {
        const size_t equals = find_initialiser(part);
        if (equals == no_end)
            continue;
        const Tokens name = {part[equals - 1]};
        if (const size_t counter = find_counter(name, header); counter == no_end) {
            header.declared.push_back(name);
        } else if (declares) {
            header.counters[counter].start = slice(part, equals + 1);
            header.counters[counter].is_declared = true;
        }
    }
}

// header: (initialisation ;)? declaration : range
bool parse_range_header(const cpp_token &opening, const std::vector<Tokens> &parts, LoopHeader &header,
                        Mistake &mistake) {
    const size_t colon = find_outermost(parts.back(), CPP_COLON);
    header.element = slice(parts.back(), 0, colon);
    header.range = slice(parts.back(), colon + 1);
    if (header.element.size() < 2 || header.range.empty())
        return mistake.set(opening, "expected a declaration before %<:%> and a range after it");
    if (parts.size() == 2)
        parse_initialisation(parts[0], header);
    return true;
}

bool check_is_invariant(const Tokens &tokens, const LoopHeader &header, Mistake &mistake) {
    const size_t use = find_any_counter(tokens, header);
    return use == no_end ||
           mistake.set(tokens[use], "the bound and the step cannot depend on the counter %qs",
                       spelling_of(tokens[use]));
}

} // namespace

Tokens LoopHeader::counter_names() const {
    Tokens names;
    for (const Counter &counter : counters)
        names += counter.name;
    return names;
}

// header: initialisation ; test ; (step (, step)*)?
bool parse_loop_header(const cpp_token &opening, const Tokens &text, LoopHeader &header, Mistake &mistake) {
    header.text = text;
    const std::vector<Tokens> parts = split(text, CPP_SEMICOLON);
    if (lang_GNU_CXX() && !parts.empty() && parts.size() < 3 &&
        find_outermost(parts.back(), CPP_COLON) != no_end)
        return parse_range_header(opening, parts, header, mistake);
    if (parts.size() != 3)
        return mistake.set(opening, "expected a start, a test and a step, with %<;%> between them");
    const char *const bad_step =
        "the step of a parallel loop must be %<++%>, %<--%>, %<+=%> or %<-=%> on its counter";
    for (const Tokens &step : split(without_parentheses(parts[2]), CPP_COMMA))
        if (!parse_step(step, header))
            return mistake.set(step.empty() ? opening : step[0], bad_step);
    Tokens test = without_parentheses(parts[1]);
    if (!take_step_from_test(test, header))
        return mistake.set(test[0], "a counter cannot change both in the test and in the step");
    if (header.counters.empty())
        return mistake.set(opening, bad_step);
    if (!parse_test(test, header))
        return check_is_invariant(header.bound, header, mistake) &&
               mistake.set(test.empty() ? opening : test[0],
                           "the test of a parallel loop must compare %qs with a bound, by %<<%>, %<<=%>, "
                           "%<>%>, %<>=%> or %<!=%>",
                           spelling_of(header.counters[0].name[0]));
    for (const Counter &counter : header.counters)
        if (!check_is_invariant(counter.step, header, mistake))
            return false;
    parse_initialisation(parts[0], header);
    return true;
}
