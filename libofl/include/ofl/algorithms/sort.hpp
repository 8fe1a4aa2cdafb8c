// sort and stable_sort. Numbers in their usual order go to libofl's radix sort. Anything else gets a stable
// merge sort: one launch sorts short runs, and each further one merges neighbouring runs. Lanes share a merge
// by bisecting for the place where their part of its output starts, which is known as its *merge path*.
#pragma once
#pragma GCC system_header

#include <algorithm>
#include <functional>
#include <ofl/algorithms/loops.hpp>

namespace ofl::algorithms {

enum : size_t {
    merge_tile_bytes = 20 * 1024, // a work-group has two tiles
    largest_moved_in_merges = 64, // larger elements are sorted by their indexes
    merge_first_run = 4,
    merge_chunk = merge_first_run << 10, // an even number of merges leaves it in the array where it began
    most_merge_tiles_each = OFL_TILE_LANES - 1,
};

// Two sorted runs: [begin, middle) and [middle, end).
template <class Index>
struct Runs {
    // Those that start at `begin`, and have `width` items each or all that are left.
    static Runs from(Index begin, Index width, Index count) {
        Index middle = begin + width < count ? begin + width : count;
        return {begin < count ? begin : count, middle, middle + width < count ? middle + width : count};
    }
    Index begin;
    Index middle;
    Index end;
};

// How many items of the first run are merged to places before `place`. The first run wins ties.
template <class Items, class Index, class Less>
OFL_ALWAYS_INLINE Index merge_path(Items items, Runs<Index> runs, Index place, Less &less) {
    Index merged = place - runs.begin;
    Index low = merged > runs.end - runs.middle ? merged - (runs.end - runs.middle) : 0;
    Index high = place < runs.middle ? merged : runs.middle - runs.begin;
    while (low < high) {
        Index taken = (low + high) >> 1;
        bool is_past = less(items[runs.middle + merged - 1 - taken], items[runs.begin + taken]);
        high = is_past ? taken : high;
        low = is_past ? low : taken + 1;
    }
    return low;
}

// Gives `put` up to `most` merged items, from `place` on. No branch depends on a comparison.
template <class Item, class Index, class Less, class Put>
OFL_ALWAYS_INLINE void merge_part(const Item *items, Runs<Index> runs, Index place, Index most, Less &less,
                                  Put put) {
    Index left = runs.begin + merge_path(items, runs, place, less);
    Index right = runs.middle + place - left;
    for (Index k = 0; k < most && place + k < runs.end; k++) {
        bool takes_right = left == runs.middle;
        if (!takes_right && right != runs.end)
            takes_right = less(items[right], items[left]);
        put(place + k, items[takes_right ? right : left]);
        right += takes_right;
        left += !takes_right;
    }
}

// For a CPU: merges [left, left_end) and [right, right_end) to the places from `front` on. It works from both
// ends at once, so that two comparisons are in flight, and takes as many steps as the shorter run allows with
// no test of bounds.
template <class Item, class Less, class Put>
OFL_ALWAYS_INLINE void merge_from_both_ends(const Item *items, size_t left, size_t left_end, size_t right,
                                            size_t right_end, size_t front, Less &less, Put put) {
    size_t back = front + (left_end - left) + (right_end - right);
    while (left < left_end && right < right_end) {
        for (size_t steps = ofl_smaller(left_end - left, right_end - right); steps != 0; steps--) {
            bool front_is_right = less(items[right], items[left]);
            bool back_is_left = less(items[right_end - 1], items[left_end - 1]);
            // A compiler would turn a choice with ?: into a branch, which is mispredicted half the time.
            const size_t ends[] = {left, right, right_end - 1, left_end - 1};
            put(front++, items[ends[front_is_right]]);
            put(--back, items[ends[2 + back_is_left]]);
            right += front_is_right;
            left += !front_is_right;
            left_end -= back_is_left;
            right_end -= !back_is_left;
        }
    }
    for (size_t rest = left < left_end ? left : right; front < back;)
        put(front++, items[rest++]);
}

template <class Item, class Less>
OFL_ALWAYS_INLINE void insertion_sort(Item *items, int count, Less &less) {
    for (int next = 1; next < count; next++) {
        Item item = items[next];
        int place = next;
        for (; place > 0 && less(item, items[place - 1]); place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

template <class Item>
struct BoundedItems {
    const Item &operator[](uint32_t index) const { return items[ofl_bounded_index(index, last)]; }
    const Item *items;
    uint32_t last;
};

// `read` gives the first launch its items, and `write` takes them from the last. `less` takes two by value.
template <class Item, class Read, class Less, class Write>
struct MergeSort {
    static constexpr uint32_t run = OFL_ITEMS_A_LANE(sizeof(Item), merge_tile_bytes);
    static constexpr uint32_t tile_items = run * OFL_TILE_LANES;

    void sort_tiles() const noexcept {
        __offload_for (size_t number = 0; number < ofl_divide_up(count, tile_items); number++) {
            MergeSort own = *this;
            Item tiles[2 * tile_items];
            const size_t start = number * tile_items;
            const auto filled = static_cast<uint32_t>(ofl_smaller(own.count - start, tile_items));
            __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                for (uint32_t k = 0; k < run; k++) {
                    size_t index = start + lane + size_t{k} * OFL_TILE_LANES;
                    if (index < own.count)
                        tiles[lane + k * OFL_TILE_LANES] = own.read(index);
                }
            }
            __offload_for (uint32_t lane = 0; lane < (filled + run - 1) / run; lane++)
                insertion_sort(tiles + lane * run, static_cast<int>(ofl_smaller(filled - lane * run, run)),
                               own.less);
            // Eight merges bring the items back to the first tile.
            for (uint32_t step = 0; 1U << step < OFL_TILE_LANES; step++) {
                __offload_for (uint32_t lane = 0; lane < (filled + run - 1) / run; lane++) {
                    auto runs = Runs<uint32_t>::from((lane & -(2U << step)) * run, run << step, filled);
                    Item *merged = tiles + (~step & 1) * tile_items;
                    merge_part(tiles + (step & 1) * tile_items, runs, lane * run, run, own.less,
                               [merged](uint32_t place, Item item) { merged[place] = item; });
                }
            }
            __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                for (uint32_t k = 0; k < run; k++) {
                    size_t index = start + lane + size_t{k} * OFL_TILE_LANES;
                    if (index < own.count)
                        own.to[index] = tiles[lane + k * OFL_TILE_LANES];
                }
            }
        }
    }

    // Merges runs of 2^level tiles. A group first finds the paths of all its tiles at once, since each search
    // is a long chain of loads.
    void merge_tiles(size_t groups) const noexcept {
        const size_t tiles = ofl_divide_up(count, tile_items);
        // With two tiles in its scratch-pad, only five groups fit where eight would. More would search again.
        const size_t tiles_each = ofl_smaller(ofl_divide_up(8 * tiles, 5 * groups), most_merge_tiles_each);
        __offload_for (size_t group = 0; group < ofl_divide_up(tiles, tiles_each); group++) {
            MergeSort own = *this;
            Item unmerged[tile_items];
            Item merged[tile_items];
            uint32_t paths[most_merge_tiles_each + 1];
            const auto total = static_cast<uint32_t>(own.count);
            const BoundedItems<Item> source{own.from, total - 1};
            const size_t first_tile = group * tiles_each;
            __offload_for (uint32_t step = 0; step < static_cast<uint32_t>(tiles_each + 1); step++) {
                auto number = static_cast<uint32_t>(first_tile + step);
                auto runs = own.runs_around(number);
                paths[step] = merge_path(source, runs, std::min(number * tile_items, total), own.less);
            }
            for (size_t step = 0; step < tiles_each; step++) {
                const size_t start = (first_tile + step) * tile_items;
                const auto runs = own.runs_around(static_cast<uint32_t>(first_tile + step));
                const auto place = static_cast<uint32_t>(ofl_smaller(start, total));
                const uint32_t filled = std::min(total - place, +tile_items);
                const uint32_t path = paths[step];
                const uint32_t next_path =
                    place + filled == runs.end ? runs.middle - runs.begin : paths[step + 1];
                // Only a comparison that is no order could make the paths cross.
                const uint32_t from_left = std::min(next_path - path, filled);
                __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                    Item items[run];
                    for (uint32_t k = 0; k < run; k++) {
                        uint32_t offset = lane + k * OFL_TILE_LANES;
                        items[k] = source[offset + (offset < from_left ? runs.begin + path
                                                                       : runs.middle + place - runs.begin -
                                                                             path - from_left)];
                    }
                    for (uint32_t k = 0; k < run; k++)
                        unmerged[lane + k * OFL_TILE_LANES] = items[k];
                }
                __offload_for (uint32_t lane = 0; lane < (filled + run - 1) / run; lane++) {
                    Item *result = merged;
                    merge_part(+unmerged, Runs<uint32_t>{0, from_left, filled}, lane * run, run, own.less,
                               [result](uint32_t offset, Item item) { result[offset] = item; });
                }
                __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                    for (uint32_t k = 0; k < run; k++) {
                        size_t index = start + lane + size_t{k} * OFL_TILE_LANES;
                        if (index < own.count)
                            own.put(index, merged[lane + k * OFL_TILE_LANES]);
                    }
                }
            }
        }
    }

    void sort_chunks() const noexcept {
        __offload_for (size_t start = 0; start < count; start += merge_chunk) {
            MergeSort own = *this;
            const size_t filled = ofl_smaller(own.count - start, merge_chunk);
            Item *items = own.to + start;
            Item *merged = own.from + start;
            for (size_t k = 0; k < filled; k++)
                items[k] = own.read(start + k);
            for (size_t k = 0; k < filled; k += merge_first_run)
                insertion_sort(items + k, static_cast<int>(ofl_smaller(filled - k, merge_first_run)),
                               own.less);
            for (size_t width = merge_first_run; width < merge_chunk; width *= 2) {
                for (size_t k = 0; k < filled; k += 2 * width) {
                    auto runs = Runs<size_t>::from(k, width, filled);
                    merge_from_both_ends(items, k, runs.middle, runs.middle, runs.end, k, own.less,
                                         [merged](size_t place, Item item) { merged[place] = item; });
                }
                std::swap(items, merged);
            }
        }
    }

    void merge_chunks() const noexcept {
        __offload_for (size_t start = 0; start < count; start += merge_chunk) {
            MergeSort own = *this;
            const size_t width = merge_chunk << own.level;
            const auto runs = Runs<size_t>::from(start & -(2 * width), width, own.count);
            const size_t end = ofl_smaller(start + merge_chunk, own.count);
            const size_t left = runs.begin + merge_path(own.from, runs, start, own.less);
            const size_t right = runs.middle + start - left;
            // Only a comparison that is no order could make the paths cross.
            const size_t left_end = std::clamp(runs.begin + merge_path(own.from, runs, end, own.less), left,
                                               left + (end - start));
            merge_from_both_ends(own.from, left, left_end, right, runs.middle + end - left_end, start,
                                 own.less, [&own](size_t place, Item item) { own.put(place, item); });
        }
    }

    Runs<uint32_t> runs_around(uint32_t tile) const {
        return Runs<uint32_t>::from((tile & -(2U << level)) * tile_items, tile_items << level,
                                    static_cast<uint32_t>(count));
    }

    void put(size_t index, Item item) {
        if (is_last)
            write(index, item);
        else
            to[index] = item;
    }

    void operator()(size_t groups) {
        Workspace<Item> both(2 * count, groups ? OFL_FOR_TILES : OFL_FOR_CHUNKS);
        to = both.data();
        from = to + count;
        groups ? sort_tiles() : sort_chunks();
        for (; !is_last; level++) {
            std::swap(from, to);
            is_last = (groups ? size_t{tile_items} : size_t{merge_chunk}) << (level + 1) >= count;
            groups ? merge_tiles(groups) : merge_chunks();
        }
    }

    size_t count;
    Read read;
    Less less;
    Write write;
    // The state of a launch. Each iteration copies it, so it becomes arguments of the kernel.
    Item *from = nullptr;
    Item *to = nullptr;
    uint32_t level = 0;
    bool is_last = false;
};

template <class Item, class Read, class Less, class Write>
void merge_sort(size_t count, size_t groups, Read read, Less less, Write write) {
    MergeSort<Item, Read, Less, Write>{count, read, less, write}(groups);
}

template <class Iterator, class Less>
void sort_elements(Iterator first, size_t count, size_t groups, Less &less) {
    using Item = Cell<Value<Iterator>>;
    merge_sort<Item>(
        count, groups, [first](size_t index) { return Item::of(*advanced(first, index)); },
        [held = hold(less)](Item a, Item b) mutable { return static_cast<bool>((*held)(*a, *b)); },
        [first](size_t index, Item item) { *advanced(first, index) = std::move(*item); });
}

// Each element is moved twice, once the order is known.
template <class Iterator, class Less>
void sort_by_indexes(Iterator first, size_t count, size_t groups, Less &less) {
    using T = Value<Iterator>;
    struct Room {
        alignas(T) unsigned char bytes[sizeof(T)];
    };
    Workspace<size_t> indexes(count, groups ? OFL_FOR_TILES : OFL_FOR_CHUNKS);
    // An element may hold its own address, and be moved by a host call.
    Workspace<Room> rooms(count, OFL_FOR_CHUNKS);
    size_t *order = indexes.data();
    T *moved = reinterpret_cast<T *>(rooms.data());
    merge_sort<size_t>(
        count, groups, [](size_t index) { return index; },
        [first, held = hold(less)](size_t a, size_t b) mutable {
            return static_cast<bool>((*held)(*advanced(first, a), *advanced(first, b)));
        },
        [order](size_t place, size_t index) { order[place] = index; });
    for_each_index(count, [first, order, moved](size_t place) {
        ::new (static_cast<void *>(moved + place)) T(std::move(*advanced(first, order[place])));
    });
    for_each_index(count, [first, moved](size_t place) {
        *advanced(first, place) = std::move(moved[place]);
        moved[place].~T();
    });
}

template <class Less, template <class> class Order, class T>
constexpr bool is_order = std::is_same_v<Less, Order<void>> || std::is_same_v<Less, Order<T>>;

// The radix sort puts -0.0 before 0.0, where a stable sort must leave them as they are.
template <bool IsStable, class Iterator, class Less, class T = Value<Iterator>>
constexpr bool
    suits_radix_sort = std::is_same_v<decltype(std::__niter_base(std::declval<Iterator>())), T *> &&
                       (std::is_integral_v<T> || (std::is_floating_point_v<T> && !IsStable)) &&
                       !std::is_same_v<T, bool> && sizeof(T) <= 8 &&
                       (is_order<Less, std::less, T> || is_order<Less, std::greater, T>);

template <bool IsStable, class Iterator, class Less>
void sort_all(Iterator first, size_t count, Less &&less) {
    using T = Value<Iterator>;
    if (count < 2)
        return;
    if constexpr (suits_radix_sort<IsStable, Iterator, std::decay_t<Less>>) {
        T *keys = std::__niter_base(first);
        uint32_t direction = is_order<std::decay_t<Less>, std::greater, T> ? OFL_KEY_FALLING : 0;
        if (OFL_SORT_FOR(*keys, 0)(keys, nullptr, count, OFL_SORT_FORMAT(*keys, 0) | direction) != OFL_OK)
            std::__throw_bad_alloc();
    } else {
        size_t groups = count <= OFL_MOST_TILED_ITEMS ? __offload_algorithm_groups(count) : 0;
        if constexpr (is_plain_bytes<T, largest_moved_in_merges>)
            sort_elements(first, count, groups, less);
        else
            sort_by_indexes(first, count, groups, less);
    }
}

} // namespace ofl::algorithms
