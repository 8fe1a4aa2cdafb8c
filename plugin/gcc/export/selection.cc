// A function is indexed if it has host code that others can find. Its record leads to those of its callees.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/gcc/export/selection.h"

#include <cinttypes>

Selection::Selection(const Unit &unit, bool (*has_host_code)(tree))
    : functions(unit.functions()), has_host_code(has_host_code), states(functions.size()) {
    for (size_t place = 0; place < functions.size(); place++) {
        if (is_indexed(place))
            mark(place, &State::is_needed, true);
    }
    for (size_t place = 0; place < functions.size(); place++) {
        if (!is_needed(place))
            continue;
        states[place].hash = ir_hash(0, functions[place].code.data(), functions[place].code.size());
        if (functions[place].asks_on_device)
            mark(place, &State::is_device_only, false);
    }
}

// Sets the flag on `root` and on the callees that its record leads to.
void Selection::mark(size_t root, bool State::*flag, bool passes_host_code) {
    std::vector<size_t> waiting{root};
    while (!waiting.empty()) {
        size_t place = waiting.back();
        waiting.pop_back();
        if (std::exchange(states[place].*flag, true))
            continue;
        for (const Link &link : functions[place].links) {
            if (link.is_settled &&
                (passes_host_code || !has_host_code(functions[*link.definition].declaration)))
                waiting.push_back(*link.definition);
        }
    }
}

bool Selection::is_empty() const {
    return std::none_of(states.begin(), states.end(), [](const State &state) { return state.is_needed; });
}

bool Selection::is_indexed(size_t place) const {
    return functions[place].is_visible && has_host_code(functions[place].declaration);
}

bool Selection::is_shared(size_t place) const {
    tree function = functions[place].declaration;
    return !functions[place].is_launch_site && TREE_PUBLIC(function) &&
           (DECL_COMDAT(function) || DECL_EXTERNAL(function));
}

std::string Selection::hash_text(size_t place) const {
    char text[sizeof "0123456789abcdef"];
    snprintf(text, sizeof text, "%016" PRIx64, hash(place));
    return text;
}
