// Finds the ends of groups and statements, and the outermost tokens of an expression.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/keywords.h"
#include "plugin/gcc/keywords/syntax.h"

namespace {

cpp_ttype partner_of(const cpp_token &opening) {
    if (opening.type == CPP_OPEN_PAREN)
        return CPP_CLOSE_PAREN;
    return opening.type == CPP_OPEN_SQUARE ? CPP_CLOSE_SQUARE : CPP_CLOSE_BRACE;
}

bool is_closing(const cpp_token &token) {
    return token.type == CPP_CLOSE_PAREN || token.type == CPP_CLOSE_SQUARE || token.type == CPP_CLOSE_BRACE;
}

size_t after(TokenSource &source, size_t start, cpp_ttype terminator) {
    size_t index = start;
    while (source[index].type != terminator) {
        if (source[index].type == CPP_EOF || is_closing(source[index]))
            return no_end;
        index = is_opening(source[index]) ? end_of_group(source, index) : index + 1;
    }
    return index + 1;
}

size_t after_optional_group(TokenSource &source, size_t index, cpp_ttype opening) {
    return source[index].type == opening ? end_of_group(source, index) : index;
}

// if constexpr? ( condition ) statement, without its else
size_t end_of_then(TokenSource &source, size_t start) {
    size_t index = start + 1;
    while (source[index].type == CPP_NOT || is_any_name(source[index], {"constexpr", "consteval"}))
        index++;
    return end_of_statement(source, after_optional_group(source, index, CPP_OPEN_PAREN));
}

// try { } (catch ( declaration ) { })*
size_t end_of_try(TokenSource &source, size_t start) {
    size_t index = end_of_group(source, start + 1);
    while (is_name(source[index], "catch"))
        index = end_of_statement(source, after_optional_group(source, index + 1, CPP_OPEN_PAREN));
    return index;
}

// keyword [ domain ]? ( header )? clause* statement
size_t end_of_launch(TokenSource &source, size_t start) {
    size_t index = start + 1 + is_name(source[start + 1], "__ofl_portable");
    index = after_optional_group(source, index, CPP_OPEN_SQUARE);
    index = after_optional_group(source, index, CPP_OPEN_PAREN);
    while (begins_clause(source[index]))
        index = after_optional_group(source, index + 1, CPP_OPEN_PAREN);
    return end_of_statement(source, index);
}

size_t end_of_statement_other_than_if(TokenSource &source, size_t start) {
    const cpp_token first = source[start];
    if (first.type == CPP_OPEN_BRACE)
        return end_of_group(source, start);
    if (is_any_name(first, {"for", "while", "switch"}))
        return end_of_statement(source, after_optional_group(source, start + 1, CPP_OPEN_PAREN));
    if (is_name(first, "do"))
        return after(source, end_of_statement(source, start + 1), CPP_SEMICOLON);
    if (is_any_name(first, {"try", "__try"}) && source[start + 1].type == CPP_OPEN_BRACE)
        return end_of_try(source, start);
    if (is_any_name(first, {"__offload_for", "__blockingoffload"}))
        return end_of_launch(source, start);
    return after(source, start, CPP_SEMICOLON);
}

// The index after the `>` that matches a `<` at `open`, or no_end if that is better taken for a comparison.
size_t end_of_template_arguments(TokenSource &source, size_t open) {
    int depth = 0;
    for (size_t index = open; source[index].type != CPP_EOF && source[index].type != CPP_SEMICOLON;) {
        const cpp_token token = source[index];
        index = is_opening(token) ? end_of_group(source, index) : index + 1;
        depth += (token.type == CPP_LESS) - (token.type == CPP_GREATER) - 2 * (token.type == CPP_RSHIFT);
        if (depth > 0)
            continue;
        // The right side of a comparison would follow; so may a declarator, which never has a number first.
        return source[index].type == CPP_NUMBER ? no_end : index;
    }
    return no_end;
}

} // namespace

cpp_token TokenSource::operator[](size_t index) {
    while (!is_complete_ && index != no_end && index >= tokens_.size()) {
        cpp_token token = read_token();
        is_complete_ = token.type == CPP_EOF;
        met_end_of_argument_ = is_complete_ && token.src_loc == UNKNOWN_LOCATION;
        // Macros have had their turn, and by the time that the token is scanned again there may be others.
        if (token.type == CPP_NAME && !begins_construct(token))
            token.flags |= NO_EXPAND;
        if (!is_complete_)
            tokens_.push_back(token);
    }
    if (index < tokens_.size())
        return tokens_[index];
    cpp_token end = {};
    end.type = CPP_EOF;
    end.src_loc = tokens_.empty() ? input_location : tokens_.back().src_loc;
    return end;
}

Tokens TokenSource::slice(size_t begin, size_t end) {
    return ::slice(tokens_, begin, end);
}

size_t end_of_group(TokenSource &source, size_t open) {
    std::vector<cpp_ttype> awaited;
    for (size_t index = open; source[index].type != CPP_EOF; index++) {
        const cpp_token token = source[index];
        if (is_opening(token))
            awaited.push_back(partner_of(token));
        else if (!awaited.empty() && token.type == awaited.back())
            awaited.pop_back();
        else if (is_closing(token))
            return no_end;
        if (awaited.empty())
            return index + 1;
    }
    return no_end;
}

size_t start_of_group(const Tokens &tokens, size_t close) {
    size_t index = close;
    for (int depth = is_closing(tokens[index]); depth > 0 && index > 0;) {
        index--;
        depth += is_closing(tokens[index]) - is_opening(tokens[index]);
    }
    return index;
}

size_t after_pragmas(TokenSource &source, size_t index) {
    while (source[index].type == CPP_PRAGMA)
        index = after(source, index, CPP_PRAGMA_EOL);
    return index;
}

// prefix: pragma | [[ attributes ]] | name : | case expression :
size_t after_prefixes(TokenSource &source, size_t index) {
    for (;;) {
        const cpp_token token = source[index];
        if (token.type == CPP_PRAGMA)
            index = after(source, index, CPP_PRAGMA_EOL);
        else if (token.type == CPP_OPEN_SQUARE && source[index + 1].type == CPP_OPEN_SQUARE)
            index = end_of_group(source, index);
        else if (is_name(token, "case") || (token.type == CPP_NAME && source[index + 1].type == CPP_COLON))
            index = after(source, index, CPP_COLON);
        else
            return index;
    }
}

size_t end_of_statement(TokenSource &source, size_t start) {
    size_t index = after_prefixes(source, start);
    while (is_name(source[index], "if")) {
        index = end_of_then(source, index);
        if (!is_name(source[index], "else"))
            return index;
        index = after_prefixes(source, index + 1);
    }
    return end_of_statement_other_than_if(source, index);
}

bool is_opening(const cpp_token &token) {
    return token.type == CPP_OPEN_PAREN || token.type == CPP_OPEN_SQUARE || token.type == CPP_OPEN_BRACE;
}

bool begins_clause(const cpp_token &token) {
    return is_any_name(token, {"__cache", "__private", "__reduce", "__ofl_pure"});
}

std::vector<size_t> outermost_indices(const Tokens &tokens) {
    TokenSource source(tokens);
    std::vector<size_t> indices;
    for (size_t index = 0; index < tokens.size();) {
        size_t end = no_end;
        if (is_opening(tokens[index]))
            end = end_of_group(source, index);
        else if (lang_GNU_CXX() && tokens[index].type == CPP_LESS && index &&
                 tokens[index - 1].type == CPP_NAME)
            end = end_of_template_arguments(source, index);
        if (end == no_end)
            indices.push_back(index++);
        else
            index = end;
    }
    return indices;
}

size_t find_outermost(const Tokens &tokens, cpp_ttype type) {
    for (const size_t index : outermost_indices(tokens))
        if (tokens[index].type == type)
            return index;
    return no_end;
}

std::vector<Tokens> split(const Tokens &tokens, cpp_ttype separator) {
    std::vector<Tokens> parts;
    size_t start = 0;
    for (const size_t index : outermost_indices(tokens))
        if (tokens[index].type == separator) {
            parts.push_back(slice(tokens, start, index));
            start = index + 1;
        }
    if (!tokens.empty())
        parts.push_back(slice(tokens, start));
    return parts;
}

Tokens without_parentheses(Tokens tokens) {
    while (!tokens.empty() && tokens[0].type == CPP_OPEN_PAREN) {
        TokenSource source(tokens);
        if (end_of_group(source, 0) != tokens.size())
            break;
        tokens = slice(tokens, 1, tokens.size() - 1);
    }
    return tokens;
}

bool contains(const Tokens &tokens, cpp_ttype type) {
    return std::any_of(tokens.begin(), tokens.end(),
                       [&](const cpp_token &token) { return token.type == type; });
}

bool contains_name(const Tokens &tokens, std::string_view name) {
    return std::any_of(tokens.begin(), tokens.end(),
                       [&](const cpp_token &token) { return is_name(token, name); });
}

size_t find_use(const Tokens &tokens, const cpp_token &name, size_t start) {
    for (size_t index = start; index < tokens.size(); index++) {
        const cpp_ttype before = index ? tokens[index - 1].type : CPP_EOF;
        if (is_same_name(tokens[index], name) && before != CPP_DOT && before != CPP_DEREF &&
            before != CPP_SCOPE)
            return index;
    }
    return no_end;
}

Tokens free_names(const Tokens &expression) {
    Tokens names;
    for (size_t index = 0; index < expression.size(); index++)
        if (find_use(expression, expression[index], index) == index)
            names.push_back(expression[index]);
    return names;
}

Tokens without_braces(Tokens statement) {
    for (;;) {
        TokenSource source(statement);
        if (source[0].type != CPP_OPEN_BRACE)
            return statement;
        const size_t end = end_of_group(source, 0);
        for (size_t index = end; index < statement.size(); index++)
            if (statement[index].type != CPP_SEMICOLON)
                return statement;
        statement = slice(statement, 1, end - 1);
    }
}

Tokens names_declared_by(const Tokens &element) {
    Tokens names;
    for (auto token = element.rbegin(); token != element.rend() && token->type != CPP_OPEN_SQUARE; ++token)
        if (token->type == CPP_NAME && (names.empty() || element.back().type == CPP_CLOSE_SQUARE))
            names.push_back(*token);
    return names;
}
