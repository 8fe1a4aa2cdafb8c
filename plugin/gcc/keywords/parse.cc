// Parses a block or loop, apart from a loop's header.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/construct.h"

namespace {

class Parser {
public:
    Parser(const cpp_token &keyword, TokenSource &source, size_t &position, Construct &construct,
           Mistake &mistake)
        : keyword_(keyword), source_(source), position_(position), construct_(construct), mistake_(mistake) {}

    // keyword domain? (parameters | header) clause* body
    //
    // After a mistake inside brackets it reads on, so that the rest does not reach GCC's parser by itself.
    bool parse() {
        bool valid = true;
        construct_.is_portable = is_name(next(), "__ofl_portable");
        position_ += construct_.is_portable;
        if (next().type == CPP_OPEN_SQUARE)
            valid &= parse_group(&Parser::parse_domain);
        if (next().type == CPP_OPEN_PAREN)
            valid &= parse_group(is_loop() ? &Parser::parse_header : &Parser::parse_parameters);
        else if (is_loop())
            return fail(next(), "expected %<(%> after %qs", spelling_of(keyword_));
        while (begins_clause(next()))
            valid &= parse_clause();
        valid &= parse_body();
        return valid;
    }

private:
    using GroupParser = bool (Parser::*)(const cpp_token &opening, const Tokens &contents);

    cpp_token next() { return source_[position_]; }
    bool is_loop() const { return is_name(keyword_, "__offload_for"); }

    bool fail(const cpp_token &token, const char *message, const std::string &name = "") {
        return mistake_.set(token, message, name);
    }

    bool parse_group(GroupParser parse_contents) {
        const cpp_token opening = next();
        const size_t end = end_of_group(source_, position_);
        if (end == no_end) {
            position_++;
            return fail(opening, "this %qs is not closed, or the brackets in it do not match",
                        spelling_of(opening));
        }
        const Tokens contents = source_.slice(position_ + 1, end - 1);
        position_ = end;
        return (this->*parse_contents)(opening, contents);
    }

    // domain: [ (function (, function)*)? ]
    bool parse_domain(const cpp_token &opening, const Tokens &contents) {
        construct_.lists_domain = true;
        construct_.domain = split(contents, CPP_COMMA);
        for (const Tokens &function : construct_.domain)
            if (function.empty())
                return fail(opening, "expected a function on each side of a comma in the domain");
        return true;
    }

    bool parse_header(const cpp_token &opening, const Tokens &contents) {
        construct_.loops.emplace_back();
        return parse_loop_header(opening, contents, construct_.loops.back(), mistake_);
    }

    bool is_listed(const Tokens &variable) const {
        bool listed = false;
        for (const std::vector<Tokens> *list : {&construct_.parameters, &construct_.privates})
            for (const Tokens &other : *list)
                listed |= are_same(other, variable);
        for (const Reduction &reduction : construct_.reductions)
            listed |= are_same(reduction.variable, variable);
        return listed;
    }

    bool check_is_new(const Tokens &variable) {
        if (is_listed(variable)) {
            std::string text;
            for (const cpp_token &token : variable)
                text += spelling_of(token);
            return fail(variable[0], "%qs is listed twice", text);
        }
        for (const LoopHeader &loop : construct_.loops)
            for (const cpp_token &name :
                 loop.is_range() ? names_declared_by(loop.element) : loop.counter_names())
                if (const size_t use = find_use(variable, name); use != no_end)
                    return fail(variable[use],
                                loop.is_range() ? "%qs is the element, of which each iteration has its own"
                                                : "%qs is the counter, of which each iteration has its own",
                                spelling_of(name));
        return true;
    }

    bool check_variable(const cpp_token &opening, const Tokens &variable, bool may_be_qualified) {
        const bool is_qualified = may_be_qualified && contains(variable, CPP_SCOPE);
        if ((variable.size() != 1 && !is_qualified) || variable.back().type != CPP_NAME)
            return fail(variable.empty() ? opening : variable[0], "expected the name of a variable");
        return check_is_new(variable);
    }

    // parameters: ( (name (, name)*)? )
    bool parse_parameters(const cpp_token &opening, const Tokens &contents) {
        for (const Tokens &variable : split(contents, CPP_COMMA)) {
            if (!check_variable(opening, variable, false))
                return false;
            // A closure copies `this` without being asked.
            if (!lang_GNU_CXX() || !is_name(variable[0], "this"))
                construct_.parameters.push_back(variable);
        }
        return true;
    }

    // __cache ( direct | paged | assoc | stream )
    bool parse_cache(const cpp_token &opening, const Tokens &contents) {
        static const std::pair<const char *, offload_cache> caches[] = {{"direct", OFFLOAD_CACHE_DIRECT},
                                                                        {"paged", OFFLOAD_CACHE_PAGED},
                                                                        {"assoc", OFFLOAD_CACHE_ASSOC},
                                                                        {"stream", OFFLOAD_CACHE_STREAM}};
        if (construct_.cache != OFFLOAD_CACHE_DEFAULT)
            return fail(opening, "more than one %<__cache%> clause");
        for (const auto &[name, cache] : caches)
            if (contents.size() == 1 && is_name(contents[0], name))
                construct_.cache = cache;
        return construct_.cache != OFFLOAD_CACHE_DEFAULT ||
               fail(contents.empty() ? opening : contents[0],
                    "expected a cache: %<direct%>, %<paged%>, %<assoc%> or %<stream%>");
    }

    // __private ( variable (, variable)* )
    bool parse_private(const cpp_token &opening, const Tokens &contents) {
        if (contents.empty())
            return check_variable(opening, contents, true);
        for (const Tokens &variable : split(contents, CPP_COMMA)) {
            if (!check_variable(opening, variable, true))
                return false;
            construct_.privates.push_back(variable);
        }
        return true;
    }

    static std::optional<offload_operator> operator_of(const cpp_token &token) {
        static const std::pair<const char *, offload_operator> operators[] = {
            {"+", OFFLOAD_ADD},          {"-", OFFLOAD_ADD},         {"*", OFFLOAD_MULTIPLY},
            {"&", OFFLOAD_AND},          {"|", OFFLOAD_OR},          {"^", OFFLOAD_XOR},
            {"&&", OFFLOAD_LOGICAL_AND}, {"||", OFFLOAD_LOGICAL_OR}, {"min", OFFLOAD_MIN},
            {"max", OFFLOAD_MAX}};
        for (const auto &[spelling, operation] : operators)
            if (spelling_of(token) == spelling)
                return operation;
        return std::nullopt;
    }

    // __reduce ( operator : lvalue (, lvalue)* )
    bool parse_reduce(const cpp_token &opening, const Tokens &contents) {
        const std::optional<offload_operator> operation =
            contents.empty() ? std::nullopt : operator_of(contents[0]);
        if (!operation)
            return fail(contents.empty() ? opening : contents[0],
                        "expected an operator: %<+%>, %<-%>, %<*%>, %<&%>, %<|%>, %<^%>, %<&&%>, %<||%>, "
                        "%<min%> or %<max%>");
        if (contents.size() < 3 || contents[1].type != CPP_COLON)
            return fail(contents[0], "expected %<:%> and a variable after %qs", spelling_of(contents[0]));
        for (const Tokens &written : split(slice(contents, 2), CPP_COMMA)) {
            const Tokens variable = without_parentheses(written);
            if (variable.empty() || (variable.size() == 1 && variable[0].type != CPP_NAME))
                return fail(written.empty() ? opening : written[0], "expected a variable");
            if (contains(variable, CPP_COLON) && !contains(variable, CPP_QUERY))
                return fail(
                    variable[0],
                    "a reduction takes no array section; name a whole array, such as %<*(int (*)[256])p%>");
            if (!check_is_new(variable))
                return false;
            construct_.reductions.push_back({*operation, variable});
        }
        return true;
    }

    bool parse_pure(const cpp_token & /*opening*/, const Tokens & /*contents*/) {
        construct_.is_pure = true;
        return true;
    }

    bool parse_clause() {
        const cpp_token name = next();
        position_++;
        if (next().type != CPP_OPEN_PAREN)
            return fail(name, "expected %<(%> after %qs", spelling_of(name));
        if (is_name(name, "__cache"))
            return parse_group(&Parser::parse_cache);
        if (is_name(name, "__ofl_pure"))
            return parse_group(&Parser::parse_pure);
        if (!is_loop())
            fail(name, "%qs applies only to %<__offload_for%>", spelling_of(name));
        return parse_group(is_name(name, "__private") ? &Parser::parse_private : &Parser::parse_reduce) &&
               is_loop();
    }

    bool parse_body() {
        const cpp_token first = next();
        if (!is_loop() && first.type != CPP_OPEN_BRACE)
            return fail(first, "expected %<{%> to begin the block of %qs", spelling_of(keyword_));
        const size_t end = end_of_statement(source_, position_);
        if (end == no_end)
            return fail(keyword_, "the body of this %qs does not end, or its brackets do not match",
                        spelling_of(keyword_));
        construct_.body = source_.slice(position_, end);
        position_ = end;
        return true;
    }

    const cpp_token &keyword_;
    TokenSource &source_;
    size_t &position_;
    Construct &construct_;
    Mistake &mistake_;
};

// A body becomes a lambda. Files without keywords may be as old as they like.
bool check_dialect(const cpp_token &keyword) {
    static bool has_reported = false;
    if (!lang_GNU_CXX() || cxx_dialect >= cxx11)
        return true;
    if (!std::exchange(has_reported, true))
        error_at(keyword.src_loc, "%qs needs C++11 or later; compile this file with %<-std=c++11%>",
                 spelling_of(keyword).c_str());
    return false;
}

} // namespace

bool Mistake::set(const cpp_token &token, std::string new_message, std::string new_name) {
    if (message.empty())
        *this = {token.src_loc, std::move(new_message), std::move(new_name)};
    return false;
}

void Mistake::report() const {
    error_at(location, message.c_str(), name.c_str());
}

bool parse_construct(const cpp_token &keyword, TokenSource &source, size_t &position, Construct &construct,
                     Mistake &mistake) {
    construct.location = keyword.src_loc;
    construct.is_blocking = !is_name(keyword, "__offload");
    return Parser(keyword, source, position, construct, mistake).parse();
}

std::optional<Tokens> expand_launch(const cpp_token &keyword) {
    TokenSource source;
    size_t end = 0;
    Construct construct;
    Mistake mistake;
    Tokens replacement;
    if (parse_construct(keyword, source, end, construct, mistake)) {
        if (!check_dialect(keyword))
            return quote(quiet_location(keyword.src_loc),
                         construct.is_blocking ? "do {} while (0); $0" : "((void *)0) $0",
                         {source.rest(end)});
        remove_escaping_jumps(construct);
        fuse_inner_loops(construct);
        replacement = lower_construct(construct);
    } else if (source.met_end_of_argument()) {
        // The rest may follow the macro, whose expansion is scanned again.
        push_tokens(source.rest(0));
        return std::nullopt;
    } else {
        mistake.report();
        replacement = quote(quiet_location(keyword.src_loc),
                            construct.is_blocking ? "do {} while (0);" : "((void *)0)");
    }
    return replacement += source.rest(end);
}
