// Checks each block as soon as the file's functions are in SSA form, before anything is inlined or optimised
// away, so that the errors are the same at every -O. The compiler that libofl uses finds what is reached.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/compile.h"
#include "plugin/gcc/attributes.h"
#include "plugin/gcc/export/reach.h"
#include "plugin/gcc/export/unit.h"
#include "plugin/gcc/passes.h"
#include "plugin/gcc/translate/host_code.h"
#include "plugin/gcc/translate/names.h"
#include "plugin/gcc/translate/thread_facts.h"

namespace {

// A statement's location as GCC knows it, and the function that it is in.
struct Origin {
    location_t location = UNKNOWN_LOCATION;
    tree function = NULL_TREE;
};

bool is_at(location_t location, const ir_location &wanted) {
    expanded_location position = expand_location(location);
    return position.file && wanted.file && position.line == static_cast<int>(wanted.line) &&
           position.column == static_cast<int>(wanted.column) &&
           strcmp(remap_macro_filename(position.file), wanted.file) == 0;
}

location_t find_in_function(tree function, const ir_location &wanted) {
    basic_block block = nullptr;
    if (gimple_has_body_p(function)) {
        FOR_EACH_BB_FN (block, DECL_STRUCT_FUNCTION(function)) {
            for (gimple_stmt_iterator each = gsi_start_bb(block); !gsi_end_p(each); gsi_next(&each)) {
                if (is_at(gimple_location(gsi_stmt(each)), wanted))
                    return gimple_location(gsi_stmt(each));
            }
        }
    }
    return is_at(DECL_SOURCE_LOCATION(function), wanted) ? DECL_SOURCE_LOCATION(function) : UNKNOWN_LOCATION;
}

// This stands only in functions that are always inlined, which puts the caller's arguments in its place.
bool goes_with_inlining(const char *refusal) {
    return strstr(refusal, "__builtin_va_arg_pack") != nullptr;
}

class ReachCheck {
public:
    void run();

private:
    void note_refusals(const ir_function &function);
    Origin origin_of(const ir_location &wanted, tree entry) const;
    void explain(const compile_problem &problem, const Origin &origin, tree entry) const;
    void report(const compile_problem &problem, tree entry);
    compile_request request_for(arena *memory, size_t entry) const;
    void check(size_t entry);
    bool will_have_refusal(const UnitFunction &function, int depth) const;
    void keep_refusals_apart() const;

    Unit unit{[this](const ir_function &function) { note_refusals(function); }};
    std::set<std::string> refusing; // the functions that have such a statement
    std::set<location_t> reported;
};

void ReachCheck::note_refusals(const ir_function &function) {
    IR_FOR_BLOCKS (block, &function)
        if (block->last->opcode == IR_UNSUPPORTED && !goes_with_inlining(block->last->name))
            refusing.insert(function.name);
}

Origin ReachCheck::origin_of(const ir_location &wanted, tree entry) const {
    for (const UnitFunction &function : unit.functions()) {
        if (location_t location = find_in_function(function.declaration, wanted))
            return {location, function.declaration};
    }
    return {DECL_SOURCE_LOCATION(entry), entry};
}

// The cure goes on the last function of the chain that the user can edit.
void ReachCheck::explain(const compile_problem &problem, const Origin &origin, tree entry) const {
    Origin inside = origin;
    Origin editable;
    const char *editable_name = nullptr;
    for (uint32_t i = problem.chain.count; i-- > 0;) {
        const compile_call &call = problem.chain.items[i];
        if (is_block_body(inside.function))
            break;
        if (!editable_name && !in_system_header_at(inside.location)) {
            editable = inside;
            editable_name = call.callee;
        }
        inside = origin_of(call.location, entry);
        inform(inside.location, "%qs is called here", call.callee);
    }
    inform(DECL_SOURCE_LOCATION(entry), "in the device code that starts here");
    if (editable_name)
        inform(DECL_SOURCE_LOCATION(editable.function),
               "declare %qs with %<__outer_call%> to run it on the host", editable_name);
    else
        inform(inside.location,
               "move this into a function declared with %<__outer_call%> to run it on the host");
}

void ReachCheck::report(const compile_problem &problem, tree entry) {
    if (goes_with_inlining(problem.message))
        return;
    Origin origin = origin_of(problem.location, entry);
    if (!reported.insert(origin.location).second)
        return;
    auto_diagnostic_group group;
    tree outer_function = std::exchange(current_function_decl, origin.function);
    error_at(origin.location, "%s cannot run on the device", problem.message);
    explain(problem, origin, entry);
    current_function_decl = outer_function;
}

// The entry must come first, so it trades places with function 0. Addresses do not matter to the check.
compile_request ReachCheck::request_for(arena *memory, size_t entry) const {
    auto position_of = [entry](size_t place) { return place == entry ? 0 : place == 0 ? entry : place; };
    const std::vector<UnitFunction> &functions = unit.functions();
    auto *sources = ARENA_NEW(memory, compile_function, functions.size());
    compile_request request{};
    for (size_t place = 0; place < functions.size(); place++) {
        const std::vector<Link> &links = functions[place].links;
        auto *symbols = ARENA_NEW(memory, compile_symbol, links.size());
        for (size_t i = 0; i < links.size(); i++) {
            symbols[i].relocation = request.relocation_count++;
            symbols[i].function = links[i].definition ? position_of(*links[i].definition) : COMPILE_NONE;
        }
        compile_function &source = sources[position_of(place)];
        source.code = reinterpret_cast<const uint8_t *>(functions[place].code.data());
        source.code_size = functions[place].code.size();
        source.symbols = symbols;
        source.symbol_count = links.size();
        source.domain_relocation = COMPILE_NONE;
    }
    request.functions = sources;
    request.function_count = functions.size();
    request.options.check_only = 1;
    return request;
}

void ReachCheck::check(size_t entry) {
    with_arena([&](arena *memory) {
        compile_request request = request_for(memory, entry);
        compile_result result{};
        if (!compile_kernel(memory, &request, &result))
            longjmp(*memory->exhausted, 1);
        for (uint32_t i = 0; i < result.problems.count; i++)
            report(result.problems.items[i], unit.functions()[entry].declaration);
    });
}

// Intrinsics are always inlined, and may call others.
bool ReachCheck::will_have_refusal(const UnitFunction &function, int depth) const {
    const int deepest = 4;
    return refusing.count(link_name(function.declaration)) ||
           (depth < deepest &&
            std::any_of(function.links.begin(), function.links.end(), [&](const Link &link) {
                const UnitFunction *callee = link.definition ? &unit.functions()[*link.definition] : nullptr;
                return callee && DECL_DISREGARD_INLINE_LIMITS(callee->declaration) &&
                       will_have_refusal(*callee, depth + 1);
            }));
}

// The host runs the whole function that has such a statement, so the smaller that is the better.
void ReachCheck::keep_refusals_apart() const {
    for (const UnitFunction &function : unit.functions()) {
        cgraph_node *node = cgraph_node::get(function.declaration);
        if (!node->thunk && !is_block_body(node->decl) && will_have_refusal(function, 0) &&
            can_stand_alone(node))
            hold_back_from_early_inlining(node->decl);
    }
}

void ReachCheck::run() {
    std::vector<cgraph_node *> nodes;
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (is_entry(node->decl) && can_translate(node))
            nodes.push_back(node);
    }
    std::stable_sort(nodes.begin(), nodes.end(), [](cgraph_node *first, cgraph_node *second) {
        return linemap_compare_locations(line_table, DECL_SOURCE_LOCATION(first->decl),
                                         DECL_SOURCE_LOCATION(second->decl)) > 0;
    });
    for (cgraph_node *entry : nodes) {
        size_t place = unit.add(entry);
        // A block in a library's header runs callbacks that were not written for offloading.
        if (!refusing.empty() && !in_system_header_at(DECL_SOURCE_LOCATION(entry->decl)))
            check(place);
    }
    if (!refusing.empty())
        keep_refusals_apart();
}

} // namespace

void register_reach_check(const Options &options) {
    add_early_pass(options, "ofl_reach", PASS_POS_INSERT_AFTER, "build_ssa_passes",
                   [] { ReachCheck().run(); });
}
