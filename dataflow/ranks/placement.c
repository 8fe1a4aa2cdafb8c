// Every rank elaborates the whole model and maps it. They compare a hash of the two, and each keeps its
// share.
#include "dataflow/ranks/placement.h"

#include "dataflow/base/failure.h"
#include "dataflow/mapper/lines.h"
#include "dataflow/mapper/profile_file.h"
#include "dataflow/model/objects.h"
#include "dataflow/model/waveforms.h"
#include "dataflow/ranks/job.h"
#include "dataflow/ranks/routes.h"
#include "dataflow/scheduler/processes.h"
#include "dataflow/watch/model_graph.h"

#include <string.h>

struct map placement;

// Returns whether there is a map. The text is cut up.
static bool apply_map(char *path, char *text) {
    if (*path && is_profile(text))
        profile_read(&model_graph, path, text, true);
    else if (*path)
        map_read(&placement, &model_graph, path, text);
    return *path;
}

// The path, and then the text. Rank 0 sends both, so other machines need neither the file nor the setting.
static struct ofl_sc_bytes fetch_map(const char *path) {
    struct ofl_sc_bytes message = {0};
    if (job.rank > 0) {
        const struct ofl_sc_cursor *parcel = await_record(0, RECORD_MAP);
        ofl_sc_put(&message, parcel->at, (size_t)(parcel->end - parcel->at));
        return message;
    }
    SCOPED char *text = path ? read_text_file(path) : copy_text("");
    put_text(&message, path ? path : "");
    put_text(&message, text);
    return message;
}

// Nothing shows who uses these. Signals need no such care, as their values can go to every rank.
static const struct link *find_open_link(void) {
    for (uint32_t i = 0; i < model_graph.links.count; i++) {
        const struct link *link = &model_graph.links.items[i];
        bool lacks_end =
            link_user(link, OFL_SC_READS) == NOT_FOUND || link_user(link, OFL_SC_WRITES) == NOT_FOUND;
        if (link->kind != LINK_SIGNAL && !link->has_owner && lacks_end)
            return link;
    }
    return NULL;
}

static uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t hash_model(void) {
    uint64_t hash =
        hash_bytes(UINT64_C(0xcbf29ce484222325), placement.ranks, model_graph.units.count * sizeof(uint32_t));
    hash = hash_bytes(hash, &placement.mode, sizeof placement.mode);
    hash = hash_bytes(hash, &kernel.femtoseconds_of_tick, sizeof kernel.femtoseconds_of_tick);
    for (uint32_t i = 0; i < processes.count; i++) {
        const char *name = ((const struct ofl_sc_process *)processes.items[i])->object->name;
        hash = hash_bytes(hash, name, strlen(name) + 1);
    }
    for (uint32_t i = 0; i < objects[OFL_SC_CHANNEL].count; i++) {
        const struct ofl_sc_channel *channel =
            ((const struct ofl_sc_object *)objects[OFL_SC_CHANNEL].items[i])->part;
        size_t sizes[] = {
            channel->payload ? channel->payload->size : 0,
            channel->kind == OFL_SC_FIFO ? (size_t)((const struct ofl_sc_fifo *)channel->part)->size : 0};
        hash = hash_bytes(hash, sizes, sizeof sizes);
    }
    for (uint32_t i = 0; i < model_graph.links.count; i++) {
        const struct link *link = &model_graph.links.items[i];
        hash = hash_bytes(hash, link->name, strlen(link->name) + 1);
        for (uint32_t k = 0; k < link->uses.count; k++)
            hash = hash_bytes(hash, (uint32_t[]){link->uses.items[k].unit, link->uses.items[k].access},
                              2 * sizeof(uint32_t));
    }
    return hash;
}

static void compare_models(void) {
    uint64_t hash = hash_model();
    if (job.rank > 0) {
        send_control(0, RECORD_HASH, &hash, sizeof hash);
        await_record(0, RECORD_HASH);
        return;
    }
    for (unsigned rank = 1; rank < job.size; rank++) {
        uint64_t its_hash;
        GET(await_record(rank, RECORD_HASH), its_hash);
        if (its_hash != hash)
            fatal("rank %u has built another model than rank 0; each has to run the same program with the "
                  "same input",
                  rank);
    }
    for (unsigned rank = 1; rank < job.size; rank++)
        send_control(rank, RECORD_HASH, NULL, 0);
}

static void keep_own_share(void) {
    SCOPED bool *is_active = allocate(job.size, sizeof *is_active);
    is_active[0] = true;
    for (uint32_t unit = 0; unit < model_graph.units.count; unit++)
        is_active[placement.ranks[unit]] |= model_graph.units.items[unit].has_processes;
    // A unit with no process and no tie to one has nothing to run.
    for (uint32_t unit = 0; unit < model_graph.units.count; unit++)
        placement.ranks[unit] = is_active[placement.ranks[unit]] ? placement.ranks[unit] : 0;
    job.is_idle = !is_active[job.rank];
    for (unsigned rank = 0; rank < job.size && !job.is_idle; rank++)
        if (is_active[rank] && rank != job.rank)
            APPEND(job.peers) = rank;
    for (uint32_t i = 0; i < processes.count; i++) {
        struct ofl_sc_process *process = processes.items[i];
        if (process->drives_clock ? job.is_idle : placement.ranks[process->unit] != job.rank)
            process->waits = WAITS_FOREVER;
    }
    top_level_runs_elsewhere = job.rank > 0;
}

void place_model(const char *path) {
    if (job.size > MOST_RANKS)
        fatal("the job has %u ranks, and the limit is %d", job.size, MOST_RANKS);
    model_graph.lock_step_reason = find_lock_step_reason();
    placement = map_begin(&model_graph, job.size);
    struct ofl_sc_bytes message = fetch_map(path);
    SCOPED char *fetched = message.data;
    SCOPED char *text = copy_text(fetched + strlen(fetched) + 1);
    bool has_map = apply_map(fetched, text);
    const struct link *open = has_map ? NULL : find_open_link();
    if (open) {
        memset(placement.ranks, 0, model_graph.units.count * sizeof *placement.ranks);
        if (job.rank == 0)
            say("no port shows who uses '%s', so all modules stay on rank 0. To spread them, run once on one "
                "rank with "
                "OFL_MODEL_PROFILE=FILE, and then set OFL_MAP=FILE",
                open->name);
    }
    map_complete(&placement, &model_graph, &shared_memory);
    // Only now, so that one rank alone complains of a map that is wrong.
    for (unsigned rank = 1; job.rank == 0 && rank < job.size; rank++)
        send_control(rank, RECORD_MAP, message.data, message.size);
    keep_own_share();
    if (job.peers.count > 0)
        waveforms_mark_signals();
    routes_build(&placement);
    compare_models();
}

unsigned rank_of_object(const struct ofl_sc_object *object) {
    uint32_t unit = unit_of(object);
    return unit == NOT_FOUND ? 0 : placement.ranks[unit];
}
