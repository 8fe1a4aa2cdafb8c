// POCL and the LLVM inside it take over fifteen signals, and make a division by zero go on silently anywhere
// in the process. Kernels need none of that, because generated code tests its divisors.
#include "libofl/device/driver_isolation.h"

#include "libofl/base/loaded_objects.h"
#include "libofl/base/locks.h"
#include "libofl/base/prefixes.h"
#include "libofl/base/sizes.h"
#include "libofl/device/driver_heap.h"
#include "libofl/device/driver_quirks.h"
#include "libofl/device/queued_kernels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define LARGEST_DRIVER_FILE (16 * MIB)

static atomic_bool has_ended;
static atomic_uint visitors;
static atomic_uint visitors_depth;

static void set_variables(void) {
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->set_variables)
            quirks->set_variables();
}

void driver_configure(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_variables);
}

static rlim_t limit_on(int resource) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

const char *driver_obstacle(void) {
    if (limit_on(RLIMIT_FSIZE) < LARGEST_DRIVER_FILE)
        return "the limit on the size of files is too low for an OpenCL driver";
    if (limit_on(RLIMIT_AS) == RLIM_INFINITY && limit_on(RLIMIT_DATA) == RLIM_INFINITY)
        return NULL;
    size_t bytes = 1;
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->address_space)
            bytes = larger(bytes, quirks->address_space());
    void *room =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return "the limit on memory leaves too little for an OpenCL driver";
    munmap(room, bytes);
    return NULL;
}

// Another thread may install a handler of the program's during a visit, and that one has to stay.
static bool is_drivers(const struct sigaction *action) {
    struct dl_phdr_info object;
    if (!object_at(action->sa_handler, &object))
        return false;
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->libraries && starts_with_any(basename(object.dlpi_name), quirks->libraries))
            return true;
    return false;
}

static void (*_Atomic visit_watcher)(bool is_entering);

void watch_driver_visits(void (*watcher)(bool is_entering)) {
    visit_watcher = watcher;
}

void driver_enter(struct driver_visit *visit) {
    visit->watcher = visit_watcher;
    if (visit->watcher)
        visit->watcher(true);
    visitors_depth = fork_depth();
    visitors++;
    driver_heap_enter();
    memset(visit->actions, 0, sizeof visit->actions);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &visit->actions[number]);
}

static void note_end(void) {
    has_ended = true;
    await_queued_kernels(NULL);
}

bool driver_has_ended(void) {
    return has_ended;
}

void driver_leave(const struct driver_visit *visit) {
    // Exit functions run newest first, so this one comes before any destructor that the visit has added.
    atexit(note_end);
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        const struct sigaction *before = &visit->actions[number];
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 && now.sa_handler != before->sa_handler && is_drivers(&now))
            sigaction(number, before, NULL);
    }
    driver_heap_leave();
    visitors--;
    if (visit->watcher)
        visit->watcher(false);
}

bool driver_is_busy(void) {
    return visitors > 0 && visitors_depth == fork_depth();
}
