// A block or loop as GIMPLE has it: a call of __offload_launch (see libofl/abi/abi.h).
#pragma once

#include "libofl/abi/abi.h"
#include "plugin/gcc/gcc.h"

class Launch {
public:
    // Nothing if `statement` is no launch.
    static std::optional<Launch> at(gimple *statement, cgraph_node &launcher);

    gcall *call() const { return call_; }
    cgraph_node &launcher() const { return *launcher_; }
    location_t location() const { return DECL_SOURCE_LOCATION(entry()); }
    tree entry() const;
    tree chain() const;
    tree parameters() const;
    bool has(offload_flag flag) const;
    const char *noun() const { return has(OFFLOAD_LOOP) ? "loop" : "block"; }

    // The number of iterations, if it is a constant.
    std::optional<uint64_t> count() const;

    // The functions or static variables that clauses of one kind name.
    std::vector<tree> named_by(offload_clause kind) const;
    // The operands that give the address of what each clause of one kind names.
    std::vector<tree> addresses_in(offload_clause kind) const;
    tree address_in_clause(unsigned number) const;
    offload_clause kind_of_clause(unsigned number) const;

private:
    Launch(gcall *call, cgraph_node &launcher) : call_(call), launcher_(&launcher) {}

    gcall *call_;
    cgraph_node *launcher_;
};

// Every launch in the file, in the order of the source.
std::vector<Launch> launches_in_file();

// Follows copies and conversions back to what an operand was made from.
tree origin_of(tree operand);
