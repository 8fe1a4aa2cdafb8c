// Builds graphs.
#include "dataflow/mapper/graph.h"

#include "dataflow/base/dictionary.h"

#include <string.h>

void graph_begin(struct graph *graph) {
    *graph = (struct graph){0};
    graph_unit(graph, "(top)");
}

static uint32_t find(void *const *dictionary, const char *name) {
    const struct definition *entry = dictionary_find(dictionary, name);
    return entry ? (uint32_t)entry->number - 1 : NOT_FOUND;
}

uint32_t graph_find_unit(const struct graph *graph, const char *name) {
    return find(&graph->unit_names, name);
}

uint32_t graph_find_link(const struct graph *graph, const char *name) {
    return find(&graph->link_names, name);
}

uint32_t graph_unit(struct graph *graph, const char *name) {
    struct definition *entry = dictionary_enter(&graph->unit_names, name);
    if (!entry->number) {
        APPEND(graph->units) = (struct unit){.name = (char *)entry->name};
        entry->number = graph->units.count;
    }
    return (uint32_t)entry->number - 1;
}

uint32_t graph_link(struct graph *graph, const char *name, enum link_kind kind) {
    struct definition *entry = dictionary_enter(&graph->link_names, name);
    if (!entry->number) {
        APPEND(graph->links) = (struct link){.name = (char *)entry->name, .kind = kind};
        entry->number = graph->links.count;
    }
    return (uint32_t)entry->number - 1;
}

void link_add_use(struct link *link, uint32_t unit, int access, bool is_shown) {
    uint32_t low = 0;
    for (uint32_t high = link->uses.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (link->uses.items[middle].unit < unit)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == link->uses.count || link->uses.items[low].unit != unit) {
        APPEND(link->uses) = (struct use){0};
        memmove(&link->uses.items[low + 1], &link->uses.items[low],
                (link->uses.count - 1 - low) * sizeof(struct use));
        link->uses.items[low] = (struct use){.unit = unit};
    }
    if (link->kind == LINK_SHARED)
        access = OFL_SC_READS | OFL_SC_WRITES;
    link->uses.items[low].access |= access;
    link->uses.items[low].shown |= is_shown ? access : 0;
}

uint32_t link_user(const struct link *link, int access) {
    for (uint32_t i = 0; i < link->uses.count; i++)
        if (link->uses.items[i].access & access)
            return link->uses.items[i].unit;
    return NOT_FOUND;
}
