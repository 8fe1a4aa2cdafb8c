// Places groups on ranks, so that the busiest rank has as little to do as can be found, transfers included.
//
// For several numbers of ranks there are two starts: the best cuts of the flow order, by dynamic programming,
// and the largest group first. Each is refined by moves and swaps off its busiest rank. The one with the
// shortest predicted run wins, and is then refined against that prediction. Ties go to the earlier candidate,
// so every rank finds the same map.
#include "dataflow/mapper/groups.h"

#include <math.h>
#include <string.h>

// These bound the time of a search, whatever the size of the graph.
enum {
    MOST_BLOCKS = 1024,
    STEPS_OF_REFINING = 2000000,
    STEPS_OF_POLISHING = 10000000,
    EVERY_COUNT_UP_TO = 8
};

// More ranks, or another place, have to gain more than noise would.
static const double worthwhile = 0.99;

struct search {
    const struct graph *graph;
    const struct network *network;
    struct groups groups;
    struct map *map;
    uint32_t *ranks; // of the candidate, by group
    double *loads;
    int64_t steps_left;
};

// The flow order in blocks, and where the last of k segments starts when they cover the first j blocks.
struct cuts {
    uint32_t *order;
    uint32_t block_count;
    uint32_t *starts;
};

struct map map_begin(const struct graph *graph, uint32_t rank_count) {
    struct map map = {.rank_count = rank_count, .ranks = allocate(graph->units.count, sizeof(uint32_t))};
    for (uint32_t unit = 0; unit < graph->units.count; unit++)
        map.ranks[unit] = unit == TOP_UNIT ? 0 : UNPLACED;
    return map;
}

static uint32_t start_of_block(const struct search *search, const struct cuts *cuts, uint32_t block) {
    return (uint32_t)((uint64_t)block * search->groups.count / cuts->block_count);
}

// costs[i] becomes the load of a rank that has the blocks from i up to `end`.
static void cost_segments(const struct search *search, const struct cuts *cuts, const uint32_t *positions,
                          uint32_t end, double *costs) {
    uint32_t last = start_of_block(search, cuts, end);
    uint32_t at = last;
    double cost = 0;
    for (uint32_t block = end; block-- > 0;) {
        while (at > start_of_block(search, cuts, block)) {
            const struct group *group = &search->groups.items[cuts->order[--at]];
            cost += group->work;
            for (uint32_t i = 0; i < group->neighbours.count; i++) {
                uint32_t position = positions[group->neighbours.items[i].group];
                cost += (position > at && position < last ? -1 : 1) * group->neighbours.items[i].cost;
            }
        }
        costs[block] = cost;
    }
}

static struct cuts find_cuts(const struct search *search, uint32_t most_ranks) {
    uint32_t count = search->groups.count;
    struct cuts cuts = {groups_in_flow_order(&search->groups), count < MOST_BLOCKS ? count : MOST_BLOCKS,
                        NULL};
    size_t row = cuts.block_count + 1;
    cuts.starts = allocate((most_ranks + 1) * row, sizeof *cuts.starts);
    SCOPED double *best = allocate((most_ranks + 1) * row, sizeof *best);
    SCOPED double *costs = allocate(row, sizeof *costs);
    SCOPED uint32_t *positions = allocate(count, sizeof *positions);
    for (uint32_t i = 0; i < count; i++)
        positions[cuts.order[i]] = i;
    for (uint32_t end = 1; end < row; end++) {
        cost_segments(search, &cuts, positions, end, costs);
        best[end] = INFINITY;
        for (uint32_t ranks = 1; ranks <= most_ranks; ranks++) {
            const double *fewer = &best[(ranks - 1) * row];
            double least = fewer[end];
            uint32_t chosen = end;
            for (uint32_t start = 0; start < end; start++) {
                double load = costs[start] > fewer[start] ? costs[start] : fewer[start];
                if (load < least) {
                    least = load;
                    chosen = start;
                }
            }
            best[ranks * row + end] = least;
            cuts.starts[ranks * row + end] = chosen;
        }
    }
    return cuts;
}

static void start_from_cuts(struct search *search, const struct cuts *cuts, uint32_t rank_count) {
    uint32_t end = cuts->block_count;
    for (uint32_t rank = rank_count; rank-- > 0;) {
        uint32_t start = cuts->starts[(rank + 1) * (cuts->block_count + 1) + end];
        for (uint32_t i = start_of_block(search, cuts, start); i < start_of_block(search, cuts, end); i++) {
            uint32_t pin = search->groups.items[cuts->order[i]].pin;
            search->ranks[cuts->order[i]] = pin == UNPLACED ? rank : pin;
        }
        end = start;
    }
}

static int compare_work(const void *a, const void *b, void *context) {
    const struct group *groups = context;
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    if (groups[left].pin != groups[right].pin)
        return groups[left].pin < groups[right].pin ? -1 : 1;
    if (groups[left].work != groups[right].work)
        return groups[left].work > groups[right].work ? -1 : 1;
    return left < right ? -1 : 1;
}

static void start_from_largest(struct search *search, uint32_t rank_count) {
    SCOPED uint32_t *order = allocate(search->groups.count, sizeof *order);
    for (uint32_t i = 0; i < search->groups.count; i++)
        order[i] = i;
    qsort_r(order, search->groups.count, sizeof *order, compare_work, search->groups.items);
    memset(search->loads, 0, search->map->rank_count * sizeof *search->loads);
    for (uint32_t i = 0; i < search->groups.count; i++) {
        const struct group *group = &search->groups.items[order[i]];
        uint32_t idlest = 0;
        for (uint32_t rank = 1; rank < rank_count; rank++)
            idlest = search->loads[rank] < search->loads[idlest] ? rank : idlest;
        search->ranks[order[i]] = group->pin == UNPLACED ? idlest : group->pin;
        search->loads[search->ranks[order[i]]] += group->work;
    }
}

// Only these two ranks' loads change: a link to any third rank stays cut.
static void move(struct search *search, uint32_t index, uint32_t to) {
    const struct group *group = &search->groups.items[index];
    uint32_t from = search->ranks[index];
    double leaves = group->work;
    double comes = group->work;
    for (uint32_t i = 0; i < group->neighbours.count; i++) {
        struct neighbour neighbour = group->neighbours.items[i];
        uint32_t rank = search->ranks[neighbour.group];
        leaves += rank == from ? -neighbour.cost : neighbour.cost;
        comes += rank == to ? -neighbour.cost : neighbour.cost;
    }
    search->loads[from] -= leaves;
    search->loads[to] += comes;
    search->ranks[index] = to;
    search->steps_left -= 1 + group->neighbours.count;
}

struct change {
    uint32_t group;
    uint32_t to;
    uint32_t partner; // goes the other way, or NOT_FOUND
    double load;      // the greater of the two ranks' afterwards
};

static void apply(struct search *search, const struct change *change) {
    uint32_t from = search->ranks[change->group];
    move(search, change->group, change->to);
    if (change->partner != NOT_FOUND)
        move(search, change->partner, from);
}

static void consider(struct search *search, struct change change, struct change *best) {
    uint32_t from = search->ranks[change.group];
    double before[] = {search->loads[from], search->loads[change.to]};
    apply(search, &change);
    change.load = fmax(search->loads[from], search->loads[change.to]);
    if (change.load < best->load)
        *best = change;
    search->ranks[change.group] = from;
    if (change.partner != NOT_FOUND)
        search->ranks[change.partner] = change.to;
    search->loads[from] = before[0];
    search->loads[change.to] = before[1];
}

static bool relieve_busiest(struct search *search, uint32_t rank_count) {
    const struct groups *groups = &search->groups;
    uint32_t busiest = 0;
    for (uint32_t rank = 1; rank < search->map->rank_count; rank++)
        busiest = search->loads[rank] > search->loads[busiest] ? rank : busiest;
    struct change best = {.group = NOT_FOUND, .load = search->loads[busiest] * (1 - 1e-6)};
    search->steps_left -= groups->count;
    for (int swaps = 0; swaps < 2 && best.group == NOT_FOUND; swaps++) {
        for (uint32_t group = 0; group < groups->count && search->steps_left > 0; group++) {
            if (search->ranks[group] != busiest || groups->items[group].pin != UNPLACED)
                continue;
            for (uint32_t other = 0; other < (swaps ? groups->count : rank_count); other++) {
                uint32_t to = swaps ? search->ranks[other] : other;
                if (to != busiest && (!swaps || groups->items[other].pin == UNPLACED))
                    consider(search, (struct change){group, to, swaps ? other : NOT_FOUND, 0}, &best);
            }
        }
    }
    if (best.group != NOT_FOUND)
        apply(search, &best);
    return best.group != NOT_FOUND;
}

static void find_loads(struct search *search) {
    memset(search->loads, 0, search->map->rank_count * sizeof *search->loads);
    for (uint32_t index = 0; index < search->groups.count; index++) {
        const struct group *group = &search->groups.items[index];
        search->loads[search->ranks[index]] += group->work;
        for (uint32_t i = 0; i < group->neighbours.count; i++)
            if (search->ranks[group->neighbours.items[i].group] != search->ranks[index])
                search->loads[search->ranks[index]] += group->neighbours.items[i].cost;
    }
}

static void refine(struct search *search, uint32_t rank_count) {
    find_loads(search);
    search->steps_left = STEPS_OF_REFINING;
    while (search->steps_left > 0 && relieve_busiest(search, rank_count))
        continue;
}

// Writes the candidate into the map.
static double score(struct search *search) {
    for (uint32_t unit = 0; unit < search->graph->units.count; unit++)
        search->map->ranks[unit] = search->ranks[search->groups.of_unit[unit]];
    if (search->graph->is_measured)
        return map_predict(search->map, search->graph, search->network, search->loads);
    find_loads(search);
    double busiest = 0;
    for (uint32_t rank = 0; rank < search->map->rank_count; rank++)
        busiest = fmax(busiest, search->loads[rank]);
    return busiest;
}

static void polish(struct search *search, double time) {
    const struct graph *graph = search->graph;
    int64_t steps_of_score =
        graph->units.count + 4 * (int64_t)graph->links.count + 4 * search->map->rank_count;
    for (enum span span = 0; span < SPAN_COUNT; span++)
        for (uint32_t i = 0; i < graph->patterns[span].count; i++)
            steps_of_score += graph->patterns[span].items[i].terms.count;
    int64_t scores_left = STEPS_OF_POLISHING / steps_of_score;
    for (bool has_gained = true; has_gained;) {
        has_gained = false;
        for (uint32_t group = 0; group < search->groups.count; group++) {
            for (uint32_t rank = 0;
                 rank < search->map->rank_count && search->groups.items[group].pin == UNPLACED; rank++) {
                if (scores_left-- <= 0)
                    return;
                uint32_t before = search->ranks[group];
                search->ranks[group] = rank;
                double trial = score(search);
                if (trial < time * worthwhile) {
                    time = trial;
                    has_gained = true;
                } else {
                    search->ranks[group] = before;
                }
            }
        }
    }
}

static uint32_t next_count(uint32_t count, uint32_t most) {
    uint32_t next = count < EVERY_COUNT_UP_TO ? count + 1 : 2 * count;
    return count < most && next > most ? most : next;
}

void map_complete(struct map *map, const struct graph *graph, const struct network *network) {
    if (map->mode == MODE_AUTOMATIC)
        map->mode = graph->lock_step_reason ? MODE_LOCK_STEP : MODE_FREE_RUNNING;
    struct search search = {graph, network, groups_of(graph, map, network), map, NULL, NULL, 0};
    uint32_t count = search.groups.count;
    search.ranks = allocate(count, sizeof *search.ranks);
    search.loads = allocate(map->rank_count, sizeof *search.loads);
    SCOPED uint32_t *best = allocate(count, sizeof *best);
    double least = INFINITY;

    uint32_t most = map->rank_count < count ? map->rank_count : count;
    struct cuts cuts = find_cuts(&search, most);
    for (uint32_t ranks = graph->is_measured ? 1 : most; ranks <= most; ranks = next_count(ranks, most)) {
        // Refining looks only at the busiest rank, and may lengthen the run.
        for (int candidate = 0; candidate < 3; candidate++) {
            if (candidate == 0)
                start_from_cuts(&search, &cuts, ranks);
            if (candidate == 2)
                start_from_largest(&search, ranks);
            if (candidate > 0)
                refine(&search, ranks);
            double time = score(&search);
            if (time < least * worthwhile) {
                least = time;
                memcpy(best, search.ranks, count * sizeof *best);
            }
        }
    }
    memcpy(search.ranks, best, count * sizeof *best);
    if (graph->is_measured)
        polish(&search, least);
    score(&search);
    free(cuts.order);
    free(cuts.starts);
    free(search.ranks);
    free(search.loads);
    groups_release(&search.groups);
}
