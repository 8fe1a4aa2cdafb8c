// Decides which of two lines has the place in a view's tables that both want.
//
// Each access of the loser is out of line, and a launch is as slow as its slowest warp. An iteration may
// spend all of its time in one line of a large heap. Arguments and results lie in short stretches and are
// touched a few times, but they are fetched first. So the line with more neighbours gets the place.

#include "cache/paged/view.h"
#include "libofl/base/trace.h"

#include <stdlib.h>

// The distances at which neighbours are looked for, in lines, are the powers of four up to this.
enum { FARTHEST_NEIGHBOUR = 4096, HIGHEST_RANK = 14 };
// With more losers the table is simply crowded, and no order would help.
enum { MOST_DISPLACED = 4096 };

struct ranked_line {
    struct line line;
    uint32_t rank;
};

static uint32_t rank_of(const struct view *view, uint32_t number) {
    uint32_t rank = 0;
    for (uint32_t distance = 1; distance <= FARTHEST_NEIGHBOUR && find_line(view, number); distance *= 4)
        rank += !!find_line(view, number - distance) + !!find_line(view, number + distance);
    return rank;
}

static bool has_unjust_loser(const struct view *view) {
    for (uint32_t k = 0; k < view->used.count; k++) {
        uint32_t number = view->used.items[k];
        uint32_t holder = first_place(view, number)->number;
        if (holder != number && rank_of(view, number) > rank_of(view, holder))
            return true;
    }
    return false;
}

static void put_back(struct view *view, struct ranked_line *ranked, size_t count) {
    for (uint32_t rank = HIGHEST_RANK + 1; rank-- > 0;) {
        for (struct ranked_line *each = ranked; each < ranked + count; each++) {
            if (each->rank == rank && !first_place(view, each->line.number)->number) {
                insert_line(view, &each->line);
                each->line.number = 0;
            }
        }
    }
    for (const struct ranked_line *each = ranked; each < ranked + count; each++)
        if (each->line.number)
            insert_line(view, &each->line);
}

void settle_places(struct view *view) {
    bool is_due = view->has_new_loser && view->displaced <= MOST_DISPLACED && has_unjust_loser(view);
    view->has_new_loser = false;
    size_t count = view->used.count;
    struct ranked_line *ranked = is_due ? malloc(count * sizeof *ranked) : NULL;
    if (!ranked)
        return;
    int64_t start = trace_start();
    for (size_t k = 0; k < count; k++)
        ranked[k] = (struct ranked_line){*place_of_line(view, view->used.items[k]),
                                         rank_of(view, view->used.items[k])};
    clear_places(view);
    put_back(view, ranked, count);
    free(ranked);
    view->has_new_loser = false;
    trace_counted_span("cache", "settle places", start, "losers", view->displaced);
}
