// copy_if. The first pass asks the predicate once about each element, keeps the answers as bits, and counts
// them for each part. The second copies the chosen elements to where the earlier parts' end, and never looks
// at the others.
#pragma once
#pragma GCC system_header

#include <ofl/algorithms/loops.hpp>
#include <ofl/algorithms/scan_plan.h>

namespace ofl::algorithms {

// For up to OFL_MOST_TILED_ITEMS elements, and at least one. `test` takes an index.
template <class Iterator, class Output, class Test>
struct Compaction {
    static constexpr uint32_t run = OFL_ITEMS_A_LANE(sizeof(uint32_t), OFL_SCAN_TILE_BYTES);
    static constexpr uint32_t word_bits = 64;
    // A lane loads a batch of small elements before it stores any, so that the loads overlap.
    static constexpr uint32_t batch = 8;
    using Element = Value<Iterator>;
    static constexpr bool loads_ahead =
        is_plain_bytes<Element, 8> && takes_only_value<Value<Output>, Element>;

    // A lane's word has the answers for its run of neighbouring elements.
    uint32_t test_tiles(uint16_t *shared_words) const noexcept {
        uint32_t total = 0;
        __offload_for (size_t group = 0; group < plan.parts; group++)
            __reduce(+ : total) {
                Compaction own = *this;
                uint16_t *words = shared_words;
                uint32_t answers[run * OFL_TILE_LANES];
                uint32_t lane_counts[OFL_TILE_LANES];
                for (size_t step = 0; step < own.plan.tiles_each; step++) {
                    const size_t tile = group * own.plan.tiles_each + step;
                    const size_t start = tile * own.plan.span;
                    const size_t limit = ofl_smaller(start + own.plan.span, own.plan.count);
                    __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                        // As in the scan, one test of the lane's last element mostly does for all.
                        const size_t last = start + size_t{run - 1} * OFL_TILE_LANES + lane;
                        if (last < limit) {
                            uint32_t loaded[run];
                            for (uint32_t k = 0; k < run; k++)
                                loaded[k] = own.test(last - size_t{run - 1 - k} * OFL_TILE_LANES);
                            for (uint32_t k = 0; k < run; k++)
                                answers[lane + k * OFL_TILE_LANES] = loaded[k];
                            continue;
                        }
                        for (uint32_t place = lane; place < run * OFL_TILE_LANES; place += OFL_TILE_LANES) {
                            size_t index = start + place;
                            answers[place] = index < limit && own.test(index);
                        }
                    }
                    __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                        uint32_t word = 0;
                        for (uint32_t k = 0; k < run; k++)
                            word |= answers[lane * run + k] << k;
                        words[tile * OFL_TILE_LANES + lane] = static_cast<uint16_t>(word);
                        lane_counts[lane] = (step ? lane_counts[lane] : 0) + __builtin_popcount(word);
                    }
                }
                uint32_t chosen = 0;
                __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++)
                    __reduce(+ : chosen) chosen += lane_counts[lane];
                own.counts[group] = chosen;
                total += chosen;
            }
        return total;
    }

    // The lanes list a tile's chosen elements, and then share the list, so that neighbours write neighbouring
    // places.
    void copy_tiles(const uint16_t *shared_words) const noexcept {
        __offload_for (size_t group = 0; group < plan.parts; group++) {
            Compaction own = *this;
            const uint16_t *words = shared_words;
            uint32_t lane_words[OFL_TILE_LANES];
            uint32_t before_lane[OFL_TILE_LANES + OFL_SCAN_ROWS];
            uint32_t before_row[OFL_SCAN_ROWS + 1];
            uint16_t list[run * OFL_TILE_LANES];
            uint32_t copied = 0;
            __offload_for (uint32_t earlier = 0; earlier < static_cast<uint32_t>(group); earlier++)
                __reduce(+ : copied) copied += own.counts[ofl_bounded_index(earlier, group)];
            for (size_t step = 0; step < own.plan.tiles_each; step++) {
                const size_t tile = group * own.plan.tiles_each + step;
                __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                    uint32_t word = lane_words[lane] = words[tile * OFL_TILE_LANES + lane];
                    before_lane[ofl_padded_lane(lane)] = __builtin_popcount(word);
                }
                __offload_for (uint32_t row = 0; row < OFL_SCAN_ROWS; row++)
                    before_row[row] = ofl_scan_row(before_lane + ofl_padded_lane(row * OFL_SCAN_ROWS));
                __offload_for (uint32_t only = 0; only < 1; only++)
                    before_row[OFL_SCAN_ROWS] = ofl_scan_row(before_row);
                __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                    uint32_t place = before_row[lane / OFL_SCAN_ROWS] + before_lane[ofl_padded_lane(lane)];
                    uint32_t word = lane_words[lane];
                    for (uint32_t k = 0; k < run; k++)
                        if (word >> k & 1)
                            list[place++] = static_cast<uint16_t>(lane * run + k);
                }
                const uint32_t chosen = before_row[OFL_SCAN_ROWS];
                const auto start = static_cast<uint32_t>(tile * own.plan.span);
                __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++)
                    own.copy_listed(list, lane, chosen, start, copied);
                copied += chosen;
            }
        }
    }

    OFL_ALWAYS_INLINE void copy_listed(const uint16_t *list, uint32_t lane, uint32_t chosen, uint32_t start,
                                       uint32_t copied) const {
        const auto last = static_cast<uint32_t>(plan.count - 1);
        const auto source = [&](uint32_t place) __attribute__((always_inline)) {
            return advanced(first, ofl_bounded_index(start + list[place], last));
        };
        uint32_t place = lane;
        if constexpr (loads_ahead) {
            for (; place < chosen; place += batch * OFL_TILE_LANES) {
                Cell<Element> loaded[batch];
                for (uint32_t k = 0; k < batch; k++)
                    loaded[k] = Cell<Element>::of(
                        *source(place + k * OFL_TILE_LANES < chosen ? place + k * OFL_TILE_LANES : place));
                for (uint32_t k = 0; k < batch; k++)
                    if (place + k * OFL_TILE_LANES < chosen)
                        *advanced(to, ofl_bounded_index(copied + place + k * OFL_TILE_LANES, last_place)) =
                            *loaded[k];
            }
        } else {
            for (; place < chosen; place += OFL_TILE_LANES)
                *advanced(to, ofl_bounded_index(copied + place, last_place)) = *source(place);
        }
    }

    void test_chunks(uint64_t *words) const noexcept {
        __offload_for (size_t chunk = 0; chunk < plan.parts; chunk++) {
            Compaction own = *this;
            const size_t end = ofl_smaller((chunk + 1) * own.plan.span, own.plan.count);
            uint64_t *next = words + chunk * ofl_divide_up(own.plan.span, word_bits);
            uint32_t chosen = 0;
            for (size_t start = chunk * own.plan.span; start < end; start += word_bits) {
                uint64_t word = 0;
                for (size_t k = 0; k < ofl_smaller(end - start, word_bits); k++)
                    word |= uint64_t{own.test(start + k)} << k;
                *next++ = word;
                chosen += __builtin_popcountll(word);
            }
            own.counts[chunk] = chosen;
        }
    }

    // Here the counts are those before each chunk.
    void copy_chunks(const uint64_t *words) const noexcept {
        __offload_for (size_t chunk = 0; chunk < plan.parts; chunk++) {
            Compaction own = *this;
            const size_t end = ofl_smaller((chunk + 1) * own.plan.span, own.plan.count);
            const uint64_t *next = words + chunk * ofl_divide_up(own.plan.span, word_bits);
            size_t place = own.counts[chunk];
            for (size_t start = chunk * own.plan.span; start < end; start += word_bits)
                for (uint64_t word = *next++; word != 0; word &= word - 1)
                    *advanced(own.to, place++) = *advanced(own.first, start + __builtin_ctzll(word));
        }
    }

    // Gives the number copied.
    uint32_t operator()() {
        Workspace<uint32_t> part_counts(plan.parts, ofl_use_of_totals(plan));
        counts = part_counts.data();
        uint32_t chosen = 0;
        if (plan.tiles_each) {
            Workspace<uint16_t> words(plan.parts * plan.tiles_each * OFL_TILE_LANES, OFL_FOR_TILE_TOTALS);
            chosen = test_tiles(words.data());
            last_place = chosen - 1;
            if (chosen != 0)
                copy_tiles(words.data());
        } else {
            Workspace<uint64_t> words(plan.parts * ofl_divide_up(plan.span, word_bits), OFL_FOR_CHUNKS);
            test_chunks(words.data());
            for (size_t part = 0; part < plan.parts; part++)
                chosen += std::exchange(counts[part], uint32_t{chosen});
            if (chosen != 0)
                copy_chunks(words.data());
        }
        return chosen;
    }

    ofl_scan_plan plan;
    Iterator first;
    Output to;
    Test test;
    uint32_t *counts = nullptr;
    uint32_t last_place = 0;
};

template <class Iterator, class Output, class Predicate>
Output copy_matches(Iterator first, size_t count, Output to, Predicate &predicate) {
    size_t copied = 0;
    for (size_t done = 0; done < count; done += OFL_MOST_TILED_ITEMS) {
        auto plan = ofl_plan_scan(ofl_smaller(count - done, OFL_MOST_TILED_ITEMS), sizeof(uint32_t), false);
        auto test = testing<true>(advanced(first, done), predicate);
        copied += Compaction<Iterator, Output, decltype(test)>{plan, advanced(first, done),
                                                               advanced(to, copied), test}();
    }
    return advanced(to, copied);
}

} // namespace ofl::algorithms
