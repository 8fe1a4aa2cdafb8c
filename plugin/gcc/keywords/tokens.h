// Reads and makes preprocessor tokens.
#pragma once

#include "plugin/gcc/gcc.h"

// NOLINTNEXTLINE(readability-redundant-declaration): adds the attribute
extern cpp_reader *parse_in FRONT_END_SYMBOL;

using Tokens = std::vector<cpp_token>;

// The token that the preprocessor will give after `skip` others, before any macro is expanded. It is a
// CPP_EOF at the end of the file, of a directive or of a macro's argument.
const cpp_token &peek_token(unsigned skip = 0);

// Takes the preprocessor's next token, with macros expanded. A CPP_EOF is not taken, so it comes again.
cpp_token read_token();
// The keyword that the preprocessor is asking about, with its full location.
cpp_token read_token_again(const cpp_token &lexed);

// Makes `tokens` the next that the preprocessor gives.
void push_tokens(const Tokens &tokens);

cpp_hashnode *identifier_node(std::string_view name);
bool is_name(const cpp_token &token, std::string_view name);
bool is_any_name(const cpp_token &token, std::initializer_list<std::string_view> names);
bool is_same_name(const cpp_token &first, const cpp_token &second);
std::string spelling_of(const cpp_token &token);

// The tokens of `text`, all at `location`, with `$0` to `$9` replaced by those arguments. No macro is
// expanded.
Tokens quote(location_t location, std::string_view text, std::initializer_list<Tokens> arguments = {});

// The text with `number` for each `#`, to make names of its own.
std::string numbered(std::string_view text, size_t number);

Tokens as_string(const cpp_token &name);
Tokens number(location_t location, uint64_t value);
Tokens moved_to(location_t location, Tokens tokens);
Tokens slice(const Tokens &tokens, size_t begin, size_t end = SIZE_MAX);
Tokens &operator+=(Tokens &tokens, const Tokens &more);
void replace(Tokens &tokens, size_t begin, size_t count, const Tokens &with);

// The index from which `wanted` is spelt, or SIZE_MAX.
size_t find_sequence(const Tokens &tokens, const Tokens &wanted, size_t start = 0);
bool are_same(const Tokens &one, const Tokens &other);

// A location with the file, line and column of `location`, at which GCC gives errors but no warnings.
location_t quiet_location(location_t location);

// The tokens at the quiet location of the first, so that a name can be declared again and shadow the
// original.
Tokens quietly(const Tokens &tokens);
