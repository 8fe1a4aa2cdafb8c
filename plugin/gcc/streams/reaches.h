// Finds the objects that each part of a stream reads and writes, by whatever route: a name, `this`, a
// pointer, a view, or a function that it calls.
#pragma once

#include "plugin/gcc/streams/paths.h"

struct StreamTrees {
    tree loop;    // with the source in it
    tree sending; // the block in it that makes an item and declares the stages
    std::vector<tree> stages;
    std::map<tree, size_t> copies; // by a slot's pointer: the first part that has the item's own copy
};

struct Reaches {
    std::vector<std::vector<Reach>> of_part;      // without what belongs to one item
    std::vector<std::vector<Reach>> synchronised; // by part too: atomics, and objects that have a lock
    // By part: the functions that are out of view, and as identifiers the keys of indirect calls.
    std::vector<std::vector<tree>> unseen_calls;
    // By object: the functions out of view that were given its address before the loop.
    std::map<Root, std::set<tree>> keepers;
    location_t foreign_errno = UNKNOWN_LOCATION; // where a stage reads errno before it could have set it
    Counters counters;
    std::map<Root, tree> names; // for memory that has none: a variable that points to it
};

// Call it while the statements before the loop are still open.
Reaches find_reaches(const StreamTrees &stream);
