// Maps as text, which users edit. docs/dataflow.md describes the lines.
#include "dataflow/mapper/map.h"

#include "dataflow/base/dictionary.h"
#include "dataflow/mapper/lines.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { COMMENT_COLUMN = 32 };

static const char *const mode_names[] = {"automatic", "lock-step", "free-running"};

struct reader {
    struct lines lines;
    struct map *map;
    struct graph *graph;
    // By name: the line in the number's high half, and the rank in its low half.
    void *placements;
    // The names of the modules that hold units, and are none.
    void *containers;
    bool has_mode;
};

static void list_containers(struct reader *reader) {
    for (uint32_t unit = 0; unit < reader->graph->units.count; unit++) {
        SCOPED char *name = copy_text(reader->graph->units.items[unit].name);
        for (char *dot; (dot = strrchr(name, '.'));) {
            *dot = '\0';
            dictionary_enter(&reader->containers, name);
        }
    }
}

static _Noreturn void refuse_module(const struct reader *reader, const char *name) {
    char *outer = copy_text(name);
    for (char *dot; (dot = strrchr(outer, '.'));) {
        *dot = '\0';
        if (graph_find_unit(reader->graph, outer) != NOT_FOUND)
            refuse_line(&reader->lines,
                        "'%s' has processes, so all that is inside it stays with it: name '%s', not '%s'",
                        outer, outer, name);
    }
    refuse_line(&reader->lines,
                "the model has no module '%s' with processes in it; give its full name, as in 'top.filter'",
                name);
}

static void read_placement(struct reader *reader) {
    const struct lines *lines = &reader->lines;
    const char *name = lines->words[1];
    uint32_t unit = graph_find_unit(reader->graph, name);
    if (unit == NOT_FOUND && !dictionary_find(&reader->containers, name))
        refuse_module(reader, name);
    uint64_t rank = number_in(lines, 2);
    if (rank >= reader->map->rank_count)
        refuse_line(lines, "there is no rank %" PRIu64 ": the %u ranks count from 0", rank,
                    reader->map->rank_count);
    if (unit == TOP_UNIT && rank != 0)
        refuse_line(lines, "processes outside any module stay on rank 0");
    struct definition *entry = dictionary_enter(&reader->placements, name);
    if (entry->number && (uint32_t)entry->number != rank)
        refuse_line(lines, "line %u has put '%s' on rank %u", (unsigned)(entry->number >> 32), name,
                    (uint32_t)entry->number);
    entry->number = (uint64_t)lines->number << 32 | rank;
}

static void read_mode(struct reader *reader) {
    for (enum mode mode = MODE_AUTOMATIC; mode <= MODE_FREE_RUNNING; mode++) {
        if (strcasecmp(reader->lines.words[1], mode_names[mode]) != 0)
            continue;
        if (reader->has_mode && reader->map->mode != mode)
            refuse_line(&reader->lines, "an earlier line has chosen the mode %s",
                        mode_names[reader->map->mode]);
        reader->map->mode = mode;
        reader->has_mode = true;
        return;
    }
    refuse_line(&reader->lines, "the mode is '%s', but can be lock-step, free-running or automatic",
                reader->lines.words[1]);
}

static void read_use(struct reader *reader, int access) {
    uint32_t link = graph_find_link(reader->graph, reader->lines.words[1]);
    if (link == NOT_FOUND)
        refuse_line(&reader->lines, "the model has no channel or event '%s'", reader->lines.words[1]);
    uint32_t unit = graph_find_unit(reader->graph, reader->lines.words[2]);
    if (unit == NOT_FOUND)
        refuse_module(reader, reader->lines.words[2]);
    link_add_use(&reader->graph->links.items[link], unit, access, false);
}

// The innermost name that the map has decides.
static void place_units(struct reader *reader) {
    for (uint32_t unit = 0; unit < reader->graph->units.count; unit++) {
        SCOPED char *name = copy_text(reader->graph->units.items[unit].name);
        const struct definition *entry = dictionary_find(&reader->placements, name);
        for (char *dot; !entry && (dot = strrchr(name, '.'));) {
            *dot = '\0';
            entry = dictionary_find(&reader->placements, name);
        }
        if (entry)
            reader->map->ranks[unit] = (uint32_t)entry->number;
    }
}

void map_read(struct map *map, struct graph *graph, const char *path, char *text) {
    struct reader reader = {.lines = lines_of(path, text), .map = map, .graph = graph};
    const struct lines *lines = &reader.lines;
    list_containers(&reader);
    bool is_empty = true;
    for (; next_line(&reader.lines); is_empty = false) {
        if (is_line(lines, "module NAME RANK"))
            read_placement(&reader);
        else if (is_line(lines, "mode MODE"))
            read_mode(&reader);
        else if (is_line(lines, "reader CHANNEL MODULE"))
            read_use(&reader, OFL_SC_READS);
        else if (is_line(lines, "writer CHANNEL MODULE"))
            read_use(&reader, OFL_SC_WRITES);
        else
            refuse_line(lines,
                        "a line starts with '%s', but should start with module, mode, reader, writer or '#'",
                        lines->words[0]);
    }
    if (is_empty)
        refuse_line(lines, "the map is empty");
    place_units(&reader);
    dictionary_release(&reader.placements);
    dictionary_release(&reader.containers);
}

static void write_comment(FILE *file, const char *text) {
    for (; *text; text++)
        fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
}

static void write_unit(FILE *file, const struct unit *unit, uint32_t rank) {
    int length = fprintf(file, "module ");
    length += write_word(file, unit->name);
    length += fprintf(file, " %u", rank);
    fprintf(file, "%*s # %s", length < COMMENT_COLUMN ? COMMENT_COLUMN - length : 0, "",
            time_text((double)unit_time(unit)));
    if (unit->device_time > 0)
        fprintf(file, ", %s of it in launches", time_text((double)unit->device_time));
    fputc('\n', file);
}

static void write_unshown_uses(FILE *file, const struct graph *graph) {
    const char *heading = "\n# What the run used without a port.\n";
    for (uint32_t i = 0; i < graph->links.count; i++) {
        const struct link *link = &graph->links.items[i];
        for (uint32_t k = 0; k < link->uses.count; k++) {
            struct use use = link->uses.items[k];
            for (int access = link->kind == LINK_SHARED ? OFL_SC_WRITES : OFL_SC_READS;
                 access <= OFL_SC_WRITES; access++) {
                if (!(use.access & ~use.shown & access))
                    continue;
                fprintf(file, "%s%s ", heading, access == OFL_SC_READS ? "reader" : "writer");
                heading = "";
                write_word(file, link->name);
                fputc(' ', file);
                write_word(file, graph->units.items[use.unit].name);
                fputc('\n', file);
            }
        }
    }
}

void map_write(FILE *file, const struct map *map, const struct graph *graph, const struct network *network) {
    SCOPED double *loads = allocate(map->rank_count, sizeof *loads);
    double time = map_predict(map, graph, network, loads);
    double alone = 0;
    for (uint32_t unit = 0; unit < graph->units.count; unit++)
        alone += (double)unit_time(&graph->units.items[unit]);
    fprintf(file, "# Predicted time: %s. On one rank: %s.\n", time_text(time), time_text(alone));
    if (graph->lock_step_reason) {
        fputs("# Results may depend on delta cycles: ", file);
        write_comment(file, graph->lock_step_reason);
        fputs(".\n", file);
    }
    fprintf(file, "mode %s\n", mode_names[map->mode]);
    for (uint32_t rank = 0; rank < map->rank_count; rank++) {
        bool is_first = true;
        for (uint32_t unit = 0; unit < graph->units.count; unit++) {
            if (map->ranks[unit] != rank || !graph->units.items[unit].has_processes)
                continue;
            if (is_first)
                fprintf(file, "\n# Rank %u is busy for %s.\n", rank, time_text(loads[rank]));
            is_first = false;
            write_unit(file, &graph->units.items[unit], rank);
        }
    }
    write_unshown_uses(file, graph);
}
