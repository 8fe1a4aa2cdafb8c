// POCL and the LLVM inside it take over fifteen signals, and make a division by zero go on silently anywhere
// in the process. Kernels need none of that, because generated code tests its divisors.
#include "libofl/device/driver_isolation.h"

#include "libofl/base/files.h"
#include "libofl/base/loaded_objects.h"
#include "libofl/base/locks.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"
#include "libofl/device/driver_heap.h"
#include "libofl/device/queued_kernels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// A block holds one of POCL's threads for as long as it runs or waits in a host call. Every thread wakes for
// each command, so more of these would slow all launches.
enum { SPARE_POCL_THREADS = 6 };

// POCL 3.1 and its LLVM need between 700 and 1000 MB with eight threads, and abort with some smaller amounts.
#define DRIVER_ADDRESS_SPACE (512 * MIB)
#define ADDRESS_SPACE_A_THREAD (48 * MIB)
#define LARGEST_DRIVER_FILE (16 * MIB)

static atomic_bool has_ended;
static atomic_uint visitors;
static atomic_uint visitors_depth;

static bool pocl_can_use_its_folder(void) {
    char caches[PATH_MAX];
    if (!find_user_caches(caches) || !make_folder(caches))
        return false;
    char own[PATH_MAX + sizeof "/pocl/kcache"];
    snprintf(own, sizeof own, "%s/pocl/kcache", caches);
    return access(access(own, F_OK) == 0 ? own : caches, W_OK) == 0;
}

// POCL loads code from this folder, so it has to be closed to other users.
static void give_pocl_a_temporary_folder(void) {
    const char *temporary = secure_getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ofl-pocl-%u", temporary && *temporary ? temporary : "/tmp", geteuid());
    mkdir(path, S_IRWXU);
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IRWXG | S_IRWXO)))
        setenv("POCL_CACHE_DIR", path, false);
}

static void set_variables(void) {
    // POCL offers no device at all if it has nowhere to write.
    if (!getenv("POCL_CACHE_DIR") && !pocl_can_use_its_folder())
        give_pocl_a_temporary_folder();
    // Otherwise POCL compiles each kernel twice: for the binary that is stored, and for the launch's sizes.
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", false);
    // Its start-up may run beside the program, which must not be without its handlers even for a moment.
    setenv("POCL_SIGFPE_HANDLER", "0", false);
    // Intel's vectoriser changes the last bits of results, and loops are widened before it sees them.
    setenv("CL_CONFIG_USE_VECTORIZER", "False", false);
    char threads[16];
    snprintf(threads, sizeof threads, "%u", core_count() + SPARE_POCL_THREADS);
    setenv("POCL_MAX_PTHREAD_COUNT", threads, false);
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
    size_t bytes = DRIVER_ADDRESS_SPACE + (core_count() + SPARE_POCL_THREADS) * ADDRESS_SPACE_A_THREAD;
    void *room =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return "the limit on memory leaves too little for an OpenCL driver";
    munmap(room, bytes);
    return NULL;
}

// Another thread may install a handler of the program's during a visit, and that one has to stay.
static bool is_drivers(const struct sigaction *action) {
    static const char *const libraries[] = {"libpocl",     "libLLVM", "libclang",
                                            "libintelocl", "libocl_", "libOclCpuBackEnd"};
    struct dl_phdr_info object;
    if (!object_at(action->sa_handler, &object))
        return false;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        if (strncmp(basename(object.dlpi_name), libraries[i], strlen(libraries[i])) == 0)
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
