// Parses the settings. Each has a parser that stores its value, and a phrase that says what it takes.
#include "libofl/abi/public.h"

#include "libofl/base/files.h"
#include "libofl/base/locks.h"
#include "libofl/base/pool.h"
#include "libofl/base/settings.h"
#include "plugin/compiler/compile.h"

#include <ctype.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_STACK_BYTES = 1 << 30,
    MOST_HOST_THREADS = 1000,
    MOST_BUILD_PROCESSES = 32,
    // Each has a context of its own, which takes hundreds of megabytes of a GPU.
    USUAL_BUILD_PROCESSES = 4
};

struct parse {
    struct settings settings;
    struct arena arena;       // for the texts that the settings point to
    const char *const *texts; // one for each option, or null
    struct failure *failure;
};

const char *cache_name(enum offload_cache cache) {
    static const char *const names[] = {"default", "direct", "paged", "assoc", "stream"};
    return names[cache];
}

static bool parse_switch(const char *text, bool *on) {
    *on = strcmp(text, "1") == 0;
    return *on || strcmp(text, "0") == 0;
}

// size = digits ["K" | "M" | "G"]
static bool parse_size(const char *text, uint64_t *bytes) {
    static const char suffixes[] = "KMG";
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;
    if (errno || end[suffix ? 1 : 0] || number == 0 || number > UINT64_MAX >> shift)
        return false;
    *bytes = number << shift;
    return true;
}

static bool parse_path(struct parse *parse, const char *text, const char **path) {
    char folder[PATH_MAX];
    if (*text == '/' || !getcwd(folder, sizeof folder))
        *path = arena_string(&parse->arena, text);
    else
        *path = arena_format(&parse->arena, "%s/%s", folder, text);
    return true;
}

static bool parse_device(struct parse *parse, const char *text) {
    parse->settings.device = arena_string(&parse->arena, text);
    parse->settings.avoids_opencl = strcmp(text, "host") == 0 || strcmp(text, "serial") == 0;
    return *text != ',' && text[strlen(text) - 1] != ',' && !strstr(text, ",,");
}

static bool parse_backend(struct parse *parse, const char *text) {
    parse->settings.forces_generic_backend = strcmp(text, "generic") == 0;
    return parse->settings.forces_generic_backend || strcmp(text, "auto") == 0;
}

static bool parse_cache(struct parse *parse, const char *text) {
    for (enum offload_cache cache = OFFLOAD_CACHE_DIRECT; cache <= OFFLOAD_CACHE_STREAM; cache++) {
        if (strcmp(text, cache_name(cache)) == 0) {
            parse->settings.cache = cache;
            return true;
        }
    }
    return false;
}

static bool parse_cache_size(struct parse *parse, const char *text) {
    return parse_size(text, &parse->settings.run.cache_bytes);
}

static bool parse_stack(struct parse *parse, const char *text) {
    uint64_t *bytes = &parse->settings.run.stack_bytes;
    return parse_size(text, bytes) && *bytes <= MOST_STACK_BYTES;
}

static bool parse_host_threads(struct parse *parse, const char *text) {
    uint64_t *count = &parse->settings.host_threads;
    return parse_size(text, count) && *count <= MOST_HOST_THREADS;
}

static bool parse_build_processes(struct parse *parse, const char *text) {
    uint64_t count = 0;
    bool valid = strcmp(text, "0") == 0 || (parse_size(text, &count) && count <= MOST_BUILD_PROCESSES);
    parse->settings.build_processes = (uint32_t)count;
    return valid;
}

static bool parse_check(struct parse *parse, const char *text) {
    bool both = strcmp(text, "races,dma") == 0 || strcmp(text, "dma,races") == 0;
    parse->settings.run.check_races = both || strcmp(text, "races") == 0;
    parse->settings.check_dma = both || strcmp(text, "dma") == 0;
    return parse->settings.run.check_races || parse->settings.check_dma;
}

static bool parse_profile(struct parse *parse, const char *text) {
    bool valid = parse_switch(text, &parse->settings.profile);
    parse->settings.run.is_profiled = parse->settings.profile;
    return valid;
}

static bool parse_verify(struct parse *parse, const char *text) {
    return parse_switch(text, &parse->settings.verify);
}

static bool parse_work_groups(struct parse *parse, const char *text) {
    bool is_on = strcmp(text, "on") == 0;
    parse->settings.work_groups = is_on ? WORK_GROUPS_ON : WORK_GROUPS_OFF;
    return is_on || strcmp(text, "off") == 0;
}

// Holding a page back can always be told, if only by mincore or mremap, so `auto` writes back at the join.
static bool parse_write_back(struct parse *parse, const char *text) {
    parse->settings.run.is_lazy = strcmp(text, "lazy") == 0;
    return parse->settings.run.is_lazy || strcmp(text, "auto") == 0 || strcmp(text, "eager") == 0;
}

static bool parse_ranges(struct parse *parse, const char *text) {
    parse->settings.ignores_ranges = strcmp(text, "off") == 0;
    return parse->settings.ignores_ranges || strcmp(text, "on") == 0;
}

// In the order of enum optimisation.
static const char *optimisation_name(uint32_t number) {
    static const char *const names[] = {"persistent_kernel", "register_caps", "trials",   "tracking",
                                        "shadows",           "queueing",      "fast_path"};
    return number < sizeof names / sizeof *names ? names[number] : NULL;
}

// Returns 0 if none has the name.
static uint64_t named_bit(const char *(*name_of)(uint32_t), const char *name) {
    for (uint32_t i = 0; name_of(i); i++)
        if (strcmp(name_of(i), name) == 0)
            return UINT64_C(1) << i;
    return 0;
}

static bool parse_disable(struct parse *parse, const char *text) {
    struct settings *settings = &parse->settings;
    char *rest = arena_format(&parse->arena, "%s", text);
    for (const char *name; (name = strtok_r(rest, ", ", &rest));) {
        uint64_t pass = named_bit(compile_optional_pass, name);
        uint32_t optimisation = (uint32_t)named_bit(optimisation_name, name);
        settings->disabled_passes |= pass;
        settings->run.disabled |= optimisation;
        if (pass || optimisation)
            continue;
        struct text known = {0};
        for (uint32_t i = 0; compile_optional_pass(i); i++)
            text_format(&parse->arena, &known, " %s", compile_optional_pass(i));
        for (uint32_t i = 0; optimisation_name(i); i++)
            text_format(&parse->arena, &known, " %s", optimisation_name(i));
        return fail(parse->failure, OFL_ERROR_USAGE, "OFL_DISABLE has '%s', which is none of:%s", name,
                    known.bytes);
    }
    return true;
}

static bool parse_stats(struct parse *parse, const char *text) {
    return parse_path(parse, text, &parse->settings.stats_file);
}

static bool parse_trace(struct parse *parse, const char *text) {
    return parse_path(parse, text, &parse->settings.trace_file);
}

static bool parse_dump(struct parse *parse, const char *text) {
    return parse_path(parse, text, &parse->settings.dump_folder);
}

static bool parse_dump_after(struct parse *parse, const char *text) {
    parse->settings.dump_after = arena_string(&parse->arena, text);
    return true;
}

static bool parse_program_cache(struct parse *parse, const char *text) {
    parse->settings.program_cache = NULL;
    return strcmp(text, "off") == 0 || parse_path(parse, text, &parse->settings.program_cache);
}

static const struct option {
    const char *variable;
    bool (*parse)(struct parse *parse, const char *text);
    const char *takes;
} options[] = {
    {"OFL_DEVICE", parse_device,
     "gpu, gpu:1, cpu, best, host, serial, part of a device's name, or a list with commas"},
    {"OFL_BACKEND", parse_backend, "auto or generic"},
    {"OFL_CACHE", parse_cache, "direct, paged, assoc or stream"},
    {"OFL_CACHE_SIZE", parse_cache_size, "a number of bytes above 0, such as 1048576 or 64M"},
    {"OFL_WRITE_BACK", parse_write_back, "auto, lazy or eager"},
    {"OFL_STACK", parse_stack, "a number of bytes from 1 to 1G, such as 65536 or 64K"},
    {"OFL_HOST_THREADS", parse_host_threads, "a number from 1 to 1000"},
    {"OFL_BUILD_PROCESSES", parse_build_processes, "a number from 0 to 32"},
    {"OFL_CHECK", parse_check, "races, dma, or both with a comma"},
    {"OFL_PROFILE", parse_profile, "0 or 1"},
    {"OFL_STATS", parse_stats, "a file"},
    {"OFL_TRACE", parse_trace, "a file"},
    {"OFL_DUMP", parse_dump, "a folder"},
    {"OFL_PROGRAM_CACHE", parse_program_cache, "a folder, or off"},
    {"OFL_DUMP_AFTER", parse_dump_after, "the name of a pass, or all"},
    {"OFL_VERIFY", parse_verify, "0 or 1"},
    {"OFL_WORK_GROUPS", parse_work_groups, "on or off"},
    {"OFL_RANGES", parse_ranges, "on or off"},
    {"OFL_DISABLE", parse_disable, "names of optimisations, with commas"},
};

enum { OPTION_COUNT = sizeof options / sizeof *options };

static char *overrides[OPTION_COUNT];
static struct parse parsed;
static atomic_bool is_fixed;
static atomic_uint fixed_at_depth;

static const char *default_program_cache(struct arena *arena) {
    char caches[PATH_MAX];
    return find_user_caches(caches) ? arena_format(arena, "%s/ofl", caches) : NULL;
}

static bool parse_texts(void *argument) {
    struct parse *parse = argument;
    parse->settings.program_cache = default_program_cache(&parse->arena);
    parse->settings.build_processes =
        core_count() < USUAL_BUILD_PROCESSES ? core_count() : USUAL_BUILD_PROCESSES;
    bool valid = true;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const char *text = parse->texts[i];
        if (text && *text && !options[i].parse(parse, text))
            valid = fail(parse->failure, OFL_ERROR_USAGE, "%s is '%s', but takes %s", options[i].variable,
                         text, options[i].takes);
    }
    return valid;
}

static bool parse_all(struct parse *parse, const char *const *texts, struct failure *failure) {
    arena_release(&parse->arena);
    *parse = (struct parse){.texts = texts, .failure = failure};
    bool valid = with_arenas(&parse->arena, NULL, parse_texts, parse, failure);
    parse->texts = NULL;
    parse->failure = NULL;
    return valid;
}

const struct settings *settings_fix(struct failure *failure) {
    if (is_fixed)
        return &parsed.settings;
    lock(LOCK_SETTINGS);
    const char *texts[OPTION_COUNT];
    for (size_t i = 0; i < OPTION_COUNT; i++)
        texts[i] = overrides[i] ? overrides[i] : secure_getenv(options[i].variable);
    if (!is_fixed && parse_all(&parsed, texts, failure)) {
        fixed_at_depth = fork_depth();
        is_fixed = true;
    }
    unlock(LOCK_SETTINGS);
    return is_fixed ? &parsed.settings : NULL;
}

const struct settings *settings_for_reports(void) {
    if (fixed_at_depth != fork_depth())
        return NULL;
    struct failure ignored = {0};
    settings_fix(&ignored);
    return &parsed.settings;
}

static const struct option *find_option(const char *name) {
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const char *variable = options[i].variable;
        if (strcmp(name, variable) == 0 || strcmp(name, variable + strlen("OFL_")) == 0)
            return &options[i];
    }
    return NULL;
}

const char *setting_text(const char *variable) {
    const struct option *option = find_option(variable);
    lock(LOCK_SETTINGS);
    const char *text = overrides[option - options] ? overrides[option - options] : secure_getenv(variable);
    unlock(LOCK_SETTINGS);
    return text && *text ? text : NULL;
}

static bool set_option(const char *name, const char *value, struct failure *failure) {
    const struct option *option = name ? find_option(name) : NULL;
    if (!option)
        return fail(failure, OFL_ERROR_USAGE, "ofl_set_option: there is no setting '%s'", name ? name : "");
    if (is_fixed)
        return fail(failure, OFL_ERROR_USAGE, "ofl_set_option: %s must be set before the first launch", name);
    struct parse trial = {0};
    const char *texts[OPTION_COUNT] = {0};
    texts[option - options] = value;
    bool valid = parse_all(&trial, texts, failure);
    arena_release(&trial.arena);
    if (!valid)
        return false;
    char *copy = strdup(value ? value : "");
    if (!copy)
        return fail_for_memory(failure);
    free(overrides[option - options]);
    overrides[option - options] = copy;
    return true;
}

int ofl_set_option(const char *name, const char *value) {
    struct failure failure = {0};
    lock(LOCK_SETTINGS);
    bool done = set_option(name, value, &failure);
    unlock(LOCK_SETTINGS);
    return done ? OFL_OK : report_refusal(&failure);
}
