// The OFL_* variables, and ofl_set_option.
#pragma once

#include "libofl/abi/abi.h"
#include "libofl/base/errors.h"

// What OFL_DISABLE can turn off in the runtime. settings.c has their names.
enum optimisation {
    OPTIMISATION_PERSISTENT_KERNEL = 1 << 0,
    OPTIMISATION_REGISTER_CAPS = 1 << 1,
    OPTIMISATION_TRIALS = 1 << 2,
    OPTIMISATION_TRACKING = 1 << 3,
    OPTIMISATION_SHADOWS = 1 << 4,
    OPTIMISATION_QUEUEING = 1 << 5,
    OPTIMISATION_FAST_PATH = 1 << 6,
};

// The settings that running needs.
struct run_settings {
    uint64_t stack_bytes; // OFL_STACK, or 0 for the default
    uint64_t cache_bytes; // OFL_CACHE_SIZE, or 0 for no cap
    uint32_t disabled;    // of enum optimisation
    bool is_lazy;         // OFL_WRITE_BACK
    bool check_races;
    bool is_profiled; // OFL_PROFILE
};

// A text that is not set is null. Paths are absolute, so that the program may change its directory.
struct settings {
    const char *device;
    bool avoids_opencl; // the device is "host" or "serial"
    bool forces_generic_backend;
    enum offload_cache cache;
    struct run_settings run;
    uint64_t host_threads;    // 0 for one on each core
    uint32_t build_processes; // that may compile in the background at once; 0 to compile in this process
    bool check_dma;
    bool profile;
    bool verify;
    bool ignores_ranges;
    uint64_t disabled_passes; // as in compile_options
    enum { WORK_GROUPS_DEFAULT, WORK_GROUPS_ON, WORK_GROUPS_OFF } work_groups;
    const char *stats_file;
    const char *trace_file;
    const char *dump_folder;
    const char *dump_after;
    const char *program_cache; // null if there is none
};

// Reads the settings at the first call that succeeds; they never change after it. Returns null if one is bad.
const struct settings *settings_fix(struct failure *failure);
// The same for the reports at exit. A bad setting has its default; a child of fork gets null unless it fixed
// them itself.
const struct settings *settings_for_reports(void);

// The text of a setting as it stands, or null. This does not fix the settings.
const char *setting_text(const char *variable);

// "direct", "paged" and so on.
const char *cache_name(enum offload_cache cache);
