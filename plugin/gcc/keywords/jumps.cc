// Finds the statements that would leave a block or loop, which is about to become a function of its own.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/construct.h"

namespace {

bool defines_label(const Tokens &body, const cpp_token &label) {
    for (size_t index = 0; index + 1 < body.size(); index++)
        if (is_same_name(body[index], label) && body[index + 1].type == CPP_COLON)
            return true;
    return false;
}

bool is_return(const cpp_token &token) {
    return is_name(token, "return") || (lang_GNU_CXX() && is_name(token, "co_return"));
}

// Whether the brace begins a lambda's body, a nested function or a class, which what stands before it tells.
bool opens_own_function(const Tokens &body, size_t brace) {
    while (brace > 1 && body[brace - 1].type == CPP_CLOSE_SQUARE) {
        const size_t open = start_of_group(body, brace - 1);
        if (body[open + 1].type != CPP_OPEN_SQUARE)
            return true;
        brace = open;
    }
    if (brace == 0)
        return false;
    const cpp_token &before = body[brace - 1];
    if (before.type == CPP_CLOSE_PAREN) {
        const size_t open = start_of_group(body, brace - 1);
        return open == 0 ||
               !is_any_name(body[open - 1], {"if", "constexpr", "for", "while", "switch", "catch"});
    }
    if (before.type == CPP_NAME)
        return !is_any_name(before, {"else", "do", "try", "consteval"});
    // The rest can end a lambda's result type.
    return before.type == CPP_GREATER || before.type == CPP_RSHIFT || before.type == CPP_MULT ||
           before.type == CPP_AND || before.type == CPP_AND_AND;
}

// Where the innermost statements that take a `break` or a `continue`, and the nested launches and functions,
// end.
struct Enclosures {
    size_t loop_end = 0;
    size_t switch_end = 0;
    size_t function_end = 0;
};

void enter(const Tokens &body, TokenSource &source, size_t index, Enclosures &inside) {
    const cpp_token &token = body[index];
    if (index >= inside.loop_end && is_any_name(token, {"for", "while", "do"}))
        inside.loop_end = end_of_statement(source, index);
    else if (index >= inside.switch_end && is_name(token, "switch"))
        inside.switch_end = end_of_statement(source, index);
    else if (is_any_name(token, {"__offload", "__blockingoffload", "__offload_for"}))
        inside.function_end = end_of_statement(source, index);
    else if (token.type == CPP_OPEN_BRACE && opens_own_function(body, index))
        inside.function_end = end_of_group(source, index);
}

struct Jump {
    size_t index;
    bool is_in_inner_loop;
};

std::vector<Jump> find_jumps(const Tokens &body, bool may_continue, bool may_return) {
    TokenSource source(body);
    Enclosures inside;
    std::vector<Jump> jumps;
    for (size_t index = 0; index + 1 < body.size(); index++) {
        // A nested launch or function answers for its own.
        if (index < inside.function_end)
            continue;
        enter(body, source, index, inside);
        const cpp_token &token = body[index];
        const bool is_in_loop = index < inside.loop_end;
        // C would only warn of a value, and drop it.
        const bool drops_value = !lang_GNU_CXX() && body[index + 1].type != CPP_SEMICOLON;
        if ((is_name(token, "goto") && body[index + 1].type == CPP_NAME &&
             !defines_label(body, body[index + 1])) ||
            (is_return(token) && (!may_return || drops_value)) ||
            (is_name(token, "break") && !is_in_loop && index >= inside.switch_end) ||
            (is_name(token, "continue") && !is_in_loop && !may_continue))
            jumps.push_back({index, is_in_loop});
    }
    return jumps;
}

void report_return(const Construct &construct, const Jump &jump) {
    const location_t location = construct.body[jump.index].src_loc;
    if (construct.loops.empty() && !construct.is_portable) {
        error_at(location, "%<return%> in an offload block cannot have a value");
    } else if (construct.loops.empty()) {
        error_at(location, "%<return%> cannot leave an %<OFL_*%> block; without the plugin it would leave "
                           "the function");
        inform(construct.location,
               "put the rest of the block under an %<if%>, or %<goto%> a label at its end");
    } else {
        rich_location place(line_table, location);
        const bool has_value = construct.body[jump.index + 1].type != CPP_SEMICOLON;
        if (!has_value && !jump.is_in_inner_loop)
            place.add_fixit_replace("continue");
        error_at(&place, "%<return%> cannot leave a parallel loop");
        inform(construct.location,
               has_value ? "store the value in a variable; %<continue%> ends an iteration"
               : jump.is_in_inner_loop
                   ? "%<continue%> ends an iteration; from an inner loop, %<goto%> a label "
                     "at the end of the body"
                   : "its iterations run at the same time; %<continue%> ends one");
    }
}

void report_jump(const Construct &construct, size_t index) {
    const cpp_token &jump = construct.body[index];
    const bool is_loop = !construct.loops.empty();
    const char *what = is_loop ? "a parallel loop" : "an offload block";
    if (is_name(jump, "goto")) {
        error_at(jump.src_loc, "%<goto%> cannot leave %s, and the label %qs is not in it", what,
                 spelling_of(construct.body[index + 1]).c_str());
        return;
    }
    error_at(jump.src_loc, "%qs cannot leave %s", spelling_of(jump).c_str(), what);
    if (is_loop)
        inform(construct.location, "its iterations run at the same time; %<continue%> ends one");
    else if (!construct.is_portable)
        inform(construct.location, "%<return%> ends the block");
}

} // namespace

std::vector<size_t> find_escaping_jumps(const Tokens &body, bool may_continue) {
    std::vector<size_t> indices;
    for (const Jump &jump : find_jumps(body, may_continue, true))
        indices.push_back(jump.index);
    return indices;
}

void remove_escaping_jumps(Construct &construct) {
    const bool is_loop = !construct.loops.empty();
    TokenSource source(construct.body);
    Tokens kept;
    size_t start = 0;
    for (const Jump &jump : find_jumps(construct.body, is_loop, !is_loop && !construct.is_portable)) {
        if (jump.index < start)
            continue;
        if (is_return(construct.body[jump.index]))
            report_return(construct, jump);
        else
            report_jump(construct, jump.index);
        kept += quote(construct.body[jump.index].src_loc, "$0;", {slice(construct.body, start, jump.index)});
        const size_t end = end_of_statement(source, jump.index);
        start = end == no_end ? jump.index + 1 : end;
    }
    construct.body = kept += slice(construct.body, start);
}
