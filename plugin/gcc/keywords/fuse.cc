// Makes one launch of a block or loop whose only statement is a loop.
//
//   __offload(n) { __offload_for (int y = 0; y < n; y++) __offload_for (int x = 0; x < 8; x++) S }
//     =>  one asynchronous launch of 8 x n iterations of S
//
// The inner header is then evaluated once, by the launching thread. A loop that needs something of the outer
// iteration for that stays where it is, and becomes a launch inside the entry. Its reductions still span the
// whole nest.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/construct.h"

namespace {

constexpr size_t most_dimensions = 3;

std::optional<Construct> only_loop_in(const Tokens &body) {
    TokenSource source(without_braces(body));
    const size_t keyword = after_pragmas(source, 0);
    size_t end = keyword + 1;
    Construct loop;
    Mistake mistake;
    if (!is_name(source[keyword], "__offload_for") ||
        !parse_construct(source[keyword], source, end, loop, mistake))
        return std::nullopt;
    while (source[end].type == CPP_SEMICOLON)
        end++;
    return source[end].type == CPP_EOF ? std::optional(loop) : std::nullopt;
}

// The names that mean something else in an iteration than before the launch.
Tokens names_of_iteration(const Construct &construct) {
    Tokens names;
    for (const LoopHeader &loop : construct.loops)
        names += loop.is_range() ? names_declared_by(loop.element) : loop.counter_names();
    for (const Tokens &variable : construct.privates)
        names.push_back(variable.back());
    for (const Reduction &reduction : construct.reductions)
        if (reduction.variable.size() == 1)
            names += reduction.variable;
    return names;
}

bool uses_any(const Tokens &tokens, const Tokens &names) {
    return std::any_of(names.begin(), names.end(),
                       [&](const cpp_token &name) { return find_use(tokens, name) != no_end; });
}

bool has_clause(const Construct &construct, const Reduction &reduction) {
    return std::any_of(construct.reductions.begin(), construct.reductions.end(), [&](const Reduction &other) {
        return other.operation == reduction.operation && are_same(other.variable, reduction.variable);
    });
}

// Drops the clauses that repeat the outer construct's.
void drop_repeated_clauses(const Construct &outer, Construct &inner) {
    const auto erase = [](auto &list, auto predicate) {
        list.erase(std::remove_if(list.begin(), list.end(), predicate), list.end());
    };
    for (const Tokens &variable : outer.privates)
        erase(inner.privates, [&](const Tokens &other) { return are_same(other, variable); });
    erase(inner.reductions, [&](const Reduction &reduction) { return has_clause(outer, reduction); });
}

bool can_fuse(const Construct &outer, const Construct &inner) {
    const Tokens outer_names = names_of_iteration(outer);
    Tokens own_names = outer_names;
    for (const Tokens &parameter : outer.parameters)
        own_names += parameter;
    Tokens needed = inner.loops[0].text;
    for (const Tokens &function : inner.domain)
        needed += function;
    for (const Reduction &reduction : inner.reductions)
        needed += reduction.variable;
    // What a range-for declares first may be any object, and would not last as long as the loop.
    const bool outlives_header =
        !outer.is_blocking && inner.loops[0].is_range() && !inner.loops[0].declared.empty();
    return outer.loops.size() < most_dimensions && !outlives_header && !uses_any(needed, outer_names) &&
           !uses_any(names_of_iteration(inner), own_names);
}

bool reduces(const Construct &construct, const Tokens &variable) {
    return std::any_of(construct.reductions.begin(), construct.reductions.end(),
                       [&](const Reduction &reduction) { return are_same(reduction.variable, variable); });
}

// Otherwise the outer iterations would race on the total.
void adopt_reductions(Construct &outer, const Construct &first) {
    Tokens taken = names_of_iteration(outer);
    for (const Tokens &parameter : outer.parameters)
        taken += parameter;
    for (std::optional<Construct> inner = first; inner; inner = only_loop_in(inner->body)) {
        for (const Tokens &name : inner->loops[0].declared)
            taken += name;
        for (const Reduction &reduction : inner->reductions) {
            const bool is_in_header = find_sequence(inner->loops[0].text, reduction.variable) != no_end;
            if (!is_in_header && !uses_any(taken, free_names(reduction.variable)) &&
                !reduces(outer, reduction.variable))
                outer.reductions.push_back(reduction);
        }
        taken += names_of_iteration(*inner);
    }
}

// A variable that the body names only in inner loops that reduce it is declared outside the loop.
void inherit_reductions(Construct &outer) {
    TokenSource source(outer.body);
    std::vector<std::pair<Construct, Tokens>> inner_loops; // each with all its tokens
    for (size_t index = 0; index < outer.body.size(); index++) {
        size_t end = index + 1;
        Construct loop;
        Mistake mistake;
        if (is_name(source[index], "__offload_for") &&
            parse_construct(source[index], source, end, loop, mistake))
            inner_loops.emplace_back(loop, source.slice(index, end));
    }
    for (const auto &[first, unused] : inner_loops) {
        for (const Reduction &reduction : first.reductions) {
            Tokens rest = names_of_iteration(outer);
            for (const Tokens &parameter : outer.parameters)
                rest += parameter;
            rest += outer.body;
            for (const auto &[loop, tokens] : inner_loops)
                if (const size_t start = find_sequence(rest, tokens);
                    start != no_end && has_clause(loop, reduction))
                    replace(rest, start, tokens.size(), loop.loops[0].text);
            if (!uses_any(rest, free_names(reduction.variable)) && !reduces(outer, reduction.variable))
                outer.reductions.push_back(reduction);
        }
    }
}

template <class Item>
void append(std::vector<Item> &list, const std::vector<Item> &more) {
    list.insert(list.end(), more.begin(), more.end());
}

} // namespace

void fuse_inner_loops(Construct &construct) {
    while (std::optional<Construct> inner = only_loop_in(construct.body)) {
        drop_repeated_clauses(construct, *inner);
        if (!can_fuse(construct, *inner)) {
            if (!construct.loops.empty())
                adopt_reductions(construct, *inner);
            break;
        }
        remove_escaping_jumps(*inner);
        construct.is_pure |= inner->is_pure;
        construct.lists_domain |= inner->lists_domain;
        if (construct.cache == OFFLOAD_CACHE_DEFAULT)
            construct.cache = inner->cache;
        append(construct.domain, inner->domain);
        append(construct.loops, inner->loops);
        append(construct.privates, inner->privates);
        append(construct.reductions, inner->reductions);
        construct.body = inner->body;
    }
    if (!construct.loops.empty())
        inherit_reductions(construct);
}
