// Recognises calls of the system's allocator, and serves them without a release or a copy of the stack.

#include "libofl/execute/malloc_shortcut.h"
#include "cache/paged/pager.h"
#include "libofl/base/sizes.h"
#include "libofl/kernel/prelude.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PUT_OFF_BYTES (64 * MIB)

struct put_off {
    uint32_t call;
    uint64_t target;
    uint64_t values[2];
};

// A result and two operands.
struct area {
    _Alignas(16) uint64_t cells[3][2];
};

// A program's own allocator may read and write anything.
static bool is_system_function(uint64_t target) {
    Dl_info found;
    if (!dladdr((void *)target, &found) || !found.dli_fname)
        return false;
    return strstr(found.dli_fname, "/libc.so") || strstr(found.dli_fname, "/libstdc++.so");
}

// libstdc++'s operators pass their work on to simpler ones, and those to malloc. The program may replace any.
static bool is_allocator_replaced(void) {
    static const char *const names[] = {"malloc", "free", "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        void *function = dlsym(RTLD_DEFAULT, names[k]);
        if (function && !is_system_function((uintptr_t)function))
            return true;
    }
    return false;
}

static enum allocator_kind find_kind(const struct run *run) {
    const struct kernel *kernel = &run->program->kernel;
    if (!uses_heap(kernel) || is_allocator_replaced())
        return ALLOCATOR_OWN;
    for (uint32_t k = 0; k < kernel->host_calls.count; k++) {
        const struct kernel_host_call *call = &kernel->host_calls.items[k];
        if (call->heap_role && !is_system_function(run->relocations[call->relocation]))
            return ALLOCATOR_OWN;
    }
    return lane_heap_suits_malloc() ? ALLOCATOR_GLIBC : ALLOCATOR_SYSTEM;
}

// For native lanes in the host's memory. A failure is left to a real host call, which may set errno or throw.
static void call_allocator(uint64_t role, struct area *area) {
    uint64_t first = area->cells[1][0];
    void *block = NULL;
    if (role == OFL_HEAP_ALLOCATE)
        block = malloc(first);
    else if (role == OFL_HEAP_CLEAR)
        block = calloc(first, area->cells[2][0]);
    else if (role == OFL_HEAP_RESIZE && area->cells[2][0])
        block = realloc((void *)first, area->cells[2][0]);
    else if (role == OFL_HEAP_FREE)
        free((void *)first);
    area->cells[0][0] = (uintptr_t)block;
    area->cells[0][1] = block || role == OFL_HEAP_FREE;
}

void allocator_start(struct execution *execution) {
    const struct run *run = execution->run;
    struct executor_program *program = run->program->executor;
    struct lane_heap *heap = &execution->resources->heap;
    if (program->allocator == ALLOCATOR_UNKNOWN)
        program->allocator = find_kind(run);
    bool is_paged = cache_kind(run->program->cache)->is_paged;
    if (!is_paged && program->allocator != ALLOCATOR_OWN && runs_native_code(execution->device))
        execution->launch->heap = (uintptr_t)call_allocator;
    if (!is_paged || program->allocator != ALLOCATOR_GLIBC || run->settings->check_races ||
        !lane_heap_reserve(heap, plan_lanes(&execution->plan)))
        return;
    execution->launch->heap = (uintptr_t)heap->memory;
    execution->launch->heap_lanes = heap->lanes;
}

// A lane may later use all that the block holds, and reads its header.
static void renew_block(struct execution *execution, void *block) {
    if (block)
        view_renew(execution->view, (uintptr_t)block - sizeof(size_t),
                   malloc_usable_size(block) + sizeof(size_t));
}

// The batch counts as one call from the site whose lane asks for it.
static void allocate_batch(struct execution *execution, struct ofl_request *request) {
    uint64_t count = request->values[1];
    struct area area = {{{0}, {batch_bytes(count)}}};
    struct host_call_state state = {0};
    execution->run->serve_host_call(execution->run, request->kind - OFL_REQUEST_CALL, (void *)malloc, &area,
                                    &state);
    void *array = (void *)area.cells[0][0];
    void **blocks = lane_heap_fill_batch(&execution->resources->heap, array, request->values[0], count);
    renew_block(execution, array);
    for (uint64_t k = 0; k < count && blocks; k++)
        renew_block(execution, blocks[k]);
    request->values[0] = (uintptr_t)blocks;
}

static bool put_off_free(struct allocator *allocator, struct execution *execution,
                         struct ofl_request *request) {
    if (!allocator->put_off)
        allocator->put_off = malloc(MOST_PUT_OFF * sizeof *allocator->put_off);
    if (!allocator->put_off)
        return false;
    allocator->put_off[allocator->put_off_count++] = (struct put_off){
        request->kind - OFL_REQUEST_CALL, request->target, {request->values[0], request->values[1]}};
    allocator->put_off_bytes += malloc_usable_size((void *)request->values[0]);
    request->exception = 0;
    if (allocator->put_off_count == MOST_PUT_OFF || allocator->put_off_bytes > MOST_PUT_OFF_BYTES) {
        view_release(execution->view, 0);
        allocator_flush(allocator, execution);
    }
    return true;
}

// A failure is left to an ordinary host call, since `new` then runs the program's handler, which may read and
// write anything.
static bool allocate_block(struct execution *execution, struct ofl_request *request,
                           enum ofl_heap_role role) {
    struct area area = {{{0}, {request->values[0]}, {request->values[1]}}};
    struct host_call_state state = {0};
    execution->run->serve_host_call(execution->run, request->kind - OFL_REQUEST_CALL,
                                    role == OFL_HEAP_CLEAR ? (void *)calloc : (void *)malloc, &area, &state);
    if (!area.cells[0][0])
        return false;
    request->exception = 0;
    request->values[0] = area.cells[0][0];
    renew_block(execution, (void *)request->values[0]);
    return true;
}

bool allocator_serve(struct allocator *allocator, struct execution *execution, struct ofl_request *request) {
    const struct program *program = execution->run->program;
    enum ofl_heap_role role = program->kernel.host_calls.items[request->kind - OFL_REQUEST_CALL].heap_role;
    if (role == OFL_HEAP_NONE || program->executor->allocator == ALLOCATOR_OWN)
        return false;
    if (role == OFL_HEAP_FREE)
        return put_off_free(allocator, execution, request);
    if (request->extent)
        return role != OFL_HEAP_RESIZE && allocate_block(execution, request, role);
    allocate_batch(execution, request);
    return true;
}

void allocator_flush(struct allocator *allocator, struct execution *execution) {
    for (uint32_t k = 0; k < allocator->put_off_count; k++) {
        const struct put_off *call = &allocator->put_off[k];
        struct area area = {{{0}, {call->values[0]}, {call->values[1]}}};
        struct host_call_state state = {0};
        execution->run->serve_host_call(execution->run, call->call, (void *)call->target, &area, &state);
    }
    allocator->put_off_count = 0;
    allocator->put_off_bytes = 0;
}

void allocator_finish(struct allocator *allocator, struct execution *execution) {
    allocator_flush(allocator, execution);
    int code = execution->run->failure.code;
    if (execution->launch->heap_lanes && (code == OFL_ERROR_DEVICE || code == OFL_ERROR_MEMORY))
        lane_heap_abandon(&execution->resources->heap);
    else if (execution->launch->heap_lanes)
        lane_heap_settle(&execution->resources->heap);
    free(allocator->put_off);
}
