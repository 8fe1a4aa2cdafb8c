// Finds the variables that may have to travel with an item, so that each stage sees the value that it would
// in a plain loop.
//
// What a round of the loop declares belongs to the item. Any other variable belongs to the first part of the
// loop that seems to change it. The item gets room for a copy of that part's value, and plan.cc decides
// whether to use it.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/names.h"
#include "plugin/gcc/streams/stream.h"

namespace {

bool lists(const Tokens &names, const cpp_token &name) {
    return find_use(names, name) != no_end;
}

bool is_listed_by(const Stage &stage, const cpp_token &name) {
    return lists(stage.annotation.inputs, name) || lists(stage.annotation.outputs, name);
}

void add_declared(const Tokens &statement, Route::Kind kind, std::vector<Route> &routes) {
    for (const Declared &variable : declared_by(statement)) {
        const auto is_hidden = [&](const Route &route) { return is_same_name(route.name, variable.name); };
        routes.erase(std::remove_if(routes.begin(), routes.end(), is_hidden), routes.end());
        routes.push_back(
            {variable.name, variable.is_reference && kind != Route::LASTING ? Route::REFERENCE : kind});
    }
}

// The variables that the loop declares where its stages can see them.
std::vector<Route> declared_routes(const Stream &stream) {
    std::vector<Route> routes;
    const std::vector<Tokens> header = split(stream.header, CPP_SEMICOLON);
    for (size_t part = 0; part < header.size(); part++) {
        const bool is_initialisation = part == 0 && header.size() > 1;
        const bool is_range = find_outermost(header[part], CPP_COLON) != no_end && header.size() < 3;
        if (is_initialisation)
            add_declared(header[part], Route::LASTING, routes);
        else if (part < 2 && (is_range || find_outermost(header[part], CPP_EQ) != no_end))
            add_declared(header[part], Route::COPIED, routes);
    }
    TokenSource source(stream.source);
    for (size_t start = 0, end = 0; start < stream.source.size(); start = end) {
        end = end_of_statement(source, start);
        const size_t first = after_prefixes(source, start);
        const bool is_simple = source[first].type == CPP_NAME || source[first].type == CPP_SCOPE;
        if (is_simple &&
            !is_any_name(source[first], {"if", "for", "while", "switch", "try", "__offload_for"}))
            add_declared(slice(stream.source, first, end - 1), Route::MOVED, routes);
    }
    return routes;
}

Access access_by_source(const Stream &stream, const cpp_token &name) {
    // What the header's initialisation does is over before the first item.
    const size_t semicolon = find_outermost(stream.header, CPP_SEMICOLON);
    const Tokens repeated = slice(stream.header, semicolon == no_end ? 0 : semicolon);
    return std::max(use_of(repeated, name).access, use_of(stream.source, name).access);
}

// Whether stage number `index` gives the variable a value for the stages after it.
bool is_owner(const Stream &stream, size_t index, const cpp_token &name) {
    const Stage &stage = stream.stages[index];
    const Access access = use_of(stage.statement, name).access;
    if (stage.pure_header || !lists(stage.annotation.outputs, name))
        return false;
    // Replicas that fill parts of one object share it.
    if (stream.has_items_at_once(index))
        return access == Access::ASSIGNS;
    return std::any_of(stream.stages.begin() + index + 1, stream.stages.end(),
                       [&](const Stage &later) { return lists(later.annotation.inputs, name); });
}

// The index of the source's overwrite among the tokens of the header and then the source. Between two items
// the step runs first, then the test and then the body, and a test that is cut short ends the loop.
size_t overwrite_by_source(const Stream &stream, const cpp_token &name) {
    const std::vector<Tokens> parts = split(stream.header, CPP_SEMICOLON);
    size_t start = stream.header.size() + 1;
    for (size_t part = parts.size(); part-- > (parts.size() > 1 ? 1 : 0);) {
        start -= parts[part].size() + 1;
        const size_t use = find_use(parts[part], name);
        if (use == no_end)
            continue;
        Tokens operands = parts[part];
        const bool is_test = part < 2 && !contains(operands, CPP_OR_OR) && !contains(operands, CPP_QUERY);
        for (const size_t index : outermost_indices(operands))
            if (is_test && operands[index].type == CPP_AND_AND)
                operands[index].type = CPP_SEMICOLON;
        operands += quote(name.src_loc, ";");
        return find_overwrite(operands, name) == no_end ? no_end : start + use;
    }
    const size_t index = find_overwrite(stream.source, name);
    return index == no_end ? no_end : stream.header.size() + index;
}

size_t overwrite_by_stage(const Stage &stage, const cpp_token &name) {
    const Tokens statements = without_braces(stage.statement);
    const size_t index = find_overwrite(statements, name);
    return contains_name(slice(statements, 0, index), "continue") ? no_end : index;
}

bool has_element_for_each_item(const Stream &stream, const cpp_token &name) {
    LoopHeader loop;
    Mistake mistake;
    if (!is_name(stream.keyword, "for") || !parse_loop_header(stream.keyword, stream.header, loop, mistake) ||
        loop.counters.size() != 1)
        return false;
    const cpp_token &counter = loop.counters[0].name[0];
    Tokens body = stream.source;
    for (const Stage &stage : stream.stages)
        body += stage.statement;
    return use_of(body, name).access >= Access::CHANGES_PART && !is_declared_again(body, counter) &&
           use_of(body, counter).access < Access::UPDATES &&
           is_only_indexed_by(stream.header, name, counter) && is_only_indexed_by(body, name, counter);
}

void find_owner(const Stream &stream, Route &route) {
    if (has_element_for_each_item(stream, route.name)) {
        route.elements = Elements::THEIR_OWN;
        return;
    }
    for (const Stage &stage : stream.stages)
        if (fills_same_elements(stage, route.name))
            route.elements = Elements::THE_SAME;
    route.copying = Copying::ANYTHING;
    if (access_by_source(stream, route.name) > Access::READ) {
        route.overwrite = overwrite_by_source(stream, route.name);
        return;
    }
    for (size_t index = 0; index < stream.stages.size(); index++)
        if (is_owner(stream, index, route.name)) {
            route.owner = index + 1;
            route.overwrite = overwrite_by_stage(stream.stages[index], route.name);
            return;
        }
    const bool is_output = std::any_of(stream.stages.begin(), stream.stages.end(), [&](const Stage &stage) {
        return lists(stage.annotation.outputs, route.name);
    });
    route.copying = is_output ? Copying::NOTHING : Copying::SCALAR;
}

bool report_unlisted(const Use &use, Mistake &mistake) {
    return mistake.set(use.first, "%qs has a value for each item, so the stage must list it in %<Input%>",
                       spelling_of(use.first));
}

// A variable from outside that the source assigns would race with a stage that used it in place.
bool check_changed_by_source(const Stream &stream, const Stage &stage, Mistake &mistake) {
    Tokens source = stream.header;
    source += stream.source;
    for (const cpp_token &name : source) {
        if (name.type != CPP_NAME || is_listed_by(stage, name))
            continue;
        const Use use = use_of(stage.statement, name);
        if (use.access != Access::NONE && access_by_source(stream, name) >= Access::UPDATES)
            return report_unlisted(use, mistake);
    }
    return true;
}

bool check_listed(const Stream &stream, size_t index, Mistake &mistake) {
    const Stage &stage = stream.stages[index];
    for (const Route &route : stream.routes) {
        const bool varies = route.is_declared || (route.owner && index >= route.owner);
        const Use use = use_of(stage.statement, route.name);
        if (varies && use.access != Access::NONE && !is_listed_by(stage, route.name))
            return report_unlisted(use, mistake);
    }
    return check_changed_by_source(stream, stage, mistake);
}

} // namespace

bool fills_same_elements(const Stage &stage, const cpp_token &name) {
    return use_of(stage.statement, name).access == Access::CHANGES_PART &&
           has_only_fixed_indices(stage.statement, name);
}

bool find_routes(Stream &stream, Mistake &mistake) {
    for (Route route : declared_routes(stream)) {
        stream.declared.push_back(route.name);
        route.is_declared = true;
        // A stage that seems to declare the name again may still use this one elsewhere.
        if (std::any_of(stream.stages.begin(), stream.stages.end(),
                        [&](const Stage &stage) { return lists(stage.statement, route.name); }))
            stream.routes.push_back(route);
    }
    Tokens seen = stream.declared;
    for (const Stage &stage : stream.stages)
        for (const Tokens *list : {&stage.annotation.inputs, &stage.annotation.outputs})
            for (const cpp_token &name : *list) {
                if (lists(seen, name))
                    continue;
                seen.push_back(name);
                stream.routes.push_back({name, Route::LASTING});
            }
    for (Route &route : stream.routes)
        if (route.kind == Route::LASTING)
            find_owner(stream, route);
    for (size_t index = 0; index < stream.stages.size(); index++)
        if (!check_listed(stream, index, mistake))
            return false;
    return true;
}
