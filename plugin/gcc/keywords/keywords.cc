// Hooks the keywords into the preprocessor.
//
// A plugin cannot extend GCC's parsers, but it can ask libcpp to consult it about a "conditional macro". An
// expander then reads the tokens that follow and replaces them with plain GNU C or C++, which keeps their
// locations. To follow a block through: construct.h says what is read, parse.cc reads it, fuse.cc joins
// nested loops, lower.cc and outline.cc write the replacement, and builtins.h decides what depends on types.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/construct.h"
#include "plugin/gcc/keywords/keywords.h"
#include "plugin/gcc/plugin.h"

namespace {

// What a keyword expands to, once its real replacement has been pushed.
constexpr const char *empty_macro = "__offload_nothing";

struct Keyword {
    KeywordExpander expander;
    bool is_construct;
};

std::map<std::string, Keyword, std::less<>> keywords;
bool is_reading_construct = false;
bool input_is_expanded = false;
cpp_callbacks chained;
void (*chained_prepare_pch_save)();

const Keyword *find_keyword(const cpp_token &token) {
    if (token.type != CPP_NAME || !(token.val.node.node->flags & NODE_CONDITIONAL))
        return nullptr;
    const auto found = keywords.find(reinterpret_cast<const char *>(NODE_NAME(token.val.node.node)));
    return found == keywords.end() ? nullptr : &found->second;
}

std::optional<Tokens> expand_construct(const Keyword &keyword, const cpp_token &lexed) {
    if (is_reading_construct)
        return std::nullopt;
    const location_t parser_location = input_location;
    is_reading_construct = true;
    // In a macro, the lexer's token has the location of the definition and not that of the use.
    std::optional<Tokens> replacement = keyword.expander(read_token_again(lexed));
    is_reading_construct = false;
    input_location = parser_location;
    return replacement;
}

cpp_hashnode *expand_keyword(cpp_reader *reader, const cpp_token *lexed) {
    const Keyword *keyword = find_keyword(*lexed);
    if (!keyword)
        return chained.macro_to_expand ? chained.macro_to_expand(reader, lexed) : nullptr;
    const std::optional<Tokens> replacement =
        keyword->is_construct ? expand_construct(*keyword, *lexed) : keyword->expander(*lexed);
    if (!replacement)
        return nullptr;
    push_tokens(*replacement);
    return identifier_node(empty_macro);
}

// Unlike cpp_define this runs no lexer, which may be holding a token of the main file by now.
cpp_hashnode *define_macro(std::string_view name, std::optional<cpp_token> value = std::nullopt) {
    auto *macro = static_cast<cpp_macro *>(ggc_internal_cleared_alloc(sizeof(cpp_macro)));
    macro->line = BUILTINS_LOCATION;
    macro->kind = cmk_macro;
    macro->used = 1;
    if (value) {
        macro->count = 1;
        macro->exp.tokens[0] = *value;
        macro->exp.tokens[0].flags = 0;
    }
    cpp_hashnode *node = identifier_node(name);
    node->type = NT_USER_MACRO;
    node->value.macro = macro;
    return node;
}

void define_macros() {
    if (!input_is_expanded)
        define_macro("__OFFLOAD__", number(BUILTINS_LOCATION, 1)[0]);
    // The output of -E keeps the keywords, for the compiler that reads it.
    if (flag_preprocess_only)
        return;
    define_macro(empty_macro);
    for (const auto &[name, keyword] : keywords)
        define_macro(name)->flags |= NODE_CONDITIONAL;
}

// GCC would save dangling pointers to its table of nested functions, but not the table, so reading rebuilds
// it.
void prepare_precompiled_header() {
    nested_function_info::release();
    chained_prepare_pch_save();
}

// A precompiled header replaces all macros and declarations, and may have been made without the plugin.
void read_precompiled_header(cpp_reader *reader, const char *name, int file, const char *original_name) {
    chained.read_pch(reader, name, file, original_name);
    cgraph_node *function = nullptr;
    FOR_EACH_FUNCTION (function)
        maybe_record_nested_function(function);
    if (identifier_node("__offload")->flags & NODE_CONDITIONAL)
        return;
    define_macros();
    declare_builtins();
}

// -g3 leaves definitions in preprocessed text. As conditional macros they are never expanded a second time.
void disarm_macro(cpp_reader *reader, location_t location, cpp_hashnode *macro) {
    macro->flags |= NODE_CONDITIONAL;
    if (chained.define)
        chained.define(reader, location, macro);
}

void hook_preprocessor(void * /*event*/, void * /*data*/) {
    cpp_callbacks *callbacks = cpp_get_callbacks(parse_in);
    chained = *callbacks;
    callbacks->macro_to_expand = expand_keyword;
    if (chained.read_pch)
        callbacks->read_pch = read_precompiled_header;
    if (input_is_expanded) {
        callbacks->define = disarm_macro;
        cpp_get_options(parse_in)->directives_only = false;
    }
    define_macros();
}

// libcpp expands nothing in preprocessed input unless it believes, while it reads its options, that only the
// directives have been done.
void allow_keywords_in_preprocessed_input() {
    cpp_options *preprocessor = cpp_get_options(parse_in);
    input_is_expanded = preprocessor->preprocessed && !preprocessor->directives_only;
    if (!input_is_expanded)
        return;
    preprocessor->directives_only = true;
    cpp_warn_unused_macros = 0;
}

std::optional<Tokens> expand_outer_call(const cpp_token &keyword) {
    return quote(keyword.src_loc, "__attribute__((offload_outer_call))");
}

std::optional<Tokens> expand_export(const cpp_token &keyword) {
    return quote(keyword.src_loc, "__attribute__((offload_export))");
}

} // namespace

void add_keyword(const char *name, KeywordExpander expander) {
    keywords[name] = {expander, false};
}

void add_construct(const char *name, KeywordExpander expander) {
    keywords[name] = {expander, true};
}

bool begins_construct(const cpp_token &token) {
    const Keyword *keyword = find_keyword(token);
    return keyword && keyword->is_construct;
}

// Every entry has an argument of this name, and a precompiled header keeps its identifiers.
bool file_has_constructs() {
    return maybe_get_identifier("__ofl_partials") != NULL_TREE;
}

void register_keywords(const Options &options) {
    for (const char *name : {"__offload", "__blockingoffload", "__offload_for"})
        add_construct(name, expand_launch);
    add_keyword("__outer_call", expand_outer_call);
    add_keyword("__offload_export", expand_export);
    allow_keywords_in_preprocessed_input();
    chained_prepare_pch_save = std::exchange(targetm.prepare_pch_save, prepare_precompiled_header);
    register_callback(options.plugin_name, PLUGIN_PRAGMAS, hook_preprocessor, nullptr);
    register_builtins(options);
    register_copy_attributes(options);
    register_entry_pass(options);
    register_route_pass(options);
    register_openmp_check(options);
}
