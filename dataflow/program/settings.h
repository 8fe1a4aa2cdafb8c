// The environment variables of a model. docs/dataflow.md lists them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A path that is not set is null.
struct model_settings {
    const char *map_path;
    const char *profile_path;
    bool prints_profile;
    bool is_traced;
    bool lists_waits;
    bool is_shuffled;
    uint64_t seed;
};

// Reads them at the first call. A bad one is fatal.
const struct model_settings *model_settings(void);
// Gives the files of OFL_STATS and OFL_TRACE this rank's names.
void name_report_files(unsigned rank);
