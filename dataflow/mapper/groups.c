// Joins units into groups.
#include "dataflow/mapper/groups.h"

#include "dataflow/base/failure.h"

// Without a profile all modules count the same, and a cut only breaks ties.
enum { UNMEASURED_WORK = 1000, UNMEASURED_CUT = 1 };

struct forest {
    const struct graph *graph;
    const struct map *map;
    uint32_t *parents;
    uint32_t *pinned; // by root: a unit of its tree that is placed, or NOT_FOUND
};

static uint32_t root_of(struct forest *forest, uint32_t unit) {
    while (forest->parents[unit] != unit)
        unit = forest->parents[unit] = forest->parents[forest->parents[unit]];
    return unit;
}

static void unite(struct forest *forest, uint32_t first, uint32_t second, const struct link *link) {
    uint32_t kept = root_of(forest, first);
    uint32_t joined = root_of(forest, second);
    uint32_t a = forest->pinned[kept];
    uint32_t b = forest->pinned[joined];
    if (a != NOT_FOUND && b != NOT_FOUND && forest->map->ranks[a] != forest->map->ranks[b])
        fatal("the map puts '%s' on rank %u and '%s' on rank %u, but '%s' ties them together: %s",
              forest->graph->units.items[a].name, forest->map->ranks[a], forest->graph->units.items[b].name,
              forest->map->ranks[b], link->name,
              link->kind == LINK_SHARED
                  ? "only an sc_signal or an sc_fifo whose values have a codec can join ranks"
                  : "a channel's writers share a rank, and so do a fifo's readers");
    forest->parents[joined] = kept;
    if (a == NOT_FOUND)
        forest->pinned[kept] = b;
}

static void unite_users(struct forest *forest, const struct link *link, int access) {
    uint32_t first = link_user(link, access);
    for (uint32_t i = 0; i < link->uses.count; i++)
        if (link->uses.items[i].access & access)
            unite(forest, first, link->uses.items[i].unit, link);
}

static void add_neighbours(struct groups *groups, const struct link *link, double cost) {
    uint32_t writer = link_user(link, OFL_SC_WRITES);
    for (uint32_t i = 0; writer != NOT_FOUND && i < link->uses.count; i++) {
        uint32_t from = groups->of_unit[writer];
        uint32_t to = groups->of_unit[link->uses.items[i].unit];
        if (from == to)
            continue;
        APPEND(groups->items[from].neighbours) = (struct neighbour){to, true, cost};
        APPEND(groups->items[to].neighbours) = (struct neighbour){from, false, cost};
    }
}

struct groups groups_of(const struct graph *graph, const struct map *map, const struct network *network) {
    uint32_t count = graph->units.count;
    struct forest forest = {graph, map, allocate(count, sizeof(uint32_t)), allocate(count, sizeof(uint32_t))};
    for (uint32_t unit = 0; unit < count; unit++) {
        forest.parents[unit] = unit;
        forest.pinned[unit] = map->ranks[unit] == UNPLACED ? NOT_FOUND : unit;
    }
    for (uint32_t i = 0; i < graph->links.count; i++) {
        unite_users(&forest, &graph->links.items[i], OFL_SC_WRITES);
        if (graph->links.items[i].kind == LINK_FIFO)
            unite_users(&forest, &graph->links.items[i], OFL_SC_READS);
    }

    struct groups groups = {.items = allocate(count, sizeof(struct group)),
                            .of_unit = allocate(count, sizeof(uint32_t))};
    for (uint32_t unit = 0; unit < count; unit++) {
        if (root_of(&forest, unit) != unit)
            continue;
        groups.items[groups.count].pin =
            forest.pinned[unit] == NOT_FOUND ? UNPLACED : map->ranks[forest.pinned[unit]];
        groups.of_unit[unit] = groups.count++;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct unit *unit = &graph->units.items[i];
        groups.of_unit[i] = groups.of_unit[root_of(&forest, i)];
        groups.items[groups.of_unit[i]].work +=
            graph->is_measured ? (double)unit_time(unit) : UNMEASURED_WORK * unit->has_processes;
    }
    for (uint32_t i = 0; i < graph->links.count; i++)
        add_neighbours(&groups, &graph->links.items[i],
                       graph->is_measured ? link_cost(&graph->links.items[i], network) : UNMEASURED_CUT);
    free(forest.parents);
    free(forest.pinned);
    return groups;
}

void groups_release(struct groups *groups) {
    for (uint32_t i = 0; i < groups->count; i++)
        RELEASE(groups->items[i].neighbours);
    free(groups->items);
    free(groups->of_unit);
}

// The reverse of the order in which a depth-first search leaves the groups.
uint32_t *groups_in_flow_order(const struct groups *groups) {
    uint32_t *order = allocate(groups->count, sizeof *order);
    SCOPED uint32_t *path = allocate(groups->count, sizeof *path);
    SCOPED uint32_t *next_neighbour = allocate(groups->count, sizeof *next_neighbour);
    SCOPED bool *is_seen = allocate(groups->count, sizeof *is_seen);
    uint32_t left = groups->count;
    for (uint32_t root = groups->count; root-- > 0;) {
        uint32_t depth = 0;
        if (!is_seen[root])
            path[depth++] = root;
        is_seen[root] = true;
        while (depth > 0) {
            uint32_t at = path[depth - 1];
            if (next_neighbour[at] == groups->items[at].neighbours.count) {
                order[--left] = path[--depth];
                continue;
            }
            struct neighbour neighbour = groups->items[at].neighbours.items[next_neighbour[at]++];
            if (neighbour.is_reader && !is_seen[neighbour.group]) {
                is_seen[neighbour.group] = true;
                path[depth++] = neighbour.group;
            }
        }
    }
    return order;
}
