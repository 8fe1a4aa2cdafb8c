// One walk over a kernel's fields serves both for writing and for reading, so the two cannot disagree.
#include "libofl/build/kernel_bytes.h"

#include <string.h>

struct stream {
    struct arena *arena;
    struct text *to; // null when reading
    const char *next;
    size_t left;
    bool is_short;
};

static void pass_bytes(struct stream *stream, void *bytes, size_t size) {
    if (stream->to) {
        text_append(stream->arena, stream->to, bytes, size);
    } else if (size > stream->left) {
        stream->is_short = true;
    } else if (size > 0) {
        memcpy(bytes, stream->next, size);
        stream->next += size;
        stream->left -= size;
    }
}

// Passes a count. Returns `items`, or when reading, room for that many.
static void *pass_count(struct stream *stream, const void *items, uint32_t *count, size_t item_size) {
    pass_bytes(stream, count, sizeof *count);
    if (stream->to)
        return (void *)items;
    if (*count > stream->left) {
        stream->is_short = true;
        *count = 0;
    }
    return arena_allocate(stream->arena, *count * item_size + 1);
}

static void *pass_array(struct stream *stream, const void *items, uint32_t *count, size_t item_size) {
    void *passed = pass_count(stream, items, count, item_size);
    pass_bytes(stream, passed, *count * item_size);
    return passed;
}

static void pass_string(struct stream *stream, const char **string) {
    uint32_t size = *string ? (uint32_t)strlen(*string) + 1 : 0;
    const char *passed = pass_array(stream, *string, &size, 1);
    *string = size ? passed : NULL;
}

#define PASS_LIST(stream, list, pass) \
    ((list).items = pass((stream), (list).items, &(list).count, sizeof *(list).items))

static void pass_kernel(struct stream *stream, struct kernel *kernel) {
    pass_string(stream, &kernel->name);
    pass_string(stream, &kernel->source);
    pass_string(stream, &kernel->report);
    pass_bytes(stream, &kernel->traits, sizeof kernel->traits);
    PASS_LIST(stream, kernel->slots, pass_array);
    PASS_LIST(stream, kernel->host_loads, pass_array);
    PASS_LIST(stream, kernel->terms, pass_array);
    PASS_LIST(stream, kernel->accesses, pass_array);
    PASS_LIST(stream, kernel->sites, pass_count);
    for (uint32_t i = 0; i < kernel->sites.count; i++) {
        struct kernel_site *site = &kernel->sites.items[i];
        pass_string(stream, &site->file);
        pass_bytes(stream, &site->line, sizeof site->line);
        pass_string(stream, &site->message);
    }
    PASS_LIST(stream, kernel->host_calls, pass_count);
    for (uint32_t i = 0; i < kernel->host_calls.count; i++) {
        struct kernel_host_call *call = &kernel->host_calls.items[i];
        pass_string(stream, &call->name);
        pass_string(stream, &call->signature);
        pass_bytes(stream, &call->site, sizeof call->site);
        pass_bytes(stream, &call->heap_role, sizeof call->heap_role);
        pass_bytes(stream, &call->relocation, sizeof call->relocation);
    }
    PASS_LIST(stream, kernel->domains, pass_count);
    for (uint32_t i = 0; i < kernel->domains.count; i++) {
        struct kernel_domain *domain = &kernel->domains.items[i];
        domain->relocations =
            pass_array(stream, domain->relocations, &domain->relocation_count, sizeof *domain->relocations);
    }
}

void kernel_to_bytes(struct arena *arena, struct text *to, const struct kernel *kernel) {
    struct kernel copy = *kernel;
    pass_kernel(&(struct stream){.arena = arena, .to = to}, &copy);
}

bool kernel_from_bytes(struct arena *arena, const void *bytes, size_t size, struct kernel *kernel) {
    struct stream stream = {.arena = arena, .next = bytes, .left = size};
    *kernel = (struct kernel){0};
    pass_kernel(&stream, kernel);
    return !stream.is_short && stream.left == 0;
}
