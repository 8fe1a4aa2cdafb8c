// std::pmr's global resources and monotonic_buffer_resource, and the methods that only its vtables name.
#include "libofl/device_library/launch_answers.h"
#include "libofl/device_library/libstdcxx.h"
#include "libofl/device_library/memory_resource.h"
#include "libofl/device_library/replacements.h"
#include "libofl/device_library/tables.h"

#include <string.h>

#define POOL_CONSTRUCTOR(kind) \
    "_ZNSt3pmr28unsynchronized_pool_resourceC" #kind "ERKNS_12pool_optionsEPNS_15memory_resourceE"

static struct memory_resource *default_resource(void) {
    return launch_answers.default_resource;
}

OUT_OF_LINE static struct memory_resource *set_default_on_host(struct memory_resource *resource,
                                                               struct launch_answers *answers) __outer_call;
static struct memory_resource *set_default_on_host(struct memory_resource *resource,
                                                   struct launch_answers *answers) {
    struct memory_resource *old = host_set_default_resource(resource);
    answers->default_resource = host_default_resource();
    return old;
}

static struct memory_resource *set_default_resource(struct memory_resource *resource) {
    return set_default_on_host(resource, &launch_answers);
}

static struct memory_resource *heap_resource(void) {
    return library_resources.heap;
}

static struct memory_resource *empty_resource(void) {
    return library_resources.empty;
}

static void *heap_allocate(struct memory_resource *self __attribute__((unused)), size_t bytes,
                           size_t alignment) {
    return aligned_operator_new(bytes, alignment);
}

static void heap_deallocate(struct memory_resource *self __attribute__((unused)), void *block, size_t bytes,
                            size_t alignment) {
    aligned_operator_delete(block, bytes, alignment);
}

static void keep_block(struct memory_resource *self __attribute__((unused)),
                       void *block __attribute__((unused)), size_t bytes __attribute__((unused)),
                       size_t alignment __attribute__((unused))) {}

static bool is_same(const struct memory_resource *self, const struct memory_resource *other) {
    return self == other;
}

static void destroy_base(struct memory_resource *self __attribute__((unused))) {}

OUT_OF_LINE static void add_buffer(struct arena_resource *arena, size_t bytes, size_t alignment) {
    const size_t least_alignment = _Alignof(max_align_t);
    size_t shape =
        block_shape(bytes > arena->next_buffer_bytes ? bytes : arena->next_buffer_bytes,
                    sizeof(struct buffer_footer), alignment > least_alignment ? alignment : least_alignment);
    arena->next = allocate_from(arena->upstream, shape_bytes(shape), shape_alignment(shape));
    arena->room = shape_bytes(shape) - sizeof(struct buffer_footer);
    struct buffer_footer *footer = (struct buffer_footer *)(arena->next + arena->room);
    *footer = (struct buffer_footer){shape, arena->newest};
    arena->newest = footer;
    arena->next_buffer_bytes = (size_t)((float)arena->next_buffer_bytes * 1.5F);
}

static void *arena_allocate_block(struct arena_resource *arena, size_t bytes, size_t alignment) {
    bytes += bytes == 0;
    size_t padding = -(uintptr_t)arena->next & (alignment - 1);
    if (bytes > arena->room || padding > arena->room - bytes) {
        add_buffer(arena, bytes, alignment);
        padding = 0;
    }
    char *block = arena->next + padding;
    arena->next = block + bytes;
    arena->room -= padding + bytes;
    return block;
}

static void release_buffers(struct arena_resource *arena) {
    while (arena->newest) {
        struct buffer_footer footer = *arena->newest;
        char *start = (char *)(arena->newest + 1) - shape_bytes(footer.shape);
        arena->newest = footer.older;
        return_to(arena->upstream, start, shape_bytes(footer.shape), shape_alignment(footer.shape));
    }
}

const struct replacement resource_replacements[] = {
    {"_ZNSt3pmr20get_default_resourceEv", default_resource},
    {"_ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE", set_default_resource},
    {"_ZNSt3pmr19new_delete_resourceEv", heap_resource},
    {"_ZNSt3pmr20null_memory_resourceEv", empty_resource},
    {"_ZNSt3pmr15memory_resourceD1Ev", destroy_base},
    {"_ZNSt3pmr15memory_resourceD2Ev", destroy_base},
    {"_ZNSt3pmr25monotonic_buffer_resource13_M_new_bufferEmm", add_buffer},
    {"_ZNSt3pmr25monotonic_buffer_resource18_M_release_buffersEv", release_buffers},
    {"_ZNSt3pmr25monotonic_buffer_resourceD1Ev", release_buffers},
    {"_ZNSt3pmr25monotonic_buffer_resourceD2Ev", release_buffers},
    {POOL_CONSTRUCTOR(1), pool_construct},
    {POOL_CONSTRUCTOR(2), pool_construct},
    {"_ZNSt3pmr28unsynchronized_pool_resource11do_allocateEmm", pool_allocate},
    {"_ZNSt3pmr28unsynchronized_pool_resource13do_deallocateEPvmm", pool_deallocate},
    {"_ZNSt3pmr28unsynchronized_pool_resource7releaseEv", pool_release},
    {"_ZNSt3pmr28unsynchronized_pool_resourceD1Ev", pool_release},
    {"_ZNSt3pmr28unsynchronized_pool_resourceD2Ev", pool_release},
    {NULL, NULL},
};

// The empty resource's `allocate` only throws, which is the host's work.
uint32_t replaced_methods(const char *key, struct replaced_method methods[MOST_REPLACED_METHODS]) {
    bool allocates = strcmp(key, ALLOCATE_KEY) == 0;
    bool deallocates = strcmp(key, DEALLOCATE_KEY) == 0;
    if ((!allocates && !deallocates && strcmp(key, IS_EQUAL_KEY) != 0) || !resources_are_as_known())
        return 0;
    const struct {
        const struct resource_methods *host;
        const void *allocate;
        const void *deallocate;
    } classes[MOST_REPLACED_METHODS] = {
        {&arena_vtable.methods, arena_allocate_block, keep_block},
        {library_resources.heap->methods, heap_allocate, heap_deallocate},
        {library_resources.pool_methods, pool_allocate, pool_deallocate},
    };
    for (uint32_t i = 0; i < MOST_REPLACED_METHODS; i++) {
        const struct resource_methods *host = classes[i].host;
        methods[i] = allocates     ? (struct replaced_method){host->allocate, classes[i].allocate}
                     : deallocates ? (struct replaced_method){host->deallocate, classes[i].deallocate}
                                   : (struct replaced_method){host->is_equal, is_same};
    }
    return MOST_REPLACED_METHODS;
}
