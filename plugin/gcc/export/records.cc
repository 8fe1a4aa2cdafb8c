// Records are written as assembly, after the host's code, so that GCC's optimisers never see them.
//
//   index entry ──► record ──► code, host addresses, and the records of settled callees
//        ╎
//   host function
//
// An index entry is tied to its function's section, and nothing else keeps a record alive, so --gc-sections
// drops device code together with host code. References to other files are weak, so code that the host build
// has optimised away cannot break the link.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/gcc/export/assembly.h"
#include "plugin/gcc/export/records.h"
#include "plugin/gcc/export/selection.h"
#include "plugin/gcc/translate/names.h"

#include <cinttypes>

namespace {

class RecordWriter {
public:
    RecordWriter(const Unit &unit, const Selection &selection)
        : functions(unit.functions()), selection(selection) {}
    void write();

private:
    std::string record_label(size_t place) const;
    std::string weak_reference(const std::string &name);
    std::string address_of(const Link &link, bool is_strong);
    void write_record(size_t place);
    void write_index_entry(size_t place);

    const std::vector<UnitFunction> &functions;
    const Selection &selection;
    std::map<std::string, std::string> weak_labels;
    std::map<std::string, std::string> thread_local_labels;
};

bool is_written(tree declaration) {
    return TREE_ASM_WRITTEN(declaration) && !DECL_EXTERNAL(declaration) && symtab_node::get(declaration);
}

std::string RecordWriter::record_label(size_t place) const {
    return selection.is_shared(place) ? "__offload_record." + selection.hash_text(place)
                                      : ".Loffload_record" + std::to_string(place);
}

// The assembler makes the symbol weak unless the file also refers to it directly.
std::string RecordWriter::weak_reference(const std::string &name) {
    auto [entry, is_new] =
        weak_labels.try_emplace(name, ".Loffload_weak" + std::to_string(weak_labels.size()));
    if (is_new)
        fprintf(asm_out_file, "\t.weakref %s,%s\n", entry->second.c_str(), name.c_str());
    return entry->second;
}

std::string RecordWriter::address_of(const Link &link, bool is_strong) {
    tree target = link.reference.target;
    if (!link.needs_address())
        return "0";
    if (target && !DECL_P(target))
        return write_literal(target);
    // GCC may write such a constant under another label than its declaration's.
    if (target && VAR_P(target) && DECL_IN_CONSTANT_POOL(target))
        return write_literal(DECL_INITIAL(target));
    bool is_direct =
        target && (is_written(target) || (is_strong && DECL_EXTERNAL(target) && !DECL_WEAK(target)));
    std::string symbol = is_direct ? link.reference.name : weak_reference(link.reference.name);
    if (link.kind != IR_SYMBOL_THREAD_LOCAL)
        return symbol;
    auto [entry, is_new] = thread_local_labels.try_emplace(
        symbol, ".Loffload_locate" + std::to_string(thread_local_labels.size()));
    if (is_new)
        write_thread_local_locator(entry->second, symbol);
    return entry->second;
}

void RecordWriter::write_record(size_t place) {
    const UnitFunction &function = functions[place];
    std::string symbols;
    for (const Link &link : function.links) {
        symbols += "\t.quad " + address_of(link, selection.is_device_only(place)) + ",";
        symbols += (link.is_settled ? record_label(*link.definition) : "0") + "\n";
    }
    std::string label = record_label(place);
    std::string group = selection.is_shared(place) ? label : "";
    {
        Section code(".rodata.offload", "a", group);
        fprintf(asm_out_file, ".Loffload_code%zu:\n", place);
        write_bytes(function.code);
    }
    Section record(".data.rel.ro.offload", "aw", group);
    if (selection.is_shared(place))
        fprintf(asm_out_file, "\t.weak %s\n\t.hidden %s\n", label.c_str(), label.c_str());
    fprintf(asm_out_file, "\t.balign 8\n%s:\n\t.long %d,%zu\n\t.quad %#" PRIx64 ",%zu,.Loffload_code%zu\n%s",
            label.c_str(), IR_FORMAT_VERSION, function.links.size(), selection.hash(place),
            function.code.size(), place, symbols.c_str());
}

// The linker may bind a name to another file's function, which this record would not describe. So the entry
// goes by a local label, unless all the definitions are alike. A launch site has no host code to go by.
void RecordWriter::write_index_entry(size_t place) {
    tree function = functions[place].declaration;
    std::string name = link_name(function);
    std::string address = name;
    if (functions[place].is_launch_site) {
        address = record_label(place);
    } else if (!selection.is_shared(place)) {
        address = ".Loffload_host" + std::to_string(place);
        fprintf(asm_out_file, "\t.set %s,%s\n", address.c_str(), name.c_str());
    }
    tree group = symtab_node::get(function)->ultimate_alias_target()->get_comdat_group_id();
    Section entry(INDEX_SECTION, "aw", group ? IDENTIFIER_POINTER(group) : "", name);
    fprintf(asm_out_file, "\t.balign 16\n\t.quad %s,%s\n", address.c_str(), record_label(place).c_str());
}

void RecordWriter::write() {
    for (size_t place = 0; place < functions.size(); place++) {
        if (selection.is_needed(place))
            write_record(place);
        if (selection.is_indexed(place))
            write_index_entry(place);
    }
}

void write_notes(const std::set<std::string> &notes) {
    if (notes.empty())
        return;
    std::string text;
    std::string entries;
    for (const std::string &note : notes) {
        entries += "\t.quad 0,.Loffload_notes+" + std::to_string(text.size()) + "\n";
        text += note + '\0';
    }
    {
        Section strings(".rodata.offload", "a");
        fputs(".Loffload_notes:\n", asm_out_file);
        write_bytes(text);
    }
    Section retained(INDEX_SECTION, "awR", "", ".Loffload_notes");
    fprintf(asm_out_file, "\t.balign 16\n%s", entries.c_str());
}

} // namespace

void write_records(const Unit &unit, const std::set<std::string> &notes) {
    Selection selection(unit, is_written);
    if (selection.is_empty() && notes.empty())
        return;
    write_registration();
    RecordWriter(unit, selection).write();
    write_notes(notes);
}
