// A block or loop between its tokens and its replacement, and the steps that take it from one to the other.
#pragma once

#include "libofl/abi/abi.h"
#include "plugin/gcc/keywords/syntax.h"

// A variable that a loop's header steps.
struct Counter {
    Tokens name;
    Tokens start;             // its initialiser, if it has a plain one
    bool is_declared = false; // by the header
    Tokens step;
    bool subtracts_step = false;
    enum { IN_STEP, BEFORE_TEST, AFTER_TEST } stepped = IN_STEP; // as in `--i >= 0` and `i-- > 0`
};

// A counter as a term of `tested - bound`.
struct CounterUse {
    size_t counter;
    bool is_subtracted;
};

// A conversion of a sum that has this counter.
struct Cast {
    Tokens type;
    size_t counter;
};

// The parenthesis of an __offload_for.
struct LoopHeader {
    Tokens text;                  // all of it
    Tokens initialisation;        // a statement without its semicolon, run before the loop as it is written
    std::vector<Tokens> declared; // the names that it gives a value, apart from the counters

    // (initialisation; tested test bound; counter += step, ...)
    std::vector<Counter> counters;
    Tokens tested; // has a counter
    cpp_ttype test = CPP_LESS;
    Tokens bound;
    std::vector<CounterUse> uses;
    std::vector<Cast> casts; // in the test and the steps

    // (initialisation; element : range)
    Tokens element;
    Tokens range;

    bool is_range() const { return !range.empty(); }
    Tokens counter_names() const;
};

struct Reduction {
    offload_operator operation;
    Tokens variable;
};

struct Construct {
    location_t location = UNKNOWN_LOCATION; // of the keyword
    bool is_blocking = true;
    bool is_portable = false; // it is spelt with an OFL_* macro, which adds the word __ofl_portable
    bool is_pure = false;     // it stands for a [[spar::Pure]] loop, and has the clause __ofl_pure()
    bool lists_domain = false;
    std::vector<Tokens> domain;
    std::vector<Tokens> parameters;
    std::vector<LoopHeader> loops; // the outermost first; a block has none
    offload_cache cache = OFFLOAD_CACHE_DEFAULT;
    std::vector<Tokens> privates;
    std::vector<Reduction> reductions;
    Tokens body; // one statement
};

// The first mistake in a construct. It is kept, since the same tokens may be parsed again before they count.
struct Mistake {
    location_t location = UNKNOWN_LOCATION;
    std::string message; // a format of GCC's, with at most one %qs
    std::string name;

    // Returns false, for the parser to return.
    bool set(const cpp_token &token, std::string new_message, std::string new_name = "");
    void report() const;
};

// The expander of __offload, __blockingoffload and __offload_for.
std::optional<Tokens> expand_launch(const cpp_token &keyword);

// Parses what follows `keyword`, from `position` on, and moves that past what belongs to it, also on a
// mistake.
bool parse_construct(const cpp_token &keyword, TokenSource &source, size_t &position, Construct &construct,
                     Mistake &mistake);

// `opening` is the parenthesis before `text`.
bool parse_loop_header(const cpp_token &opening, const Tokens &text, LoopHeader &header, Mistake &mistake);

// The indices of the `break`, `continue` and `goto` statements that would leave `body`, and in C of each
// `return` with a value.
std::vector<size_t> find_escaping_jumps(const Tokens &body, bool may_continue);

// Reports each of those in the body, and each `return` that plain code would give another meaning, and takes
// them out.
void remove_escaping_jumps(Construct &construct);

// While the body is only a loop that can be part of the same launch, makes it so.
void fuse_inner_loops(Construct &construct);

// The statement or expression that launches it.
Tokens lower_construct(const Construct &construct);
