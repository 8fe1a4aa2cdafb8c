// Lets the cache start small, and grow with the work, on a device whose lanes suspend.
//
// The frames move to a larger buffer between two kernels, and keep their numbers. No frame is spilled until
// the cache has stopped growing, so those of the spill buffer can be numbered afresh.

#include "cache/paged/state.h"
#include "libofl/base/sizes.h"

enum { LEAST_GROWTH = 4 };

// Shadows that are larger than the frames do no harm.
static bool try_to_grow(struct pager *pager, uint32_t frames) {
    size_t bytes = (size_t)frames * OFL_LINE_BYTES;
    struct buffer *shadows = &pager->changes.shadows;
    if (shadows->memory && shadows->bytes < bytes && !buffer_grow(shadows, pager->device, bytes))
        return false;
    pthread_mutex_lock(&pager->growth_lock);
    bool has_grown = buffer_grow(&pager->memory, pager->device, bytes);
    pager->growths += has_grown;
    pthread_mutex_unlock(&pager->growth_lock);
    return has_grown;
}

// A device that is nearly full gets what it has room for, and is not asked again.
bool grow_cache(struct pager *pager, uint64_t lines) {
    uint32_t had = pager->device_frames;
    uint64_t wanted = larger((uint64_t)LEAST_GROWTH * had, 2 * (pager->device_frames_used + lines));
    for (uint32_t frames; (frames = smaller(wanted, pager->most_device_frames)) > had;) {
        if (try_to_grow(pager, frames)) {
            pager->frame_count += frames - had;
            pager->device_frames = frames;
            return true;
        }
        pager->most_device_frames = larger(frames / 2, had);
    }
    return false;
}

uint32_t pager_pin_frames(const struct device *device) {
    pthread_mutex_lock(&device->pager->growth_lock);
    return device->pager->growths;
}

void pager_unpin_frames(const struct device *device) {
    pthread_mutex_unlock(&device->pager->growth_lock);
}
