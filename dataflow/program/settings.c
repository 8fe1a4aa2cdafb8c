// Parses the settings.
#include "dataflow/program/settings.h"

#include "dataflow/base/failure.h"
#include "dataflow/base/memory.h"
#include "libofl/abi/model.h"
#include "libofl/abi/public.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static const char *variable(const char *name) {
    const char *text = secure_getenv(name);
    return text && *text ? text : NULL;
}

const struct model_settings *model_settings(void) {
    static struct model_settings settings;
    static bool is_read;
    if (is_read)
        return &settings;
    is_read = true;
    settings.map_path = variable("OFL_MAP");
    settings.profile_path = variable("OFL_MODEL_PROFILE");
    const char *profile = __offload_setting("OFL_PROFILE");
    settings.prints_profile = profile && strcmp(profile, "1") == 0;
    settings.is_traced = __offload_setting("OFL_TRACE");

    const char *waits = variable("OFL_WAITS");
    settings.lists_waits = waits && strcmp(waits, "1") == 0;
    if (waits && !settings.lists_waits && strcmp(waits, "0") != 0)
        fatal("OFL_WAITS is '%s', but takes 0 or 1", waits);

    const char *seed = variable("OFL_SHUFFLE");
    char *end = NULL;
    errno = 0;
    settings.seed = seed ? strtoull(seed, &end, 10) : 0;
    if (seed && (!isdigit((unsigned char)*seed) || *end || errno))
        fatal("OFL_SHUFFLE is '%s', but takes a whole number: a seed, or 0 for the usual order", seed);
    settings.is_shuffled = settings.seed != 0;
    return &settings;
}

// stats.%r.json becomes stats.2.json. So does stats.json, on ranks after the first.
static char *name_for_rank(const char *path, unsigned rank) {
    char *name = copy_text(path);
    bool has_field = strstr(name, "%r");
    for (const char *field; (field = strstr(name, "%r"));) {
        SCOPED char *before = name;
        name = format_text("%.*s%u%s", (int)(field - before), before, rank, field + 2);
    }
    if (has_field || rank == 0 || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        return name;
    free(name);
    const char *base = basename(path);
    const char *dot = strrchr(base, '.');
    const char *ending = dot && dot != base ? dot : base + strlen(base);
    return format_text("%.*s.%u%s", (int)(ending - path), path, rank, ending);
}

void name_report_files(unsigned rank) {
    static const char *const settings[] = {"OFL_STATS", "OFL_TRACE"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        const char *path = __offload_setting(settings[i]);
        SCOPED char *name = path ? name_for_rank(path, rank) : NULL;
        if (path && strcmp(name, path) != 0)
            ofl_set_option(settings[i], name);
    }
}
