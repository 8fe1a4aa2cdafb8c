// Names for the objects that a stream's parts reach, and whether two items could meet in one of them.
#pragma once

#include "plugin/gcc/gcc.h"

// A sum of products. A factor is a declaration; DATA_FACTOR for what may differ between items in any way; or
// FIXED_FACTOR for what has no name but does not. The constant has no factors.
using Sum = std::map<std::multiset<tree>, HOST_WIDE_INT>;

#define DATA_FACTOR error_mark_node
#define FIXED_FACTOR void_node
// Stands for the counter of a loop that is out of view.
#define INNER_FACTOR integer_zero_node

Sum sum_of(tree factor, HOST_WIDE_INT times = 1); // the factor may be null
Sum operator+(Sum left, const Sum &right);
Sum operator*(const Sum &left, const Sum &right);

struct Step {
    enum Kind {
        FIELD,   // a null one stands for a container's size and the like
        ELEMENT, // of an array or a container; one follows each POINTEE
        POINTEE, // of a pointer whose value is unknown
    };
    Kind kind;
    tree type; // of what it leads to; may be null
    tree field = NULL_TREE;
    Sum bytes = {}; // from the first element

    bool operator<(const Step &other) const {
        return std::tie(kind, type, field, bytes) <
               std::tie(other.kind, other.type, other.field, other.bytes);
    }
};

// A variable, a function, or a call that gives memory along with the outermost call that it is in.
using Root = std::pair<tree, tree>;

struct Path {
    Root root;
    std::vector<Step> steps = {};
    std::optional<size_t> copy_at = {}; // after so many steps it is in the item's copy of a variable
    bool is_restrict = false;           // nothing reaches it by another pointer

    Path then(const Step &step) const;
    // Where a pointer to this goes if `bytes` are added to it, as a pointer to `type`.
    Path moved(const Sum &bytes, tree type) const;
    bool has_pointee() const;
    bool ends_in_copy() const;
    bool is_indexed_by_data() const;

    bool operator<(const Path &other) const {
        return std::tie(root, steps, copy_at) < std::tie(other.root, other.steps, other.copy_at);
    }
};

using Paths = std::set<Path>;

struct Reach {
    Path path;
    bool writes;
    bool is_deep;  // it may follow the pointers that it finds
    bool is_named; // in the part's own text
    location_t location;
    bool is_despite_const = false; // the write is only one that a function out of view could make
    bool is_locked = false;        // the part holds a lock
};

// How the variables change, which gives the sums their meaning.
struct Counters {
    std::map<tree, bool> of_items; // the source steps them; true if by one
    std::set<tree> inner;          // they change within an item

    // Whether one of its elements is another for each item.
    bool is_items_own(const Path &path) const;
    bool may_differ_between_items(const Path &path) const;
};

enum class Meeting {
    NEVER,
    IF_SAME_PARAMETERS, // only if two parameters lead to one object of a class
    IF_OVERLAPPING,     // only if a pointer of unknown origin leads there
    MAYBE,
};

// Whether what one reaches for an item can be what the other does for another item.
Meeting find_meeting(const Reach &one, const Reach &other, const Counters &counters);
