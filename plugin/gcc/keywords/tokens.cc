// The plugin's use of libcpp's tokens and line maps.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/tokens.h"

// libcpp's internal.h, which declares this, is not installed.
extern "C" void _cpp_push_token_context(cpp_reader *reader, cpp_hashnode *macro, const cpp_token *first,
                                        unsigned count);

namespace {

struct Punctuator {
    std::string_view text;
    cpp_ttype type;
};

// A longer one comes before its prefix.
constexpr Punctuator punctuators[] = {
    {"...", CPP_ELLIPSIS},  {"->", CPP_DEREF},      {"&&", CPP_AND_AND},     {"::", CPP_SCOPE},
    {"++", CPP_PLUS_PLUS},  {"==", CPP_EQ_EQ},      {"||", CPP_OR_OR},       {"!=", CPP_NOT_EQ},
    {"-=", CPP_MINUS_EQ},   {"(", CPP_OPEN_PAREN},  {")", CPP_CLOSE_PAREN},  {"{", CPP_OPEN_BRACE},
    {"}", CPP_CLOSE_BRACE}, {"[", CPP_OPEN_SQUARE}, {"]", CPP_CLOSE_SQUARE}, {";", CPP_SEMICOLON},
    {",", CPP_COMMA},       {"=", CPP_EQ},          {"&", CPP_AND},          {"*", CPP_MULT},
    {"+", CPP_PLUS},        {"-", CPP_MINUS},       {".", CPP_DOT},          {"?", CPP_QUERY},
    {":", CPP_COLON},       {"!", CPP_NOT},         {"<", CPP_LESS},         {">", CPP_GREATER},
    {"~", CPP_COMPL},       {"|", CPP_OR},          {"^", CPP_XOR},          {"/", CPP_DIV},
};

// Takes the token at the start of `text`, which is the plugin's own and so well formed.
cpp_token take_token(std::string_view &text) {
    cpp_token token = {};
    size_t length = 0;
    while (length < text.size() && ISIDNUM(text[length]))
        length++;
    if (text[0] == '"')
        length = text.find('"', 1) + 1;
    if (ISDIGIT(text[0]) || text[0] == '"') {
        token.type = text[0] == '"' ? CPP_STRING : CPP_NUMBER;
        token.val.str.len = length;
        token.val.str.text = NODE_NAME(identifier_node(text.substr(0, length)));
    } else if (length) {
        token.type = CPP_NAME;
        token.flags = NO_EXPAND;
        token.val.node.node = identifier_node(text.substr(0, length));
        token.val.node.spelling = token.val.node.node;
    } else {
        const Punctuator *punctuator = punctuators;
        while (text.substr(0, punctuator->text.size()) != punctuator->text)
            punctuator++;
        token.type = punctuator->type;
        length = punctuator->text.size();
    }
    text.remove_prefix(length);
    return token;
}

// Makes the line table hand out locations on `line` of `file`, as a #line directive does.
void start_line(const char *file, linenum_type line, unsigned columns, unsigned system_kind) {
    linemap_add(line_table, LC_RENAME_VERBATIM, system_kind, file, line);
    linemap_line_start(line_table, line, columns);
}

} // namespace

const cpp_token &peek_token(unsigned skip) {
    for (int index = 0;; index++) {
        const cpp_token *token = cpp_peek_token(parse_in, index);
        if (token->type == CPP_PADDING)
            continue;
        if (token->type == CPP_EOF || skip == 0)
            return *token;
        skip--;
    }
}

cpp_token read_token() {
    for (;;) {
        location_t location = UNKNOWN_LOCATION;
        cpp_token token = *cpp_get_token_with_location(parse_in, &location);
        if (token.type == CPP_PADDING)
            continue;
        if (token.type == CPP_EOF)
            _cpp_backup_tokens(parse_in, 1);
        else
            token.src_loc = location;
        return token;
    }
}

// libcpp has looked ahead. If that took it over a directive, the last token that it holds is the end of that.
cpp_token read_token_again(const cpp_token &lexed) {
    _cpp_backup_tokens(parse_in, 1);
    location_t location = UNKNOWN_LOCATION;
    cpp_token token = *cpp_get_token_with_location(parse_in, &location);
    token.src_loc = location;
    return is_same_name(token, lexed) ? token : lexed;
}

void push_tokens(const Tokens &tokens) {
    // libcpp keeps pointers to the tokens of macro arguments, and never says when it is done with them.
    static std::deque<Tokens> pushed;
    pushed.push_back(tokens);
    _cpp_push_token_context(parse_in, nullptr, pushed.back().data(), tokens.size());
}

cpp_hashnode *identifier_node(std::string_view name) {
    return cpp_lookup(parse_in, reinterpret_cast<const unsigned char *>(name.data()), name.size());
}

bool is_name(const cpp_token &token, std::string_view name) {
    return token.type == CPP_NAME && name == reinterpret_cast<const char *>(NODE_NAME(token.val.node.node));
}

bool is_any_name(const cpp_token &token, std::initializer_list<std::string_view> names) {
    return std::any_of(names.begin(), names.end(),
                       [&](std::string_view name) { return is_name(token, name); });
}

bool is_same_name(const cpp_token &first, const cpp_token &second) {
    return first.type == CPP_NAME && second.type == CPP_NAME && first.val.node.node == second.val.node.node;
}

std::string spelling_of(const cpp_token &token) {
    switch (token.type) {
    case CPP_NAME:
        return identifier_to_locale(reinterpret_cast<const char *>(NODE_NAME(token.val.node.node)));
    case CPP_PRAGMA:
    case CPP_PRAGMA_EOL:
        return "#pragma";
    case CPP_EOF:
        return "";
    default:
        return reinterpret_cast<const char *>(cpp_token_as_text(parse_in, &token));
    }
}

Tokens quote(location_t location, std::string_view text, std::initializer_list<Tokens> arguments) {
    Tokens tokens;
    while (!text.empty()) {
        if (ISSPACE(text[0])) {
            text.remove_prefix(1);
        } else if (text[0] == '$') {
            tokens += arguments.begin()[text[1] - '0'];
            text.remove_prefix(2);
        } else {
            cpp_token token = take_token(text);
            token.src_loc = location;
            token.flags |= PREV_WHITE;
            tokens.push_back(token);
        }
    }
    return tokens;
}

std::string numbered(std::string_view text, size_t number) {
    std::string result;
    for (const char character : text)
        result += character == '#' ? std::to_string(number) : std::string(1, character);
    return result;
}

Tokens as_string(const cpp_token &name) {
    return quote(name.src_loc,
                 '"' + std::string(reinterpret_cast<const char *>(NODE_NAME(name.val.node.node))) + '"');
}

Tokens number(location_t location, uint64_t value) {
    return quote(location, std::to_string(value));
}

Tokens moved_to(location_t location, Tokens tokens) {
    for (cpp_token &token : tokens)
        token.src_loc = location;
    return tokens;
}

Tokens slice(const Tokens &tokens, size_t begin, size_t end) {
    end = std::min(end, tokens.size());
    return Tokens(tokens.begin() + std::min(begin, end), tokens.begin() + end);
}

Tokens &operator+=(Tokens &tokens, const Tokens &more) {
    tokens.insert(tokens.end(), more.begin(), more.end());
    return tokens;
}

size_t find_sequence(const Tokens &tokens, const Tokens &wanted, size_t start) {
    const auto is_same = [](const cpp_token &one, const cpp_token &other) {
        return one.type == other.type &&
               (one.type == CPP_NAME ? is_same_name(one, other) : spelling_of(one) == spelling_of(other));
    };
    const auto found = std::search(tokens.begin() + std::min(start, tokens.size()), tokens.end(),
                                   wanted.begin(), wanted.end(), is_same);
    return found == tokens.end() ? SIZE_MAX : found - tokens.begin();
}

bool are_same(const Tokens &one, const Tokens &other) {
    return one.size() == other.size() && find_sequence(one, other) == 0;
}

void replace(Tokens &tokens, size_t begin, size_t count, const Tokens &with) {
    tokens.insert(tokens.erase(tokens.begin() + begin, tokens.begin() + begin + count), with.begin(),
                  with.end());
}

// GCC is silent in system headers, so this enters the place in the line table again as part of one.
location_t quiet_location(location_t location) {
    constexpr unsigned usual_columns = 127;
    const expanded_location place = expand_location(location);
    // A macro's token counts as being where the macro is defined.
    if (!place.file || place.sysp)
        return linemap_resolve_location(line_table, location, LRK_MACRO_EXPANSION_POINT, nullptr);
    const line_map_ordinary lexer = *LINEMAPS_LAST_ORDINARY_MAP(line_table);
    const linenum_type lexer_line = SOURCE_LINE(&lexer, line_table->highest_line);
    start_line(place.file, place.line, std::max<unsigned>(place.column + 1, usual_columns), 1);
    const location_t quiet = linemap_position_for_column(line_table, place.column);
    start_line(lexer.to_file, lexer_line, usual_columns, lexer.sysp);
    return quiet;
}

Tokens quietly(const Tokens &tokens) {
    return moved_to(quiet_location(tokens[0].src_loc), tokens);
}
