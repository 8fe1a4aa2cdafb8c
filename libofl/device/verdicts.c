// One small file for each device and driver. It is written under another name and then renamed, so processes
// can share a folder.
#include "libofl/base/files.h"
#include "libofl/device/self_test.h"
#include "plugin/compiler/ir/forms.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const char embedded_libofl_device_self_test_cl[];

struct stored_verdict {
    struct verdict verdict;
    uint64_t hash;
};

// Another trial gives other verdicts.
static uint64_t key_of(uint64_t identity) {
    return ir_hash(identity, embedded_libofl_device_self_test_cl,
                   strlen(embedded_libofl_device_self_test_cl));
}

static uint64_t hash_of(uint64_t identity, const struct verdict *verdict) {
    return ir_hash(key_of(identity), verdict, sizeof *verdict);
}

static bool name_file(char path[PATH_MAX], const char *folder, uint64_t identity) {
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 ".ofl-device", folder, key_of(identity)) < PATH_MAX;
}

bool verdict_load(const char *folder, uint64_t identity, struct verdict *verdict) {
    char path[PATH_MAX];
    int descriptor = name_file(path, folder, identity) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return false;
    struct stored_verdict stored;
    bool is_whole = read(descriptor, &stored, sizeof stored) == sizeof stored &&
                    stored.hash == hash_of(identity, &stored.verdict);
    close(descriptor);
    if (is_whole)
        *verdict = stored.verdict;
    return is_whole;
}

void verdict_store(const char *folder, uint64_t identity, const struct verdict *verdict) {
    char path[PATH_MAX];
    struct stored_verdict stored = {*verdict, hash_of(identity, verdict)};
    if (name_file(path, folder, identity) && make_folder(folder))
        replace_file(path, &(struct iovec){&stored, sizeof stored}, 1);
}
