// The translated functions of the file being compiled.
#pragma once

#include "plugin/gcc/translate/translate.h"

// The most that a function does with a variable. `any` includes taking its address.
enum class VariableUse { read, write, any };

struct Link {
    Reference reference;
    ir_symbol_kind kind = IR_SYMBOL_VARIABLE;
    std::optional<size_t> definition; // the function's place in the unit, if this file defines it
    bool is_settled = false;          // and no other file can replace that definition with a different one
    bool closes_cycle = false;        // of calls, so that the host may have to go on with a deep recursion
    VariableUse use = VariableUse::any;

    // Otherwise device code uses only the callee's own device code.
    bool needs_address() const {
        // These only tell the device's compiler something, and nothing defines them.
        if (reference.name.rfind("__offload_route_", 0) == 0 || reference.name == "__offload_reducer")
            return false;
        return !is_settled || !reference.is_only_called || kind == IR_SYMBOL_OUTER_CALL || closes_cycle;
    }
};

struct UnitFunction {
    tree declaration = NULL_TREE;
    std::string code; // from ir_encode
    std::vector<Link> links;
    bool asks_on_device = false;
    bool is_visible = false;     // other code can come by its address
    bool is_launch_site = false; // then `declaration` is the entry that it launches
};

class Unit {
public:
    // `inspect` sees each function's IR before it is encoded.
    explicit Unit(std::function<void(const ir_function &)> inspect = {}) : inspect(std::move(inspect)) {}

    // Adds the function, which must be one that can_translate, and all that it names in this file. Returns
    // its place.
    size_t add(cgraph_node *node);
    void add_launch_site(gcall *launch);
    // Once all have been added: marks a call in each cycle of functions whose host code might not be kept.
    void find_cycles();
    bool has(cgraph_node *node) const { return places.count(node->decl) != 0; }
    size_t place_of_known(cgraph_node *node) const { return places.at(node->decl); }

    const std::vector<UnitFunction> &functions() const { return translated; }
    // The keys of all their indirect calls.
    const std::set<std::string> &called_keys() const { return keys; }

private:
    size_t place_of(cgraph_node *node);
    Link link_to(Reference reference, ir_symbol_kind kind);
    void store(size_t place, Translation translation);
    void translate_from(size_t first);

    std::function<void(const ir_function &)> inspect;
    std::vector<UnitFunction> translated;
    std::unordered_map<tree, size_t> places;
    std::set<std::string> keys;
};

// Runs `work` with an arena that lasts as long as it does. Running out of memory ends the compilation.
void with_arena(const std::function<void(arena *)> &work);
