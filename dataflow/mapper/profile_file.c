// Writes and reads profiles.
#include "dataflow/mapper/profile_file.h"

#include "dataflow/mapper/lines.h"

#include <inttypes.h>
#include <string.h>

enum { FORMAT = 1 };

static const char magic[] = "ofl-profile";
static const char *const link_forms[] = {"fifo NAME ITEMS BYTES", "signal NAME ITEMS BYTES",
                                         "shared NAME ITEMS BYTES"};
static const char *const pattern_forms[] = {"deltas COUNT ITEMS", "steps COUNT ITEMS"};

static void begin_line(FILE *file, const char *form, const char *name) {
    fprintf(file, "%.*s ", (int)strcspn(form, " "), form);
    write_word(file, name);
}

static void write_link(FILE *file, const struct graph *graph, const struct link *link) {
    begin_line(file, link_forms[link->kind], link->name);
    fprintf(file, " %" PRIu64 " %" PRIu64 "\n", link->items, link->bytes);
    for (uint32_t i = 0; i < link->uses.count; i++) {
        const struct use *use = &link->uses.items[i];
        for (int access = OFL_SC_READS; access <= OFL_SC_WRITES; access++) {
            if (!(use->access & access))
                continue;
            begin_line(file, access == OFL_SC_READS ? "\treader" : "\twriter",
                       graph->units.items[use->unit].name);
            fputs(use->shown & access ? " bound\n" : " seen\n", file);
        }
    }
}

void profile_write(FILE *file, const struct graph *graph) {
    fprintf(file, "%s %d\n# One run of a model, for ofl-map. Times are in nanoseconds.\n", magic, FORMAT);
    fprintf(file, "cycles %" PRIu64 " %" PRIu64 "\n", graph->counts[DELTA_CYCLE], graph->counts[TIME_STEP]);
    if (graph->lock_step_reason) {
        begin_line(file, "lock-step", graph->lock_step_reason);
        fputc('\n', file);
    }
    for (uint32_t i = 0; i < graph->units.count; i++) {
        const struct unit *unit = &graph->units.items[i];
        begin_line(file, "module", unit->name);
        fprintf(file, " %" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n", unit->host_time, unit->device_time,
                unit->activations, unit->has_processes);
    }
    for (uint32_t i = 0; i < graph->links.count; i++)
        write_link(file, graph, &graph->links.items[i]);
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        for (uint32_t i = 0; i < graph->patterns[span].count; i++) {
            const struct pattern *pattern = &graph->patterns[span].items[i];
            begin_line(file, pattern_forms[span], "");
            fprintf(file, "%" PRIu64 " %" PRIu64 "\n", pattern->count, pattern->items);
            for (uint32_t k = 0; k < pattern->terms.count; k++) {
                begin_line(file, "\twork", graph->units.items[pattern->terms.items[k].unit].name);
                fprintf(file, " %" PRIu64 "\n", pattern->terms.items[k].time);
            }
        }
    }
    fputs("end\n", file);
}

bool is_profile(const char *text) {
    return strncmp(lines_of("", (char *)text).rest, magic, strlen(magic)) == 0;
}

struct reader {
    struct lines lines;
    struct graph *graph;
    bool is_of_model;
    // What the indented lines belong to.
    struct link *link;
    struct pattern *pattern;
};

static _Noreturn void refuse_stranger(const struct reader *reader) {
    refuse_line(&reader->lines, "%s has no '%s'%s", reader->is_of_model ? "the model" : "the profile",
                reader->lines.words[1], reader->is_of_model ? "; make the profile again" : "");
}

static uint32_t named_unit(const struct reader *reader) {
    uint32_t unit = graph_find_unit(reader->graph, reader->lines.words[1]);
    if (unit == NOT_FOUND)
        refuse_stranger(reader);
    return unit;
}

static void read_unit(struct reader *reader) {
    const struct lines *lines = &reader->lines;
    uint32_t index = reader->is_of_model ? named_unit(reader) : graph_unit(reader->graph, lines->words[1]);
    struct unit *unit = &reader->graph->units.items[index];
    unit->host_time = number_in(lines, 2);
    unit->device_time = number_in(lines, 3);
    unit->activations = number_in(lines, 4);
    unit->has_processes = number_in(lines, 5);
}

static bool read_link(struct reader *reader) {
    const struct lines *lines = &reader->lines;
    for (enum link_kind kind = LINK_FIFO; kind <= LINK_SHARED; kind++) {
        if (!is_line(lines, link_forms[kind]))
            continue;
        if (reader->is_of_model && graph_find_link(reader->graph, lines->words[1]) == NOT_FOUND)
            refuse_stranger(reader);
        uint32_t index = graph_link(reader->graph, lines->words[1], kind);
        reader->link = &reader->graph->links.items[index];
        reader->link->items = number_in(lines, 2);
        reader->link->bytes = number_in(lines, 3);
        return true;
    }
    return false;
}

static bool read_pattern(struct reader *reader) {
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        if (!is_line(&reader->lines, pattern_forms[span]))
            continue;
        reader->pattern = &APPEND(reader->graph->patterns[span]);
        *reader->pattern =
            (struct pattern){.count = number_in(&reader->lines, 1), .items = number_in(&reader->lines, 2)};
        return true;
    }
    return false;
}

static void read_line(struct reader *reader) {
    const struct lines *lines = &reader->lines;
    struct graph *graph = reader->graph;
    bool writes = is_line(lines, "writer MODULE HOW");
    if (is_line(lines, "cycles DELTAS STEPS")) {
        graph->counts[DELTA_CYCLE] = number_in(lines, 1);
        graph->counts[TIME_STEP] = number_in(lines, 2);
    } else if (is_line(lines, "lock-step REASON")) {
        graph->lock_step_reason = copy_text(lines->words[1]);
    } else if (is_line(lines, "module NAME HOST DEVICE ACTIVATIONS PROCESSES")) {
        read_unit(reader);
    } else if (reader->link && (writes || is_line(lines, "reader MODULE HOW"))) {
        link_add_use(reader->link, named_unit(reader), writes ? OFL_SC_WRITES : OFL_SC_READS,
                     strcmp(lines->words[2], "bound") == 0);
    } else if (reader->pattern && is_line(lines, "work MODULE TIME")) {
        APPEND(reader->pattern->terms) = (struct term){named_unit(reader), number_in(lines, 2)};
    } else if (!read_link(reader) && !read_pattern(reader)) {
        refuse_line(lines, "a profile has no line '%s' here", lines->words[0]);
    }
}

void profile_read(struct graph *graph, const char *path, char *text, bool is_of_model) {
    struct reader reader = {.lines = lines_of(path, text), .graph = graph, .is_of_model = is_of_model};
    struct lines *lines = &reader.lines;
    if (!next_line(lines) || !is_line(lines, "ofl-profile FORMAT"))
        refuse_line(lines, "this is not a profile; a run with OFL_MODEL_PROFILE=FILE writes one");
    if (number_in(lines, 1) != FORMAT)
        refuse_line(lines, "the profile is from another release of ofl; make it again");
    free(graph->lock_step_reason);
    graph->lock_step_reason = NULL;
    graph->is_measured = true;
    for (;; read_line(&reader)) {
        if (!next_line(lines))
            refuse_line(lines, "the profile is cut short");
        if (is_line(lines, "end"))
            break;
    }
    if (next_line(lines))
        refuse_line(lines, "the profile goes on after its end");
}
