// A pipeline of stages for a [[spar::ToStream]] loop.
//
//   source -> queue -> stage -> queue -> ... -> stage -> queue -> back to the source, to be filled again
//
// What travels is a batch of items. The source keeps only a window of batches in flight, which holds it back
// behind a slow stage. An exception stops the stream at its item: the earlier ones still finish, as they
// would have in a plain loop, and the later ones are only destroyed.
#include "libofl/abi/public.h"

#include "libofl/base/clock.h"
#include "libofl/base/exceptions.h"
#include "libofl/base/large_stack.h"
#include "libofl/base/pool.h"
#include "libofl/base/settings.h"
#include "libofl/base/sizes.h"
#include "libofl/base/trace.h"
#include "libofl/launch/stand_in.h"
#include "libofl/stream/stage.h"
#include "libofl/stream/visit.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, MOST_REPLICAS = 4096, WIDEST_WINDOW = 1024 };

// A window that passes sooner than this is too narrow to pay for the threads' taking turns.
#define SHORT_WINDOW (250 * MICROSECOND)
#define LONG_WINDOW (8 * SHORT_WINDOW)

struct stream_stage {
    struct stage threads;
    struct stream *stream;
    struct stage_code code;
    struct launch *launcher;
    uint32_t replicas;
};

// What only the source's thread touches.
struct source {
    struct batch *filling;
    struct batch *spare;
    uint64_t sent;
    uint64_t returned;
    uint64_t window;
    uint64_t narrowest_window;
    uint64_t window_end; // the value of `returned` at which the window is next timed
    int64_t window_start_time;
};

struct stream {
    const char *file;
    uint32_t line;
    size_t item_bytes;
    size_t alignment;
    size_t batch_size;
    void (*destroy)(void *item);
    void (*retire)(void *item); // may be null
    bool is_serial;
    bool is_traced;
    struct queue *first_queue;
    struct queue *last_queue;

    struct stop stop;

    _Alignas(CACHE_LINE) struct source source;
    uint32_t stage_count;
    struct stream_stage stages[];
};

static void for_each_item(const struct stream *stream, const struct batch *batch, void (*function)(void *)) {
    for (size_t index = 0; index < batch->count; index++)
        function(batch->items + index * stream->item_bytes);
}

static void trace_stage(const struct stream_stage *stage, const struct batch *batch, int64_t start) {
    const struct stream *stream = stage->stream;
    char name[256];
    snprintf(name, sizeof name, "stage %td of %s:%u", stage - stream->stages + 1, basename(stream->file),
             stream->line);
    trace_counted_span("stream", name, start, "first item", batch->first_item);
}

static void work_on_batch(void *context, void *batch) {
    const struct stream_stage *stage = context;
    const struct stream *stream = stage->stream;
    int64_t start = stream->is_traced ? clock_now() : 0;
    visit_batch(&stage->code, batch);
    if (stream->is_traced)
        trace_stage(stage, batch, start);
    if (stage == &stream->stages[stream->stage_count - 1])
        for_each_item(stream, batch, stream->destroy);
}

static void take_back(struct stream *stream, struct batch *batch) {
    if (stream->retire)
        for_each_item(stream, batch, stream->retire);
    batch->next_spare = stream->source.spare;
    stream->source.spare = batch;
}

static void adjust_window(struct source *source) {
    int64_t now = clock_now();
    int64_t time = now - source->window_start_time;
    if (time < SHORT_WINDOW && 2 * source->window <= WIDEST_WINDOW)
        source->window *= 2;
    else if (time > LONG_WINDOW && source->window > source->narrowest_window)
        source->window /= 2;
    source->window_start_time = now;
    source->window_end = source->returned + source->window;
}

static void wait_until_in_flight(struct stream *stream, uint64_t most) {
    struct source *source = &stream->source;
    while (source->sent - source->returned > most)
        take_back(stream, queue_take(stream->last_queue, source->returned++));
}

static struct batch *allocate_batch(const struct stream *stream) {
    if (stream->batch_size > PTRDIFF_MAX / 2 / (stream->item_bytes + sizeof(void *)))
        return NULL;
    size_t header_bytes =
        round_up(sizeof(struct batch) + stream->batch_size * sizeof(void *), stream->alignment);
    size_t boundary = stream->alignment > CACHE_LINE ? stream->alignment : CACHE_LINE;
    struct batch *batch =
        aligned_alloc(boundary, round_up(header_bytes + stream->batch_size * stream->item_bytes, boundary));
    if (batch)
        batch->items = (char *)batch + header_bytes;
    return batch;
}

static struct batch *take_empty_batch(struct stream *stream) {
    struct source *source = &stream->source;
    wait_until_in_flight(stream, source->window - 1);
    if (source->returned >= source->window_end)
        adjust_window(source);
    struct batch *batch = source->spare;
    if (!batch)
        return allocate_batch(stream);
    source->spare = batch->next_spare;
    return batch;
}

static void send_batch(struct stream *stream) {
    struct source *source = &stream->source;
    struct batch *batch = source->filling;
    source->filling = NULL;
    batch->first_item = source->sent * stream->batch_size;
    batch->live_count = batch->count;
    if (!stream->is_serial) {
        queue_put(stream->first_queue, source->sent++, batch);
        return;
    }
    for (uint32_t index = 0; index < stream->stage_count; index++)
        work_on_batch(&stream->stages[index], batch);
    source->returned = ++source->sent;
    take_back(stream, batch);
}

// Waits for the stages and frees all but the stream itself, which may be only partly built.
static void finish_stream(struct stream *stream) {
    if (stream->first_queue)
        queue_end(stream->first_queue, stream->source.sent);
    for (uint32_t index = 0; index < stream->stage_count; index++)
        stage_join(&stream->stages[index].threads);
    wait_until_in_flight(stream, 0);
    queue_destroy(stream->first_queue);
    for (uint32_t index = 0; index < stream->stage_count; index++) {
        queue_destroy(stream->stages[index].threads.output);
        free(stream->stages[index].code.closure);
        stand_in_close(stream->stages[index].launcher);
    }
    for (struct batch *batch = stream->source.spare, *next = NULL; batch; batch = next) {
        next = batch->next_spare;
        free(batch);
    }
    pthread_mutex_destroy(&stream->stop.lock);
}

static bool read_stage(struct stream *stream, struct stream_stage *stage, va_list *arguments,
                       struct failure *failure) {
    uint32_t flags = va_arg(*arguments, uint32_t);
    int64_t replicas = va_arg(*arguments, int64_t);
    stage->stream = stream;
    stage->code = (struct stage_code){.run = va_arg(*arguments, offload_stage *),
                                      .item_bytes = stream->item_bytes,
                                      .takes_batches = flags & OFFLOAD_STAGE_TAKES_BATCHES,
                                      .stop = &stream->stop};
    const void *closure = va_arg(*arguments, const void *);
    size_t closure_bytes = va_arg(*arguments, size_t);
    if (flags & OFFLOAD_STAGE_ON_EACH_CORE)
        replicas = core_count();
    if (replicas < 1 || replicas > MOST_REPLICAS)
        return fail(failure, OFL_ERROR_USAGE, "spar::Replicate must be from 1 to %d, not %" PRId64,
                    MOST_REPLICAS, replicas);
    stage->replicas = (uint32_t)replicas;
    if (flags & OFFLOAD_STAGE_HOLDS_SOURCE) {
        stream->is_serial = true;
        stream->batch_size = 1;
    }
    // A single replica may count on having one item at a time.
    stage->code.gathers = (flags & OFFLOAD_STAGE_GATHERS) && !stream->is_serial &&
                          (replicas > 1 || (flags & OFFLOAD_STAGE_ON_EACH_CORE));
    stage->code.closure = malloc(closure_bytes);
    if (!stage->code.closure)
        return fail_for_memory(failure);
    memcpy(stage->code.closure, closure, closure_bytes);
    return true;
}

// A stage reads this thread's thread-local variables, and a copy of one may not do. And this thread cannot
// lend a mutex that it holds, since it goes on as the source.
static const char *need_of_own_thread(const struct launch *launcher) {
    if (!launcher || launcher->is_tied_to_thread)
        return "uses a thread-local object of that thread's";
    const struct closure *closure = launcher->closure;
    if (closure && (closure->needs.takes_owned_locks || closure->needs.host_takes_owned_locks))
        return "may lock a recursive mutex that this thread holds";
    return NULL;
}

static void bind_stages(void *argument) {
    static atomic_flag has_said = ATOMIC_FLAG_INIT;
    struct stream *stream = argument;
    for (uint32_t index = 0; index < stream->stage_count && !stream->is_serial; index++) {
        struct stream_stage *stage = &stream->stages[index];
        stage->launcher = stand_in_open(stage->code.run);
        const char *need = need_of_own_thread(stage->launcher);
        stream->is_serial = need;
        if (need && !atomic_flag_test_and_set(&has_said))
            note("%s:%u: this stream runs on its own thread: a stage %s", stream->file, stream->line, need);
    }
    for (uint32_t index = 0; index < stream->stage_count && stream->is_serial; index++)
        stream->stages[index].code.gathers = false;
}

static bool start_stages(struct stream *stream, struct failure *failure) {
    // Each thread has one batch to work on and one waiting.
    uint32_t window = 2;
    for (uint32_t index = 0; index < stream->stage_count; index++)
        window += 2 * stream->stages[index].replicas;
    stream->source.window = window;
    stream->source.narrowest_window = window;
    if (stream->is_serial)
        return true;
    uint32_t capacity = window > WIDEST_WINDOW ? window : WIDEST_WINDOW;
    stream->first_queue = queue_create(capacity);
    stream->last_queue = stream->first_queue;
    for (uint32_t index = 0; index < stream->stage_count; index++) {
        struct stream_stage *stage = &stream->stages[index];
        stage->threads = (struct stage){.input = stream->last_queue,
                                        .output = queue_create(capacity),
                                        .work = work_on_batch,
                                        .context = stage,
                                        .launcher = stage->launcher};
        snprintf(stage->threads.name, sizeof stage->threads.name, "ofl stage %hu", (uint16_t)(index + 1));
        stream->last_queue = stage->threads.output;
        if (!stage->threads.input || !stage->threads.output)
            return fail_for_memory(failure);
        if (!stage_start(&stage->threads, stage->replicas))
            return fail(failure, OFL_ERROR_MEMORY, "cannot start a thread for a stage of the stream");
    }
    return true;
}

static bool build_stream(struct stream *stream, va_list *stages, struct failure *failure) {
    const struct settings *settings = settings_fix(failure);
    if (!settings)
        return false;
    stream->is_serial = settings->device && strcmp(settings->device, "serial") == 0;
    stream->is_traced = settings->trace_file;
    exceptions_find_runtime();
    for (uint32_t index = 0; index < stream->stage_count; index++)
        if (!read_stage(stream, &stream->stages[index], stages, failure))
            return false;
    call_on_large_stack(bind_stages, stream);
    return start_stages(stream, failure);
}

static void *report(struct failure *failure, const char *file, uint32_t line) {
    failure_locate(failure, file, line);
    report_fatal(failure);
    return NULL;
}

EXPORT void *__offload_stream_open(const char *file, uint32_t line, size_t item_bytes, size_t item_alignment,
                                   void *destroy, int64_t batch_size, uint32_t stage_count, ...) {
    struct failure failure;
    failure_clear(&failure);
    if (batch_size < 1) {
        fail(&failure, OFL_ERROR_USAGE, "spar::Batch must be at least 1, not %" PRId64, batch_size);
        return report(&failure, file, line);
    }
    size_t bytes = sizeof(struct stream) + stage_count * sizeof(struct stream_stage);
    struct stream *stream = aligned_alloc(_Alignof(struct stream), bytes);
    if (!stream) {
        fail_for_memory(&failure);
        return report(&failure, file, line);
    }
    memset(stream, 0, bytes);
    *stream = (struct stream){.file = file,
                              .line = line,
                              .item_bytes = item_bytes,
                              .alignment = item_alignment,
                              .batch_size = (size_t)batch_size,
                              .destroy = (void (*)(void *))destroy,
                              .stop = {.lock = PTHREAD_MUTEX_INITIALIZER, .item = NO_ITEM},
                              .stage_count = stage_count};
    va_list stages;
    va_start(stages, stage_count);
    bool is_built = build_stream(stream, &stages, &failure);
    va_end(stages);
    if (is_built)
        return stream;
    finish_stream(stream);
    free(stream);
    return report(&failure, file, line);
}

EXPORT void __offload_stream_retire_with(void *handle, void *retire) {
    struct stream *stream = handle;
    if (stream)
        stream->retire = (void (*)(void *))retire;
}

static void *report_no_memory(const struct stream *stream) {
    struct failure failure;
    failure_clear(&failure);
    fail(&failure, OFL_ERROR_MEMORY, "no memory for a batch of %zu items", stream->batch_size);
    return report(&failure, stream->file, stream->line);
}

EXPORT void *__offload_stream_reserve(void *handle) {
    struct stream *stream = handle;
    if (!stream || stream->stop.item != NO_ITEM)
        return NULL;
    struct source *source = &stream->source;
    if (!source->filling) {
        source->filling = take_empty_batch(stream);
        if (!source->filling)
            return report_no_memory(stream);
        source->filling->count = 0;
    }
    return source->filling->items + source->filling->count * stream->item_bytes;
}

EXPORT void __offload_stream_commit(void *handle) {
    struct stream *stream = handle;
    struct batch *batch = stream->source.filling;
    batch->live[batch->count] = batch->items + batch->count * stream->item_bytes;
    if (++batch->count == stream->batch_size)
        send_batch(stream);
}

EXPORT void __offload_stream_close(void *handle) {
    struct stream *stream = handle;
    if (stream->source.filling)
        send_batch(stream);
    finish_stream(stream);
    void *exception = stream->stop.exception;
    free(stream);
    if (exception)
        exception_rethrow(exception);
}
