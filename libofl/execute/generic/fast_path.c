// Lanes that are diverted cost a further burst, and are slow to come together again. So the fast path is
// taken only after a slice in which few lanes stopped, and is left alone for ever longer while it does not
// pay.
#include "libofl/execute/generic/fast_path.h"

#include "libofl/base/sizes.h"
#include "libofl/execute/generic/bursts.h"

// A shorter burst gains less than a further one costs.
#define WORTH_A_BURST (150 * MICROSECOND)

enum { GROUPS_AN_ASKER = 16, LONGEST_PAUSE = 64 };

const struct program *program_for_first_burst(const struct execution *execution) {
    const struct program *fast = execution->run->fast_path;
    bool is_taken = fast && program_of(execution)->slices_until_fast_path == 0 &&
                    program_of(execution)->is_warm &&
                    execution->plan.group_size <= fast->executor->largest_group;
    return is_taken ? fast : execution->run->program;
}

void judge_first_burst(const struct execution *execution, const struct program *program,
                       int64_t nanoseconds) {
    struct generic_program *own = program_of(execution);
    const struct ofl_burst *burst = &execution->launch->burst;
    bool few_asked = burst->asking_groups <= execution->launch->groups / GROUPS_AN_ASKER;
    if (program == execution->run->program) {
        own->is_warm = few_asked;
        own->slices_until_fast_path = larger(own->slices_until_fast_path, 1) - 1;
        return;
    }
    bool has_paid =
        !(burst->outcome & OFL_BURST_HAS_DIVERTED_LANES) || (few_asked && nanoseconds >= WORTH_A_BURST);
    uint32_t pause = has_paid ? own->last_pause / 2 : clamp(2 * own->last_pause, 1, LONGEST_PAUSE);
    own->last_pause = pause;
    own->slices_until_fast_path = has_paid ? 0 : pause;
}
