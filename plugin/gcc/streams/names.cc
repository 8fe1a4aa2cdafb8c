// Recognises declarations and assignments by their shape. C++ is lexed whole before any of it is parsed, so
// nothing is known about a name yet: `a * b;` is taken for the declaration that it nearly always is.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/names.h"

namespace {

bool is_any_of(cpp_ttype type, std::initializer_list<cpp_ttype> types) {
    return std::find(types.begin(), types.end(), type) != types.end();
}

// A name that may end a type, as opposed to a keyword that an expression follows.
bool may_be_type(const cpp_token &token) {
    return token.type == CPP_NAME &&
           !is_any_name(token, {"return", "else", "do", "case", "goto", "new", "delete", "throw", "sizeof",
                                "using", "typedef", "co_return", "co_yield", "co_await", "namespace"});
}

bool is_update(cpp_ttype type) {
    return is_any_of(type,
                     {CPP_PLUS_EQ, CPP_MINUS_EQ, CPP_MULT_EQ, CPP_DIV_EQ, CPP_MOD_EQ, CPP_AND_EQ, CPP_OR_EQ,
                      CPP_XOR_EQ, CPP_LSHIFT_EQ, CPP_RSHIFT_EQ, CPP_PLUS_PLUS, CPP_MINUS_MINUS});
}

bool only_reads(const cpp_token &method) {
    return is_any_name(method, {"size", "length", "empty", "end", "cbegin", "cend", "c_str", "find", "count",
                                "get", "load"});
}

bool looks_declared(TokenSource &source, size_t index) {
    if (index == 0)
        return false;
    const cpp_token before = source[index - 1];
    const bool has_initialiser = is_any_of(source[index + 1].type, {CPP_EQ, CPP_COLON, CPP_OPEN_BRACE});
    if (is_any_of(before.type, {CPP_MULT, CPP_AND, CPP_AND_AND}))
        return has_initialiser && index > 1 &&
               (may_be_type(source[index - 2]) || source[index - 2].type == CPP_GREATER);
    return may_be_type(before) || (has_initialiser && is_any_of(before.type, {CPP_COMMA, CPP_GREATER}));
}

// What the expression around the name at `index` does to the variable itself.
Access access_at(TokenSource &source, size_t index) {
    const cpp_ttype before = index ? source[index - 1].type : CPP_EOF;
    size_t end = index + 1;
    while (source[end].type == CPP_OPEN_SQUARE || source[end].type == CPP_DOT)
        end = source[end].type == CPP_DOT ? end + 2 : end_of_group(source, end);
    if (end == no_end)
        return Access::READ;
    const bool is_whole = end == index + 1;
    const cpp_ttype after = source[end].type;
    // Writing through a pointer leaves the pointer as it is.
    if (after == CPP_DEREF || (before == CPP_MULT && after != CPP_PLUS_PLUS && after != CPP_MINUS_MINUS))
        return Access::READ;
    if (after == CPP_EQ)
        return is_whole ? Access::ASSIGNS : Access::CHANGES_PART;
    if (is_update(after) || before == CPP_PLUS_PLUS || before == CPP_MINUS_MINUS)
        return is_whole ? Access::UPDATES : Access::CHANGES_PART;
    if (after == CPP_OPEN_PAREN)
        return !is_whole && only_reads(source[end - 1]) ? Access::READ : Access::MAY_CHANGE;
    const bool is_argument = source[end - 1].type != CPP_CLOSE_SQUARE &&
                             is_any_of(before, {CPP_OPEN_PAREN, CPP_COMMA}) &&
                             is_any_of(after, {CPP_CLOSE_PAREN, CPP_COMMA});
    return is_argument || before == CPP_AND || before == CPP_RSHIFT ? Access::MAY_CHANGE : Access::READ;
}

// The tokens before the initialiser and any brackets after the name.
Tokens declarator_of(const Tokens &part) {
    const std::vector<size_t> outermost = outermost_indices(part);
    Tokens tokens;
    for (size_t position = 0; position < outermost.size(); position++) {
        const cpp_token &token = part[outermost[position]];
        if (!may_be_type(token) && !is_any_of(token.type, {CPP_SCOPE, CPP_MULT, CPP_AND, CPP_AND_AND}))
            break;
        tokens.push_back(token);
        const size_t next = outermost[position] + 1;
        if (next < part.size() && is_opening(part[next]) &&
            !is_any_name(token, {"decltype", "alignas", "__typeof__"}))
            break;
    }
    return tokens;
}

bool is_reference(const Tokens &declarator) {
    return contains(declarator, CPP_AND) || contains(declarator, CPP_AND_AND);
}

bool ends_in_new_name(const Tokens &declarator, size_t least_length) {
    const size_t length = declarator.size();
    return length >= least_length && declarator.back().type == CPP_NAME &&
           (length == 1 || declarator[length - 2].type != CPP_SCOPE);
}

// auto &? [ name, ... ]
std::vector<Declared> bound_by(const Tokens &statement, const Tokens &declarator) {
    TokenSource source(statement);
    std::vector<Declared> declared;
    const size_t end = end_of_group(source, declarator.size());
    for (const cpp_token &name : names_declared_by(slice(statement, 0, end)))
        declared.push_back({name, is_reference(declarator)});
    return declared;
}

// type ( * name ) ( parameters ) = ...
std::optional<cpp_token> function_pointer_in(const Tokens &statement) {
    TokenSource source(statement);
    const size_t open = declarator_of(statement).size();
    const bool has_shape = open && !is_name(source[0], "static") && source[open].type == CPP_OPEN_PAREN &&
                           source[open + 1].type == CPP_MULT && source[open + 2].type == CPP_NAME &&
                           source[open + 3].type == CPP_CLOSE_PAREN &&
                           source[open + 4].type == CPP_OPEN_PAREN &&
                           source[end_of_group(source, open + 4)].type == CPP_EQ;
    return has_shape ? std::optional(source[open + 2]) : std::nullopt;
}

// `name = `, `>> name`, `getline(input, name`, `name.clear()` or `name.assign(`
bool has_shape_of_overwrite(TokenSource &source, size_t index) {
    const cpp_ttype before = index ? source[index - 1].type : CPP_EOF;
    const cpp_ttype after = source[index + 1].type;
    if (after == CPP_EQ)
        return before != CPP_MULT;
    if (after == CPP_DOT)
        return is_any_name(source[index + 2], {"clear", "assign"});
    return is_any_of(after, {CPP_CLOSE_PAREN, CPP_SEMICOLON, CPP_COMMA, CPP_RSHIFT, CPP_AND_AND}) &&
           (before == CPP_RSHIFT ||
            (before == CPP_COMMA && index >= 4 && is_name(source[index - 4], "getline")));
}

// name = number ; name
bool counts_from_number(const Tokens &statements, const cpp_token &name) {
    TokenSource source(statements);
    const size_t first = name.type == CPP_NAME ? find_use(statements, name) : no_end;
    return first != no_end && source[first + 1].type == CPP_EQ && source[first + 2].type == CPP_NUMBER &&
           source[first + 3].type == CPP_SEMICOLON && is_same_name(source[first + 4], name);
}

// The index after the operand that the name at `index` begins.
size_t end_of_operand(TokenSource &source, size_t index) {
    const bool is_assignment = source[index + 1].type == CPP_EQ;
    while (!is_any_of(source[index].type, {CPP_CLOSE_PAREN, CPP_SEMICOLON, CPP_EOF}) &&
           (is_assignment || source[index].type != CPP_AND_AND))
        index = is_opening(source[index]) ? end_of_group(source, index) : index + 1;
    return index;
}

// Whether each path through the statement that begins at `start` comes to `index`.
bool is_always_reached(TokenSource &source, size_t start, size_t index) {
    if (is_any_name(source[start], {"for", "while", "do", "switch", "try"}))
        return false;
    if (is_name(source[start], "if") && index >= end_of_group(source, start + 1))
        return false;
    const Tokens before = source.slice(start, index);
    return !contains(before, CPP_OPEN_BRACE) && !contains(before, CPP_QUERY) &&
           !contains(before, CPP_OR_OR) && !contains(before, CPP_AND_AND);
}

} // namespace

Use use_of(const Tokens &statements, const cpp_token &name) {
    TokenSource source(statements);
    Use use;
    for (size_t index = find_use(statements, name); index != no_end;
         index = find_use(statements, name, index + 1)) {
        if (looks_declared(source, index))
            break;
        if (use.access == Access::NONE)
            use.first = statements[index];
        if (const Access access = access_at(source, index); access > use.access) {
            use.access = access;
            use.strongest = statements[index];
        }
    }
    return use;
}

bool is_declared_again(const Tokens &statements, const cpp_token &name) {
    TokenSource source(statements);
    size_t index = find_use(statements, name);
    while (index != no_end && !looks_declared(source, index))
        index = find_use(statements, name, index + 1);
    return index != no_end;
}

size_t find_overwrite(const Tokens &statements, const cpp_token &name) {
    TokenSource source(statements);
    const size_t index = find_use(statements, name);
    if (index == no_end || looks_declared(source, index) || !has_shape_of_overwrite(source, index) ||
        find_use(statements, name, index + 1) < end_of_operand(source, index))
        return no_end;
    size_t start = 0;
    while (end_of_statement(source, start) <= index)
        start = end_of_statement(source, start);
    return is_always_reached(source, start, index) ? index : no_end;
}

bool is_only_indexed_by(const Tokens &statements, const cpp_token &name, const cpp_token &index) {
    TokenSource source(statements);
    for (size_t use = find_use(statements, name); use != no_end; use = find_use(statements, name, use + 1)) {
        const bool is_element = source[use + 1].type == CPP_OPEN_SQUARE &&
                                is_same_name(source[use + 2], index) &&
                                source[use + 3].type == CPP_CLOSE_SQUARE;
        if (!is_element && !(source[use + 1].type == CPP_DOT && is_name(source[use + 2], "size")))
            return false;
    }
    return true;
}

bool has_only_fixed_indices(const Tokens &statements, const cpp_token &name) {
    TokenSource source(statements);
    bool has_any = false;
    for (size_t use = find_use(statements, name); use != no_end; use = find_use(statements, name, use + 1)) {
        size_t open = use + 1;
        for (; source[open].type == CPP_OPEN_SQUARE; open += 3)
            if (source[open + 2].type != CPP_CLOSE_SQUARE ||
                (source[open + 1].type != CPP_NUMBER && !counts_from_number(statements, source[open + 1])))
                return false;
        has_any |= open > use + 1;
    }
    return has_any;
}

std::vector<Declared> declared_by(const Tokens &statement) {
    // The declaration may define its own type.
    TokenSource source(statement);
    if (const size_t brace = source[1].type == CPP_NAME ? 2 : 1;
        is_any_name(source[0], {"struct", "class", "union", "enum"}) &&
        source[brace].type == CPP_OPEN_BRACE) {
        Tokens plain = quote(source[0].src_loc, "auto");
        plain += slice(statement, end_of_group(source, brace));
        return declared_by(plain);
    }
    if (const std::optional<cpp_token> name = function_pointer_in(statement))
        return {{*name, false}};
    const std::vector<Tokens> parts = split(statement, CPP_COMMA);
    const Tokens first = parts.empty() ? Tokens() : declarator_of(parts[0]);
    if (first.empty() || first[0].type == CPP_MULT)
        return {};
    for (const char *lasting : {"static", "extern", "thread_local", "constexpr"})
        if (contains_name(first, lasting))
            return {};
    const bool has_no_name = is_name(first.back(), "auto") || first.back().type != CPP_NAME;
    if (has_no_name && first.size() < statement.size() && statement[first.size()].type == CPP_OPEN_SQUARE)
        return bound_by(statement, first);
    if (!ends_in_new_name(first, 2) ||
        is_any_name(first[first.size() - 2], {"struct", "class", "union", "enum"}))
        return {};
    std::vector<Declared> declared;
    for (const Tokens &part : parts)
        if (const Tokens declarator = declarator_of(part); ends_in_new_name(declarator, 1))
            declared.push_back({declarator.back(), is_reference(declarator)});
    return declared;
}

size_t after_own_function(TokenSource &source, size_t index) {
    const cpp_token token = source[index];
    const bool follows_operand =
        index && (may_be_type(source[index - 1]) ||
                  is_any_of(source[index - 1].type, {CPP_CLOSE_PAREN, CPP_CLOSE_SQUARE}));
    if (is_name(token, "__offload_for"))
        return end_of_statement(source, index);
    if (token.type == CPP_OPEN_SQUARE && source[index + 1].type == CPP_OPEN_SQUARE)
        return end_of_group(source, index);
    if (!is_any_name(token, {"struct", "class", "__offload", "__blockingoffload"}) &&
        (token.type != CPP_OPEN_SQUARE || follows_operand))
        return index + 1;
    size_t brace = index;
    while (!is_any_of(source[brace].type, {CPP_OPEN_BRACE, CPP_SEMICOLON, CPP_CLOSE_PAREN, CPP_EOF}))
        brace = is_opening(source[brace]) ? end_of_group(source, brace) : brace + 1;
    return source[brace].type == CPP_OPEN_BRACE ? end_of_group(source, brace) : index + 1;
}

std::vector<size_t> find_returns(const Tokens &statements) {
    TokenSource source(statements);
    std::vector<size_t> indices;
    for (size_t index = 0; index < statements.size(); index = after_own_function(source, index))
        if (is_name(statements[index], "return"))
            indices.push_back(index);
    return indices;
}
