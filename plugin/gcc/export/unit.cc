// Translates functions as they are named, and decides which of their callees this file has the last word on.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/gcc/export/unit.h"
#include "plugin/gcc/translate/names.h"

namespace {

// All definitions of an inline function or template mean the same, so any one will do.
bool is_settled(tree function) {
    return !TREE_PUBLIC(function) || DECL_COMDAT(function) || DECL_EXTERNAL(function) ||
           decl_binds_to_current_def_p(function);
}

bool is_visible(cgraph_node *node) {
    std::vector<cgraph_node *> names = with_aliases(node);
    return !DECL_EXTERNAL(node->decl) && std::any_of(names.begin(), names.end(), [](cgraph_node *name) {
        return TREE_PUBLIC(name->decl) || name->address_taken;
    });
}

// GCC's own list of what the function refers to tells.
void find_uses_of_variables(cgraph_node *node, std::vector<Link> &links) {
    std::unordered_map<tree, VariableUse> uses;
    ipa_ref *reference = nullptr;
    for (unsigned i = 0; node->iterate_reference(i, reference); i++) {
        VariableUse &most = uses[reference->referred->decl];
        if (reference->use != IPA_REF_LOAD)
            most = std::max(most, reference->use == IPA_REF_STORE ? VariableUse::write : VariableUse::any);
    }
    for (Link &link : links) {
        auto use = uses.find(link.reference.target);
        if (link.kind == IR_SYMBOL_VARIABLE && use != uses.end())
            link.use = use->second;
    }
}

} // namespace

void with_arena(const std::function<void(arena *)> &work) {
    jmp_buf exhausted;
    arena memory{};
    memory.exhausted = &exhausted;
    if (setjmp(exhausted))
        fatal_error(input_location, "out of memory while preparing device code");
    work(&memory);
    arena_release(&memory);
}

size_t Unit::place_of(cgraph_node *node) {
    auto [entry, is_new] = places.try_emplace(node->decl, translated.size());
    if (is_new) {
        UnitFunction &function = translated.emplace_back();
        function.declaration = node->decl;
        function.is_visible = is_visible(node);
    }
    return entry->second;
}

Link Unit::link_to(Reference reference, ir_symbol_kind kind) {
    Link link;
    link.reference = std::move(reference);
    link.kind = kind;
    tree target = link.reference.target;
    cgraph_node *named = target && TREE_CODE(target) == FUNCTION_DECL ? cgraph_node::get(target) : nullptr;
    if (named && !named->ifunc_resolver && can_translate(without_aliases(named))) {
        link.definition = place_of(without_aliases(named));
        link.is_settled = is_settled(named->weakref ? without_aliases(named)->decl : target);
    }
    return link;
}

void Unit::store(size_t place, Translation translation) {
    ir_function *source = translation.function;
    if (inspect)
        inspect(*source);
    std::vector<Link> links;
    for (size_t i = 0; i < translation.references.size(); i++)
        links.push_back(link_to(std::move(translation.references[i]), source->symbols.items[i].kind));
    text code{};
    ir_encode(source->arena, &code, source);

    UnitFunction &function = translated[place];
    function.code.assign(code.bytes, code.length);
    function.links = std::move(links);
    function.asks_on_device = translation.asks_on_device;
    keys.merge(translation.called_keys);
}

// The list grows as its functions name others.
void Unit::translate_from(size_t first) {
    for (size_t place = first; place < translated.size(); place++) {
        cgraph_node *node = cgraph_node::get(translated[place].declaration);
        with_arena([&](arena *memory) { store(place, translate_function(memory, node)); });
        find_uses_of_variables(node, translated[place].links);
    }
}

size_t Unit::add(cgraph_node *node) {
    size_t first_new = translated.size();
    size_t place = place_of(node);
    translate_from(first_new);
    return place;
}

void Unit::add_launch_site(gcall *launch) {
    size_t place = translated.size();
    UnitFunction &site = translated.emplace_back();
    site.declaration = entry_of_launch(launch);
    site.is_visible = true;
    site.is_launch_site = true;
    with_arena([&](arena *memory) { store(place, translate_launch_site(memory, launch)); });
    translate_from(place + 1);
}

// GCC drops an inline function or a template once all of its callers use clones.
static bool is_sure_of_host_code(const UnitFunction &function) {
    return DECL_EXTERNAL(function.declaration) || (function.is_visible && !DECL_COMDAT(function.declaration));
}

// A search in depth, with the functions on its path and the next link of each.
void Unit::find_cycles() {
    enum class Visit { none, on_path, done };
    std::vector<Visit> visits(translated.size());
    for (size_t root = 0; root < translated.size(); root++) {
        std::vector<std::pair<size_t, size_t>> path;
        if (visits[root] == Visit::none)
            path.emplace_back(root, 0);
        while (!path.empty()) {
            const size_t place = path.back().first;
            const size_t next = path.back().second++;
            visits[place] = next < translated[place].links.size() ? Visit::on_path : Visit::done;
            if (visits[place] == Visit::done) {
                path.pop_back();
                continue;
            }
            Link &link = translated[place].links[next];
            if (!link.is_settled || is_sure_of_host_code(translated[*link.definition]))
                continue;
            link.closes_cycle = visits[*link.definition] == Visit::on_path;
            if (visits[*link.definition] == Visit::none)
                path.emplace_back(*link.definition, 0);
        }
    }
}
