// Adds a run up in the model's graph, and prints the table of OFL_PROFILE.
#include "dataflow/watch/profile.h"

#include "dataflow/base/dictionary.h"
#include "dataflow/base/failure.h"
#include "dataflow/mapper/lines.h"
#include "dataflow/mapper/profile_file.h"
#include "dataflow/scheduler/processes.h"
#include "dataflow/watch/model_graph.h"

#include <inttypes.h>
#include <string.h>

// Past this many terms, new patterns are summed in one.
enum { MOST_TERMS = 100000, ROWS_OF_TABLE = 20 };

struct process_record {
    const char *name;
    uint64_t activations;
    uint64_t time;
    uint64_t time_in_launches;
};

struct fifo_record {
    uint32_t link;
    int size;
    int peak;
    uint64_t level_sum;
    uint64_t level_count;
    uint64_t blocks[2]; // of its reader, and of its writer
    uint64_t items_in_step;
};

// The work of the present delta cycle, or step in time.
struct span_record {
    uint64_t *times; // by unit
    ARRAY(uint32_t) units;
    uint64_t hash;
    void *patterns; // by hash; an entry's number is the index plus 1
    uint32_t term_count;
};

static struct {
    char *path;
    FILE *file;
    bool prints_table;
    unsigned rank;
    unsigned rank_count;
    ARRAY(struct process_record) processes;
    void *process_names;
    struct fifo_record *fifos; // by link
    ARRAY(uint32_t) busy_fifos;
    struct span_record spans[SPAN_COUNT];
    uint32_t stopper;
} profile = {.stopper = NOT_FOUND};

void profile_begin(const char *path, bool prints_table, unsigned rank, unsigned rank_count) {
    // The file is opened now, so that a long run is not wasted on a path that cannot be written.
    profile.path = path ? copy_text(path) : NULL;
    profile.file = path ? fopen(path, "we") : NULL;
    if (path && !profile.file)
        fatal("OFL_MODEL_PROFILE: cannot write %s: %m", path);
    profile.prints_table = prints_table;
    profile.rank = rank;
    profile.rank_count = rank_count;
    profile.fifos = allocate(model_graph.links.count, sizeof *profile.fifos);
    for (enum span span = 0; span < SPAN_COUNT; span++)
        profile.spans[span].times = allocate(model_graph.units.count, sizeof(uint64_t));
    if (!path)
        return;
    free(model_graph.lock_step_reason);
    model_graph.lock_step_reason = NULL;
    for (uint32_t i = 0; i < processes.count && !model_graph.lock_step_reason; i++) {
        const struct ofl_sc_process *process = processes.items[i];
        if (!process->drives_clock && process->sensitivity.count > 0)
            model_graph.lock_step_reason = format_text("'%s' has a sensitivity list", process->object->name);
    }
}

// A process that is spawned counts with the one that spawned it, or there would be no end of rows.
static struct process_record *record_of(struct ofl_sc_process *process) {
    if (!process->record) {
        const struct ofl_sc_object *object = process->object;
        while (process->is_dynamic && object->parent && object->parent->role != OFL_SC_MODULE)
            object = object->parent;
        struct definition *entry = dictionary_enter(&profile.process_names, object->name);
        if (!entry->number) {
            APPEND(profile.processes) = (struct process_record){.name = entry->name};
            entry->number = profile.processes.count;
        }
        process->record = (uint32_t)entry->number;
    }
    return &profile.processes.items[process->record - 1];
}

static uint64_t mix(uint64_t number) {
    number = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    number = (number ^ number >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return number ^ number >> 32;
}

void profile_activation(struct ofl_sc_process *process, int64_t nanoseconds, int64_t in_launches) {
    uint64_t time = nanoseconds > in_launches ? (uint64_t)nanoseconds : (uint64_t)in_launches + 1;
    struct process_record *record = record_of(process);
    record->activations++;
    record->time += time;
    record->time_in_launches += (uint64_t)in_launches;
    struct unit *unit = &model_graph.units.items[process->unit];
    unit->activations++;
    unit->has_processes = true;
    unit->host_time += time - (uint64_t)in_launches;
    unit->device_time += (uint64_t)in_launches;
    for (enum span span = 0; profile.path && span < SPAN_COUNT; span++) {
        struct span_record *work = &profile.spans[span];
        if (!work->times[process->unit]) {
            APPEND(work->units) = process->unit;
            work->hash += mix(process->unit);
        }
        work->times[process->unit] += time;
    }
}

void profile_use(uint32_t link, int access) {
    if (link && profile.path)
        link_add_use(&model_graph.links.items[link - 1], kernel.current->unit, access, false);
}

void profile_item(const struct ofl_sc_channel *channel, const void *value) {
    if (!channel->link)
        return;
    struct ofl_sc_bytes measure = {.is_measured = true};
    if (channel->payload)
        channel->payload->encode(&measure, value);
    model_graph.links.items[channel->link - 1].items++;
    model_graph.links.items[channel->link - 1].bytes += measure.size;
    if (channel->kind == OFL_SC_FIFO && profile.fifos[channel->link - 1].items_in_step++ == 0)
        APPEND(profile.busy_fifos) = channel->link - 1;
}

void profile_block(const struct ofl_sc_event *event) {
    const struct ofl_sc_fifo *fifo = event->channel->part;
    if (event->channel->link)
        profile.fifos[event->channel->link - 1].blocks[event == fifo->read_event]++;
}

void profile_fifo_level(const struct ofl_sc_fifo *fifo) {
    if (!fifo->channel->link)
        return;
    struct fifo_record *record = &profile.fifos[fifo->channel->link - 1];
    record->link = fifo->channel->link;
    record->size = fifo->size;
    record->peak = fifo->available > record->peak ? fifo->available : record->peak;
    record->level_sum += fifo->available > 0 ? (uint64_t)fifo->available : 0;
    record->level_count++;
}

void profile_sees_deltas(const char *what, const char *object) {
    if (profile.path && !model_graph.lock_step_reason)
        model_graph.lock_step_reason =
            format_text("'%s' %s '%s'", kernel.current->object->name, what, object);
}

void profile_stop(void) {
    profile.stopper = kernel.current->unit;
}

static struct pattern *pattern_of(enum span span) {
    struct span_record *work = &profile.spans[span];
    char key[32];
    snprintf(key, sizeof key, "%" PRIx64, work->hash);
    struct definition *entry = dictionary_find(&work->patterns, key);
    bool is_rest = !entry && work->term_count + work->units.count > MOST_TERMS;
    if (!entry)
        entry = dictionary_enter(&work->patterns, is_rest ? "rest" : key);
    if (!entry->number) {
        struct pattern pattern = {0};
        for (uint32_t i = 0; i < (is_rest ? model_graph.units.count : work->units.count); i++)
            APPEND(pattern.terms) = (struct term){.unit = is_rest ? i : work->units.items[i]};
        work->term_count += pattern.terms.count;
        APPEND(model_graph.patterns[span]) = pattern;
        entry->number = model_graph.patterns[span].count;
    }
    return &model_graph.patterns[span].items[entry->number - 1];
}

static void end_span(enum span span, uint64_t items) {
    struct span_record *work = &profile.spans[span];
    model_graph.counts[span]++;
    if (work->units.count == 0)
        return;
    struct pattern *pattern = pattern_of(span);
    pattern->count++;
    pattern->items += items;
    bool has_all =
        pattern->terms.count == model_graph.units.count && pattern->terms.count != work->units.count;
    for (uint32_t i = 0; i < work->units.count; i++) {
        struct term *term = &pattern->terms.items[has_all ? work->units.items[i] : i];
        term->time += work->times[term->unit];
        work->times[term->unit] = 0;
    }
    work->units.count = 0;
    work->hash = 0;
}

void profile_end_delta(void) {
    end_span(DELTA_CYCLE, 0);
}

void profile_end_time_step(void) {
    uint64_t fewest = profile.busy_fifos.count > 0 ? UINT64_MAX : 1;
    for (uint32_t i = 0; i < profile.busy_fifos.count; i++) {
        uint64_t *items = &profile.fifos[profile.busy_fifos.items[i]].items_in_step;
        fewest = *items < fewest ? *items : fewest;
        *items = 0;
    }
    profile.busy_fifos.count = 0;
    end_span(TIME_STEP, fewest);
}

// How far the others have got at an sc_stop depends on delta cycles, which shows unless they all feed the
// stopper.
static void judge_stop(void) {
    SCOPED bool *writes = allocate(model_graph.units.count, sizeof *writes);
    for (uint32_t i = 0; i < model_graph.links.count; i++) {
        const struct link *link = &model_graph.links.items[i];
        uint32_t writer = link_user(link, OFL_SC_WRITES);
        if (link->kind == LINK_FIFO && writer != NOT_FOUND && writer != link_user(link, OFL_SC_READS))
            writes[writer] = true;
    }
    for (uint32_t unit = 0; unit < model_graph.units.count && !model_graph.lock_step_reason; unit++)
        if (model_graph.units.items[unit].has_processes && writes[unit] == (unit == profile.stopper))
            model_graph.lock_step_reason =
                format_text("'%s' stops the run, and is not the only end of the pipeline",
                            model_graph.units.items[profile.stopper].name);
}

// A module that has only looked at a fifo's fill has to be at one of its ends.
static void seat_onlookers(void) {
    for (uint32_t i = 0; i < model_graph.links.count; i++) {
        struct link *link = &model_graph.links.items[i];
        for (uint32_t k = 0; k < link->uses.count; k++)
            if (!link->uses.items[k].access)
                link->uses.items[k].access = OFL_SC_READS;
    }
}

static int compare_times(const void *a, const void *b) {
    uint64_t left = ((const struct process_record *)a)->time;
    uint64_t right = ((const struct process_record *)b)->time;
    return (left < right) - (left > right);
}

static int compare_blocks(const void *a, const void *b) {
    const struct fifo_record *left = a;
    const struct fifo_record *right = b;
    if (!left->link || !right->link)
        return !left->link - !right->link;
    if (left->blocks[1] != right->blocks[1])
        return left->blocks[1] < right->blocks[1] ? 1 : -1;
    return left->link < right->link ? -1 : 1;
}

// The fifos in front of the slowest stage are those whose writers wait the most.
static void print_table(FILE *file) {
    if (profile.rank_count > 1)
        fprintf(file, "rank %u\n", profile.rank);
    if (profile.processes.count > 0)
        qsort(profile.processes.items, profile.processes.count, sizeof *profile.processes.items,
              compare_times);
    fprintf(file, "%-32s %10s %12s %12s\n", "process", "time", "in launches", "activations");
    for (uint32_t i = 0; i < profile.processes.count && i < ROWS_OF_TABLE; i++) {
        const struct process_record *record = &profile.processes.items[i];
        fprintf(file, "%-32s %10s %12s %12" PRIu64 "\n", record->name, time_text((double)record->time),
                time_text((double)record->time_in_launches), record->activations);
    }
    if (profile.processes.count > ROWS_OF_TABLE)
        fprintf(file, "and %u more\n", profile.processes.count - ROWS_OF_TABLE);
    qsort(profile.fifos, model_graph.links.count, sizeof *profile.fifos, compare_blocks);
    for (uint32_t i = 0; i < model_graph.links.count && i < ROWS_OF_TABLE && profile.fifos[i].link; i++) {
        const struct fifo_record *record = &profile.fifos[i];
        const struct link *link = &model_graph.links.items[record->link - 1];
        if (i == 0)
            fprintf(file, "%-32s %10s %10s %6s %5s %10s %13s %13s\n", "fifo", "items", "bytes", "depth",
                    "peak", "mean fill", "writer waits", "reader waits");
        fprintf(file, "%-32s %10" PRIu64 " %10s %6d %5d %9" PRIu64 "%% %13" PRIu64 " %13" PRIu64 "\n",
                link->name, link->items, size_text((double)link->bytes), record->size, record->peak,
                100 * record->level_sum / (record->level_count * (uint64_t)record->size), record->blocks[1],
                record->blocks[0]);
    }
}

void profile_finish(void) {
    profile_end_delta();
    profile_end_time_step();
    if (profile.file) {
        if (profile.stopper != NOT_FOUND)
            judge_stop();
        seat_onlookers();
        profile_write(profile.file, &model_graph);
        if (ferror(profile.file) | fclose(profile.file))
            say("OFL_MODEL_PROFILE: cannot write %s: %m", profile.path);
    }
    // One write keeps the tables of several ranks apart.
    SCOPED char *text = NULL;
    size_t size;
    FILE *table = profile.prints_table ? open_memstream(&text, &size) : NULL;
    if (table) {
        print_table(table);
        fclose(table);
        fputs(text, stderr);
    }
}
