// Puts the IR of a file's functions into its object file.
//
// Functions are translated after GCC's early optimisations, and written at the end of the file, when it is
// known which of them the host's code has kept. In between, GCC must keep what device code has the address
// of. Under -flto the end of the file comes before the host's code is made, and lto/ carries them instead.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/gcc/attributes.h"
#include "plugin/gcc/export/addresses.h"
#include "plugin/gcc/export/contraction.h"
#include "plugin/gcc/export/lto/carry.h"
#include "plugin/gcc/export/lto/front_end_data.h"
#include "plugin/gcc/export/reach.h"
#include "plugin/gcc/export/records.h"
#include "plugin/gcc/passes.h"
#include "plugin/gcc/translate/keys.h"
#include "plugin/gcc/translate/names.h"

namespace {

struct Export {
    explicit Export(const Options &options);

    const Options &options;
    Unit unit;
    std::set<std::string> address_notes;
    std::vector<tree> kept; // what would not be written but for device code
};

void inspect(const Options &options, const ir_function &function) {
    if (options.dump_ir) {
        text printed{};
        ir_print(function.arena, &printed, &function);
        fputs(printed.bytes, stderr);
    }
    if (const char *problem = options.verify ? ir_verify(&function) : nullptr)
        internal_error("%s:%u: the device code of %qs is malformed: %s", function.location.file,
                       function.location.line, function.source_name, problem);
}

Export::Export(const Options &options)
    : options(options), unit([&options](const ir_function &function) { inspect(options, function); }) {}

bool is_root(const Options &options, cgraph_node *node) {
    if (is_entry(node->decl) || is_marked_for_export(node->decl))
        return true;
    return !options.export_marked && !DECL_EXTERNAL(node->decl) &&
           (TREE_PUBLIC(node->decl) || node->address_taken);
}

bool exports_anything(const Options &options) {
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION (node) {
        if (!options.export_marked || (node->definition && is_root(options, node)))
            return true;
    }
    return false;
}

// Whether an indirect call of the unit could reach the function, or it is a thunk of one in the unit.
bool is_reached_indirectly(const Unit &unit, const TakenAddresses &taken, cgraph_node *node) {
    cgraph_node *method = cgraph_node::get(method_behind(node->decl));
    if (method && unit.has(without_aliases(method)))
        return true;
    std::vector<cgraph_node *> names = with_aliases(node);
    auto has_address = [](cgraph_node *name) { return name->address_taken || DECL_VIRTUAL_P(name->decl); };
    if (std::none_of(names.begin(), names.end(), has_address))
        return false;
    std::set<std::string> keys = keys_of_function(node);
    if (auto casts = taken.find(node); casts != taken.end())
        keys.insert(casts->second.begin(), casts->second.end());
    return std::any_of(keys.begin(), keys.end(),
                       [&](auto &key) { return unit.called_keys().count(key) != 0; });
}

// A launch in the text of another block is part of that block's kernel.
void add_launch_sites(Unit &unit, cgraph_node *node) {
    if (is_entry(node->decl) || is_block_body(node->decl))
        return;
    for (cgraph_edge *call = node->callees; call; call = call->next_callee) {
        if (call->call_stmt && entry_of_launch(call->call_stmt))
            unit.add_launch_site(call->call_stmt);
    }
}

void translate_functions(const Options &options, const TakenAddresses &taken, Unit &unit) {
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION (node) {
        add_launch_sites(unit, node);
        if (is_root(options, node) && can_translate(without_aliases(node)))
            unit.add(without_aliases(node));
    }
    for (size_t count = 0; options.export_marked && count < unit.functions().size();) {
        count = unit.functions().size();
        FOR_EACH_DEFINED_FUNCTION (node) {
            if (can_translate(node) && !unit.has(node) && is_reached_indirectly(unit, taken, node))
                unit.add(node);
        }
    }
}

// A variable that is kept like this is also never assumed to hold its first value.
void keep_addresses(Export &state) {
    for (const UnitFunction &function : state.unit.functions()) {
        for (const Link &link : function.links) {
            tree target = link.reference.target;
            if (!link.needs_address() || !target || !DECL_P(target) || DECL_EXTERNAL(target))
                continue;
            symtab_node *node = symtab_node::get(target);
            if (!node || !node->definition || node->force_output)
                continue;
            node->force_output = true;
            state.kept.push_back(target);
        }
    }
}

// A record says that its own file takes its address, and has the keys of its own type. These say the rest.
std::set<std::string> notes_on_addresses(const Unit &unit, const TakenAddresses &taken) {
    std::set<std::string> notes;
    for (const auto &[node, keys] : taken) {
        std::string name = link_name(without_aliases(node)->decl);
        if (!decl_binds_to_current_def_p(node->decl))
            notes.insert(name);
        else if (!unit.has(without_aliases(node)))
            continue;
        for (const std::string &key : keys)
            notes.insert(std::string(name).append(" ").append(key));
    }
    return notes;
}

// Host code is compared without its branches for the device, so equal host code proves nothing.
void keep_apart(const Unit &unit) {
    for (const UnitFunction &function : unit.functions()) {
        tree &attributes = DECL_ATTRIBUTES(function.declaration);
        if (function.asks_on_device)
            attributes = tree_cons(get_identifier("no_icf"), NULL_TREE, attributes);
    }
}

void export_functions(Export &state) {
    if (!exports_anything(state.options))
        return;
    // This is GCC's last chance to find that a static variable is never written, and it sees both sides of
    // ofl_on_device() as yet.
    if (optimize)
        ipa_discover_variable_flags();
    contract_products();
    TakenAddresses taken = find_taken_addresses();
    translate_functions(state.options, taken, state.unit);
    state.unit.find_cycles();
    keep_addresses(state);
    keep_apart(state.unit);
    state.address_notes = notes_on_addresses(state.unit, taken);
}

// GCC sees the references of carried records, so what they name lasts only as long as they do.
void hand_over_to_the_link(Export &state) {
    if (!flag_generate_lto)
        return;
    carry_records(state.options, state.unit, state.address_notes);
    for (tree declaration : std::exchange(state.kept, {}))
        symtab_node::get(declaration)->force_output = false;
}

// The machine code of a fat object has records of its own, as if there were no -flto.
void take_back_for_machine_code(Export &state) {
    if (!flag_generate_lto)
        return;
    keep_addresses(state);
    remove_carried_records();
}

// Without optimisation GCC drops the bodies of extern templates, as std::string's members are, before the
// export sees them. It keeps those of a function that is to be optimised.
void keep_inline_bodies_of_other_files() {
    gcc_options optimised = global_options;
    optimised.x_optimize = 1;
    tree settings = build_optimization_node(&optimised, &global_options_set);
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (DECL_EXTERNAL(node->decl) && !DECL_DISREGARD_INLINE_LIMITS(node->decl) &&
            !opt_for_fn(node->decl, optimize))
            DECL_FUNCTION_SPECIFIC_OPTIMIZATION(node->decl) = settings;
    }
}

void prepare_after_parsing(const Options &options) {
    if (!exports_anything(options))
        return;
    if (!optimize && lang_GNU_CXX())
        keep_inline_bodies_of_other_files();
    if (flag_generate_lto && !can_carry_records(options)) {
        flag_lto = nullptr;
        flag_generate_lto = 0;
    }
}

// GCC has no event between parsing and the removal of unused functions, so this wraps the parser.
void run_after_parsing(const Options &options) {
    static const Options *saved_options;
    static void (*parse_file)();
    saved_options = &options;
    parse_file = std::exchange(lang_hooks.parse_file, [] {
        parse_file();
        prepare_after_parsing(*saved_options);
    });
}

void mark_trees(void * /*event*/, void *state) {
    for (const UnitFunction &function : static_cast<Export *>(state)->unit.functions()) {
        gt_ggc_m_9tree_node(function.declaration);
        for (const Link &link : function.links)
            gt_ggc_m_9tree_node(link.reference.target);
    }
}

void finish_unit(void * /*event*/, void *data) {
    const Export &state = *static_cast<Export *>(data);
    if (!flag_generate_lto || flag_fat_lto_objects)
        write_records(state.unit, state.address_notes);
}

} // namespace

void register_export(const Options &options) {
    static Export state(options);
    run_after_parsing(options);
    register_reach_check(options);
    add_early_pass(options, "ofl_export", PASS_POS_INSERT_AFTER, "opt_local_passes",
                   [] { export_functions(state); });
    keep_front_end_data(options, [] { return exports_anything(state.options); });
    add_early_pass(options, "ofl_carry", PASS_POS_INSERT_AFTER, "remove_symbols",
                   [] { hand_over_to_the_link(state); });
    add_program_pass(options, "ofl_take_back", PASS_POS_INSERT_BEFORE, "whole-program",
                     [] { take_back_for_machine_code(state); });
    register_callback(options.plugin_name, PLUGIN_GGC_MARKING, mark_trees, &state);
    register_callback(options.plugin_name, PLUGIN_FINISH_UNIT, finish_unit, &state);
}
