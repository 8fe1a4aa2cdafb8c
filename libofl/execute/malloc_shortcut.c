// Recognises calls of the system's allocator, and serves them without a release or a copy of the stack.

#include "libofl/execute/malloc_shortcut.h"
#include "cache/paged/pager.h"
#include "libofl/base/sizes.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PUT_OFF_BYTES (64 * MIB)

enum role { ROLE_UNKNOWN, ROLE_NONE, ROLE_ALLOCATE, ROLE_ALLOCATE_ARRAY, ROLE_FREE };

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

static enum role find_role(const char *name, uint64_t target) {
    static const struct {
        const char *name;
        enum role role;
    } known[] = {
        {"malloc", ROLE_ALLOCATE}, {"calloc", ROLE_ALLOCATE_ARRAY},
        {"_Znwm", ROLE_ALLOCATE},  {"_Znam", ROLE_ALLOCATE},
        {"free", ROLE_FREE},       {"_ZdlPv", ROLE_FREE},
        {"_ZdaPv", ROLE_FREE},     {"_ZdlPvm", ROLE_FREE},
        {"_ZdaPvm", ROLE_FREE},
    };
    for (size_t k = 0; name && k < sizeof known / sizeof *known; k++)
        if (strcmp(name, known[k].name) == 0)
            return is_system_function(target) ? known[k].role : ROLE_NONE;
    return ROLE_NONE;
}

// libstdc++'s operators may be a program's own malloc underneath, and the other way round.
static bool is_allocator_replaced(void) {
    static const char *const names[] = {"malloc", "_Znwm", "_ZdlPv"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        void *function = dlsym(RTLD_DEFAULT, names[k]);
        if (function && !is_system_function((uintptr_t)function))
            return true;
    }
    return false;
}

static enum role role_of(struct allocator *allocator, const struct execution *execution,
                         const struct ofl_request *request) {
    const struct kernel *kernel = &execution->run->program->kernel;
    uint32_t number = request->kind - OFL_REQUEST_CALL;
    if (!allocator->roles)
        allocator->roles = calloc(kernel->host_calls.count, 1);
    if (!allocator->roles)
        return ROLE_NONE;
    if (allocator->roles[number] == ROLE_UNKNOWN) {
        enum role role = find_role(kernel->host_calls.items[number].name, request->target);
        allocator->roles[number] = role == ROLE_NONE || is_allocator_replaced() ? ROLE_NONE : role;
    }
    return allocator->roles[number];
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

static void allocate_block(struct allocator *allocator, struct execution *execution, struct call *call,
                           enum role role) {
    struct ofl_request *request = call->request;
    struct area area = {{{0}, {request->values[0]}, {request->values[1]}}};
    uint64_t bytes = request->values[0] * (role == ROLE_ALLOCATE_ARRAY ? request->values[1] : 1);
    call_with_area(execution, call, &area);
    request->values[0] = request->exception ? 0 : area.cells[0][0];
    if (request->values[0])
        view_renew(execution->view, request->values[0], bytes);
    else
        allocator->has_failed = true;
}

bool allocator_serve(struct allocator *allocator, struct execution *execution, struct call *call) {
    enum role role = role_of(allocator, execution, call->request);
    if (role == ROLE_FREE)
        return put_off_free(allocator, execution, call->request);
    if (role != ROLE_NONE)
        allocate_block(allocator, execution, call, role);
    return role != ROLE_NONE;
}

// A failed `new` has made an exception, and perhaps run a handler.
void allocator_publish(struct allocator *allocator, struct execution *execution) {
    view_finish_renewals(execution->view);
    if (allocator->has_failed) {
        view_release(execution->view, 0);
        view_acquire(execution->view, 0);
    }
    allocator->has_failed = false;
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
    free(allocator->roles);
    free(allocator->put_off);
}
