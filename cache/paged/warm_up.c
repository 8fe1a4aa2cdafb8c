// The pager's own kernels are built with no lock held, so that it then finds them in a cache.
#include "cache/paged/warm_up.h"

#include "cache/paged/view.h"
#include "libofl/device/background.h"
#include "libofl/device/own_programs.h"

extern const char embedded_cache_paged_changes_cl[];

bool pager_warm_up(struct device *device, const struct kernel *kernel, const struct run_settings *settings,
                   struct failure *failure) {
    bool is_first = !device->pager;
    struct failure ignored = {0};
    cl_program program =
        is_first ? load_own_program(device, embedded_cache_paged_changes_cl, &ignored) : NULL;
    if (program)
        clReleaseProgram(program);
    // Entering again keeps exit from leaving this thread behind with the lock.
    if (!background_enter())
        return true;
    struct pager *pager = pager_of(device, settings, failure);
    if (pager) {
        struct run_counters counters = {0};
        pager_lock(pager, failure, &counters);
        if (is_first && !pager_has_runs(pager))
            changes_prepare(&pager->changes, device, &pager->memory);
        if (!kernel->traits.is_lookup_free)
            reserve_view(pager, kernel);
        pager_unlock(pager);
    }
    background_leave();
    return !failure->code;
}
