// Gives one run of a kernel its own guard for each static variable that is not initialised yet.
#include "libofl/device_library/libstdcxx.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/residency.h"
#include "libofl/link/static_guard.h"

#include <stdlib.h>
#include <string.h>

static struct guard *guard_at(const struct closure *closure, uint32_t number) {
    return (struct guard *)closure->relocations.items[closure->guards.items[number]];
}

static bool is_done(const struct guard *guard) {
    return __atomic_load_n(&guard->is_done, __ATOMIC_ACQUIRE);
}

static struct guard_stand_in *stand_ins_after(const struct closure *closure, uint64_t *relocations) {
    return (struct guard_stand_in *)(relocations + closure->relocations.count);
}

bool needs_guard_stand_ins(const struct launch *launch) {
    for (uint32_t i = 0; i < launch->closure->guards.count; i++)
        if (!is_done(guard_at(launch->closure, i)))
            return true;
    return false;
}

uint64_t *relocations_with_guard_stand_ins(struct launch *launch) {
    const struct closure *closure = launch->closure;
    size_t relocation_bytes = closure->relocations.count * sizeof(uint64_t);
    size_t stand_in_bytes = closure->guards.count * sizeof(struct guard_stand_in);
    uint64_t *relocations = calloc(1, relocation_bytes + stand_in_bytes);
    if (!relocations) {
        launch_fail_for_memory(launch);
        return NULL;
    }
    memcpy(relocations, launch_relocations(launch), relocation_bytes);
    struct guard_stand_in *stand_ins = stand_ins_after(closure, relocations);
    for (uint32_t i = 0; i < closure->guards.count; i++) {
        struct guard *real = guard_at(closure, i);
        stand_ins[i] = (struct guard_stand_in){{.is_done = is_done(real), .is_stand_in = 1}, real, false};
        relocations[closure->guards.items[i]] = (uintptr_t)&stand_ins[i];
    }
    residency_after_write(stand_ins, stand_in_bytes);
    return relocations;
}

// A lane that failed in an initialiser still holds the guard, and the next user would wait for ever.
void free_guard_stand_ins(const struct launch *launch, uint64_t *relocations) {
    const struct guard_stand_in *stand_ins = stand_ins_after(launch->closure, relocations);
    for (uint32_t i = 0; i < launch->closure->guards.count; i++)
        if (stand_ins[i].is_held)
            host_guard_abort(stand_ins[i].real);
    free(relocations);
}
