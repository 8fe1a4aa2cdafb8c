// The scheduler's state, and its reports.
#include "dataflow/scheduler/kernel.h"

#include "dataflow/base/dictionary.h"
#include "dataflow/base/failure.h"

#include <stdio.h>
#include <string.h>

struct ofl_sc_kernel kernel = {
    .updates = OFL_SC_NO_UPDATES,
    .ready = {{.end = &kernel.ready[0].first}, {.end = &kernel.ready[1].first}},
    .status = OFL_SC_ELABORATION,
    .ticks_of_unit = {1e-3, 1, 1e3, 1e6, 1e9, 1e12},
    .femtoseconds_of_tick = 1000,
    .default_time_unit = 1000,
};

struct watcher watcher;
const struct ofl_sc_language *language;

void report(enum severity severity, enum ofl_sc_message message, const char *file, int line,
            const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SCOPED char *text = format_text_from(format, arguments);
    va_end(arguments);
    language->report((int)severity, message, text, file, line);
}

void ofl_sc_deprecated(const char *text) {
    static void *said;
    if (dictionary_enter(&said, text)->number++ == 0)
        REPORT(INFO, IEEE_1666_DEPRECATION, "%s", text);
}

void ofl_sc_log(const char *name, const char *time, const char *text) {
    static char *open_name;
    static FILE *file;
    if (!open_name || strcmp(name, open_name) != 0) {
        if (file)
            fclose(file);
        free(open_name);
        open_name = copy_text(name);
        file = fopen(name, "we");
        if (!file)
            say("cannot write the report log %s: %m", name);
    }
    if (file) {
        fprintf(file, "%s: %s\n", time, text);
        fflush(file);
    }
}

void ofl_sc_refuse_offloaded(const char *what, const struct ofl_sc_object *object) {
    const char *process = kernel.current ? kernel.current->object->name : "sc_main";
    fatal("'%s' %s%s%s%s inside an offloaded loop or block; do that before or after it", process, what,
          object ? " '" : "", object ? object->name : "", object ? "'" : "");
}
