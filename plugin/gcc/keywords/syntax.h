// As much of the grammar of C and C++ as can be followed in tokens alone, with no knowledge of the names.
#pragma once

#include "plugin/gcc/keywords/tokens.h"

// A sequence of tokens, followed by any number of CPP_EOF.
class TokenSource {
public:
    // The preprocessor's coming tokens, each taken when it is first asked for.
    TokenSource() = default;
    explicit TokenSource(Tokens tokens) : tokens_(std::move(tokens)), is_complete_(true) {}

    cpp_token operator[](size_t index);
    Tokens slice(size_t begin, size_t end);

    // What has been taken from `begin` on.
    Tokens rest(size_t begin) const { return ::slice(tokens_, begin); }

    // Whether the preprocessor ran out of tokens because it is expanding a macro's argument by itself.
    bool met_end_of_argument() const { return met_end_of_argument_; }

private:
    Tokens tokens_;
    bool is_complete_ = false;
    bool met_end_of_argument_ = false;
};

// What these give for text that is cut short, or whose brackets do not match.
constexpr size_t no_end = SIZE_MAX;

// The index after the bracket that closes the one at `open`, and that of the bracket which the one at `close`
// closes. Any other token is a group by itself.
size_t end_of_group(TokenSource &source, size_t open);
size_t start_of_group(const Tokens &tokens, size_t close);

size_t after_pragmas(TokenSource &source, size_t index);

// The index after any labels, attributes and pragmas at `index`.
size_t after_prefixes(TokenSource &source, size_t index);

// The index after the statement that starts at `start`.
size_t end_of_statement(TokenSource &source, size_t start);

bool is_opening(const cpp_token &token);
bool begins_clause(const cpp_token &token);

// The indices of the tokens that are in no brackets and in nothing that looks like a template's arguments.
std::vector<size_t> outermost_indices(const Tokens &tokens);

// The index of the first outermost token of that type, or no_end.
size_t find_outermost(const Tokens &tokens, cpp_ttype type);

// The parts between outermost separators. No tokens give no parts.
std::vector<Tokens> split(const Tokens &tokens, cpp_ttype separator);

Tokens without_parentheses(Tokens tokens);

// What is inside any braces around the statement, without empty statements after those.
Tokens without_braces(Tokens statement);

// The names of a structured binding, or else the last name, in a declaration without its initialiser.
Tokens names_declared_by(const Tokens &element);

bool contains(const Tokens &tokens, cpp_ttype type);
bool contains_name(const Tokens &tokens, std::string_view name);

// The index of the first use of `name`, from `start` on, other than as a member, or no_end.
size_t find_use(const Tokens &tokens, const cpp_token &name, size_t start = 0);

// The names in an expression, other than those of members.
Tokens free_names(const Tokens &expression);
