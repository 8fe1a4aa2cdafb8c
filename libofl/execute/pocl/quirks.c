// What POCL needs of the runtime, under the other back ends too.
#include "libofl/base/files.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"
#include "libofl/execute/backends.h"
#include "libofl/execute/pocl/archives.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// A block holds one of POCL's threads for as long as it runs or waits in a host call. Every thread wakes for
// each command, so more of these would slow all launches.
enum { SPARE_POCL_THREADS = 6 };

// POCL 3.1 and its LLVM need between 700 and 1000 MB with eight threads, and abort with some smaller amounts.
#define DRIVER_ADDRESS_SPACE (512 * MIB)
#define ADDRESS_SPACE_A_THREAD (48 * MIB)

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
    char threads[16];
    snprintf(threads, sizeof threads, "%u", core_count() + SPARE_POCL_THREADS);
    setenv("POCL_MAX_PTHREAD_COUNT", threads, false);
}

static size_t address_space(void) {
    return DRIVER_ADDRESS_SPACE + (core_count() + SPARE_POCL_THREADS) * ADDRESS_SPACE_A_THREAD;
}

const struct driver_quirks pocl_quirks = {
    .set_variables = set_variables,
    .address_space = address_space,
    .libraries = (const char *const[]){"libpocl", "libLLVM", "libclang", NULL},
    .binary_is_whole = archive_is_whole,
    .before_loading = repair_unpacked,
    .after_loading = check_unpacked,
};
