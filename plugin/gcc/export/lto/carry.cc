// The link renames, merges and moves symbols, so assembly cannot name them. Variables follow them by
// themselves, whether or not the link loads the plugin.
//
//   index entry ──► host function
//        └────────► record ──► code, host addresses, and the records of settled callees
//
// The entries keep all of that alive. If the link does load the plugin, prune.cc lets go of what it can.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/gcc/export/lto/carry.h"
#include "plugin/gcc/export/lto/symbols.h"
#include "plugin/gcc/export/selection.h"
#include "plugin/gcc/translate/names.h"

namespace {

// Before the symbols of a struct offload_record.
constexpr size_t header_words = 4;

bool is_defined(tree declaration) {
    const symtab_node *node = symtab_node::get(declaration);
    return node && node->definition && !DECL_EXTERNAL(declaration);
}

const char *attribute_for_use(const Link &link) {
    if (link.kind == IR_SYMBOL_FUNCTION && link.reference.is_only_called)
        return CALLED_WORDS;
    return link.use == VariableUse::read    ? READ_WORDS
           : link.use == VariableUse::write ? WRITTEN_WORDS
                                            : nullptr;
}

void define_entries(const std::string &name, Linkage linkage, const std::vector<tree> &words) {
    tree entries = define_words(name, words.size(), CARRIED_INDEX_SECTION, linkage);
    set_words(entries, words);
    varpool_node::get(entries)->force_output = true;
}

class Carrier {
public:
    Carrier(const Unit &unit, const Selection &selection)
        : unit(unit), functions(unit.functions()), selection(selection), records(functions.size()) {}
    void carry();

private:
    tree declare_record(size_t place) const;
    tree stand_in_for(const Link &link);
    tree address_of(const Link &link, bool is_strong);
    void fill_record(size_t place);
    void add_index_entry(size_t place) const;

    const Unit &unit;
    const std::vector<UnitFunction> &functions;
    const Selection &selection;
    std::vector<tree> records;
    std::map<std::string, tree> stand_ins;
};

tree Carrier::declare_record(size_t place) const {
    bool is_shared = selection.is_shared(place);
    return define_words("__offload_carried." +
                            (is_shared ? selection.hash_text(place) : std::to_string(place)),
                        header_words + 2 * functions[place].links.size(), CARRIED_RECORD_SECTION,
                        is_shared ? Linkage::shared : Linkage::own);
}

// A thread-local variable's locator, or a weak reference to anything else.
tree Carrier::stand_in_for(const Link &link) {
    tree target = link.reference.target;
    tree &known = stand_ins[link.reference.name];
    if (!known && link.kind == IR_SYMBOL_THREAD_LOCAL)
        known = define_locator(target);
    else if (!known)
        known =
            define_weak_reference(link.reference.name, target && TREE_PUBLIC(target) ? target : NULL_TREE);
    return known;
}

// References to other files are weak, so that they draw nothing out of archives. The linker still wants a
// definition if the host's unoptimised code names it, which a function with the `error` attribute never has.
tree Carrier::address_of(const Link &link, bool is_strong) {
    tree target = link.reference.target;
    if (!link.needs_address() ||
        (target && DECL_P(target) && lookup_attribute("error", DECL_ATTRIBUTES(target))))
        return number_word(0);
    if (target && !DECL_P(target))
        return address_word(TREE_CODE(target) == STRING_CST ? target : tree_output_constant_def(target));
    bool is_direct = target && (is_defined(target) || (is_strong && TREE_PUBLIC(target)));
    return address_word(is_direct && link.kind != IR_SYMBOL_THREAD_LOCAL ? target : stand_in_for(link));
}

void Carrier::fill_record(size_t place) {
    const UnitFunction &function = functions[place];
    tree code = define_bytes("__offload_code." + std::to_string(place), function.code, Linkage::own);
    std::vector<tree> words{number_word(IR_FORMAT_VERSION | uint64_t{function.links.size()} << 32),
                            number_word(selection.hash(place)), number_word(function.code.size()),
                            address_word(code)};
    for (const Link &link : function.links) {
        tree address = address_of(link, selection.is_device_only(place));
        if (attribute_for_use(link) && target_of(address))
            list_position(records[place], attribute_for_use(link), words.size());
        words.push_back(address);
        words.push_back(link.is_settled ? address_word(records[*link.definition]) : number_word(0));
    }
    set_words(records[place], words);
}

// The loader may bind a name to another library's function, so the entry goes by a local alias, unless all
// the definitions are alike. A launch site comes after a second entry of its function, whose fate it shares.
void Carrier::add_index_entry(size_t place) const {
    tree function = functions[place].declaration;
    cgraph_node *node = cgraph_node::get(function);
    bool has_copies = TREE_PUBLIC(function) && (DECL_COMDAT(function) || DECL_ONE_ONLY(function));
    tree address = address_word(has_copies ? function : node->noninterposable_alias()->decl);
    tree record = address_word(records[place]);
    if (functions[place].is_launch_site)
        define_entries("__offload_site." + std::to_string(place), Linkage::own,
                       {address, address_word(records[unit.place_of_known(node)]), record, record});
    else
        define_entries(std::string("__offload_entry.") + link_name(function),
                       has_copies ? Linkage::shared : Linkage::own, {address, record});
}

void Carrier::carry() {
    for (size_t place = 0; place < functions.size(); place++) {
        if (selection.is_needed(place))
            records[place] = declare_record(place);
    }
    for (size_t place = 0; place < functions.size(); place++) {
        if (selection.is_needed(place))
            fill_record(place);
        if (selection.is_indexed(place))
            add_index_entry(place);
    }
}

void carry_notes(const std::set<std::string> &notes) {
    std::vector<tree> words;
    for (const std::string &note : notes) {
        std::string name = "__offload_note." + std::to_string(words.size());
        words.push_back(number_word(0));
        words.push_back(address_word(define_bytes(name, note + '\0', Linkage::own)));
    }
    if (!words.empty())
        define_entries("__offload_notes", Linkage::own, words);
}

void carry_link_warning() {
    std::string text = "without ofl's -fplugin on the link line, -flto keeps every function that has device "
                       "code; add it, or compile with -fplugin-arg-ofl-no-warn-lto";
    varpool_node *warning =
        varpool_node::get(define_bytes("__offload_link_warning", text + '\0', Linkage::shared));
    warning->set_section(LINK_WARNING_SECTION);
    warning->force_output = true;
}

} // namespace

// GCC gives a weak function's references and aliases to the definition that replaces it, so its index entry
// would describe the wrong code.
bool can_carry_records(const Options &options) {
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION (node) {
        tree function = node->decl;
        if (node->alias || !DECL_WEAK(function) || DECL_COMDAT(function) || DECL_ONE_ONLY(function) ||
            DECL_EXTERNAL(function))
            continue;
        if (options.warn_lto)
            inform(DECL_SOURCE_LOCATION(function),
                   "this file is compiled without %<-flto%>, because it defines the weak function %qD [%s]",
                   function, "-fplugin-arg-ofl-warn-lto");
        return false;
    }
    return true;
}

void carry_records(const Options &options, const Unit &unit, const std::set<std::string> &notes) {
    Selection selection(unit, is_defined);
    if (selection.is_empty() && notes.empty())
        return;
    define_registration();
    Carrier(unit, selection).carry();
    carry_notes(notes);
    if (options.warn_lto && !options.export_marked)
        carry_link_warning();
}

void remove_carried_records() {
    std::vector<symtab_node *> carriers;
    symtab_node *node = nullptr;
    FOR_EACH_SYMBOL(node) {
        if (is_carrier(node))
            carriers.push_back(node);
    }
    for (symtab_node *carrier : carriers)
        carrier->remove();
    symtab->remove_unreachable_nodes(nullptr);
}
