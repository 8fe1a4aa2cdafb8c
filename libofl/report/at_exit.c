// The reports are written by a destructor, after the program's own exit functions have made their launches.
#include "libofl/base/files.h"
#include "libofl/base/trace.h"
#include "libofl/build/tuning.h"
#include "libofl/report/profile.h"
#include "libofl/report/statistics.h"

#include <errno.h>
#include <string.h>

static void write_statistics(const char *path) {
    FILE *file = fopen(path, "we");
    if (file)
        statistics_write(file);
    if (!file || !close_written(file))
        note("OFL_STATS: cannot write %s: %s", path, strerror(errno));
}

__attribute__((destructor(101))) static void write_reports(void) {
    static atomic_flag is_written = ATOMIC_FLAG_INIT;
    const struct settings *settings = settings_for_reports();
    if (!settings || atomic_flag_test_and_set(&is_written))
        return;
    // A run that has called exit never returns to be counted.
    const struct run *unfinished = run_being_served;
    if (unfinished)
        statistics_count_traffic(((struct build *)unfinished->program)->block, &unfinished->counters);
    if (settings->stats_file)
        write_statistics(settings->stats_file);
    if (settings->profile)
        profile_print(stderr);
    trace_finish();
    tuning_store_all();
}

__attribute__((constructor(101))) static void report_at_fatal_exit(void) {
    call_before_fatal_exit(write_reports);
}
