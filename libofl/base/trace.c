// Writes Chrome's trace format, which Perfetto opens: a JSON object with an array of events, whose times are
// in microseconds. Events go straight to the file, so a long run takes no memory.
#include "libofl/base/trace.h"

#include "libofl/base/clock.h"
#include "libofl/base/files.h"
#include "libofl/base/locks.h"
#include "libofl/base/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

static FILE *file;
static bool is_over;

// A child of the process that traces gets null.
static const char *trace_path(void) {
    const struct settings *settings = settings_for_reports();
    return settings ? settings->trace_file : NULL;
}

static void write_name(const char *kind, const char *name) {
    fprintf(file,
            "{\"ph\": \"M\", \"pid\": %d, \"tid\": %d, \"name\": \"%s\", \"args\": {\"name\": ", getpid(),
            gettid(), kind);
    write_json_string(file, name);
    fputs("}}", file);
}

// A child would write the events that are still in the buffer a second time.
static void drop_buffer(void) {
    if (file)
        __fpurge(file);
}

static bool open_file(const char *path) {
    if (file || is_over)
        return file;
    file = fopen(path, "we");
    if (!file) {
        note("OFL_TRACE: cannot write %s: %s", path, strerror(errno));
        is_over = true;
        return false;
    }
    pthread_atfork(NULL, NULL, drop_buffer);
    fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n", file);
    write_name("process_name", program_invocation_short_name);
    return true;
}

static void name_thread(void) {
    static _Thread_local bool is_named;
    char name[16];
    if (is_named || pthread_getname_np(pthread_self(), name, sizeof name) != 0)
        return;
    is_named = true;
    fputs(",\n", file);
    write_name("thread_name", name);
}

// The program's locale may have a decimal comma, so no number goes through %f.
static void write_time(const char *key, int64_t nanoseconds) {
    fprintf(file, ", \"%s\": %" PRId64 ".%03" PRId64, key, nanoseconds / MICROSECOND,
            nanoseconds % MICROSECOND);
}

// If it returns true, the lock is held and the event's arguments are open, for end_event to close.
static bool begin_event(const char *category, const char *name, int64_t start) {
    const char *path = trace_path();
    if (!path)
        return false;
    int64_t now = clock_now();
    lock(LOCK_TRACE);
    if (!open_file(path)) {
        unlock(LOCK_TRACE);
        return false;
    }
    name_thread();
    fprintf(file, ",\n{\"ph\": \"X\", \"pid\": %d, \"tid\": %d, \"cat\": \"%s\", \"name\": ", getpid(),
            gettid(), category);
    write_json_string(file, name);
    write_time("ts", start);
    write_time("dur", now - start);
    fputs(", \"args\": {", file);
    return true;
}

static void end_event(const struct ir_location *block) {
    if (block) {
        fputs("\"file\": ", file);
        write_json_string(file, block->file);
        fprintf(file, ", \"line\": %u", block->line);
    }
    fputs("}}", file);
    unlock(LOCK_TRACE);
}

int64_t trace_start(void) {
    return trace_path() ? clock_now() : 0;
}

void trace_span(const char *category, const char *name, int64_t start, const struct ir_location *block) {
    if (begin_event(category, name, start))
        end_event(block);
}

void trace_counted_span(const char *category, const char *name, int64_t start, const char *unit,
                        uint64_t count) {
    if (!begin_event(category, name, start))
        return;
    fprintf(file, "\"%s\": %" PRIu64, unit, count);
    end_event(NULL);
}

void trace_block(const char *what, int64_t start, const struct ir_location *block) {
    if (!trace_path())
        return;
    char name[256];
    snprintf(name, sizeof name, "%s %s:%u", what, basename(block->file), block->line);
    trace_span("launch", name, start, block);
}

// A viewer colours spans by their names, so the devices of a shared loop can be told apart.
void trace_slice(const char *processor, int64_t start, const struct ir_location *block, uint64_t begin,
                 uint64_t end) {
    if (!trace_path())
        return;
    char name[512];
    snprintf(name, sizeof name, "%s:%u on %s", basename(block->file), block->line, processor);
    if (!begin_event("run", name, start))
        return;
    fputs("\"device\": ", file);
    write_json_string(file, processor);
    fprintf(file, ", \"first iteration\": %" PRIu64 ", \"iterations\": %" PRIu64 ", ", begin, end - begin);
    end_event(block);
}

void trace_level(const char *name, uint64_t level) {
    const char *path = trace_path();
    if (!path)
        return;
    lock(LOCK_TRACE);
    if (open_file(path)) {
        fprintf(file, ",\n{\"ph\": \"C\", \"pid\": %d, \"name\": ", getpid());
        write_json_string(file, name);
        write_time("ts", clock_now());
        fprintf(file, ", \"args\": {\"items\": %" PRIu64 "}}", level);
    }
    unlock(LOCK_TRACE);
}

void trace_finish(void) {
    const char *path = trace_path();
    if (!path)
        return;
    lock(LOCK_TRACE);
    if (open_file(path)) {
        fputs("\n]}\n", file);
        if (!close_written(file))
            note("OFL_TRACE: cannot write %s: %s", path, strerror(errno));
    }
    file = NULL;
    is_over = true;
    unlock(LOCK_TRACE);
}
