// Draws a map: a box for each rank, a node for each unit, and the links, which are red where they are cut.
#include "dataflow/mapper/map.h"

#include "dataflow/mapper/lines.h"

#include <inttypes.h>

// Graphviz reads escapes and HTML's entities in a label.
static void write_label_text(FILE *file, const char *text) {
    for (; *text; text++) {
        if (*text == '&')
            fputs("&amp;", file);
        else if (*text == '"' || *text == '\\')
            fprintf(file, "\\%c", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
    }
}

static void draw_link(FILE *file, const struct map *map, const struct link *link) {
    uint32_t writer = link_user(link, OFL_SC_WRITES);
    for (uint32_t i = 0; writer != NOT_FOUND && i < link->uses.count; i++) {
        uint32_t reader = link->uses.items[i].unit;
        if (reader == writer)
            continue;
        fprintf(file, "    n%u -> n%u [label=\"", writer, reader);
        write_label_text(file, link->name);
        if (link->kind == LINK_SHARED) {
            fputs("\", style=dotted, dir=none];\n", file);
            continue;
        }
        fprintf(file, "\\n%" PRIu64 " items, %s\"%s%s];\n", link->items, size_text((double)link->bytes),
                link->kind == LINK_SIGNAL ? ", style=dashed" : "",
                map->ranks[reader] != map->ranks[writer] ? ", color=red" : "");
    }
}

void map_draw(FILE *file, const struct map *map, const struct graph *graph) {
    fputs("digraph model {\n    rankdir=LR;\n    node [shape=box];\n", file);
    for (uint32_t rank = 0; rank < map->rank_count; rank++) {
        fprintf(file, "    subgraph cluster_%u {\n        label=\"rank %u\";\n", rank, rank);
        for (uint32_t i = 0; i < graph->units.count; i++) {
            const struct unit *unit = &graph->units.items[i];
            if (map->ranks[i] != rank || (i == TOP_UNIT && !unit->has_processes))
                continue;
            fprintf(file, "        n%u [label=\"", i);
            write_label_text(file, unit->name);
            fprintf(file, "\\n%s\"%s];\n", time_text((double)unit_time(unit)),
                    unit->device_time > 0 ? ", style=filled, fillcolor=lightblue" : "");
        }
        fputs("    }\n", file);
    }
    for (uint32_t i = 0; i < graph->links.count; i++)
        draw_link(file, map, &graph->links.items[i]);
    fputs("}\n", file);
}
