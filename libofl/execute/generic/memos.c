// The list lives in the mailbox's mirror. One that is full starts again, and lanes ask for what they still
// need.
#include "libofl/execute/generic/memos.h"

#include "libofl/base/sizes.h"

#include <stdlib.h>

static int compare_keys(const void *a, const void *b) {
    uint64_t first = ((const struct ofl_memo *)a)->key;
    uint64_t second = ((const struct ofl_memo *)b)->key;
    return (first > second) - (first < second);
}

void memos_add(struct execution *execution, struct ofl_request *const *misses, const uint32_t *answers,
               uint32_t count) {
    struct ofl_memo *memos = (struct ofl_memo *)(cells_of(execution) + execution->launch->cell_count);
    uint32_t *kept = &execution->launch->burst.memo_count;
    bool has_changed = false;
    for (uint32_t k = 0; k < count; k++) {
        if (answers[k] != OFL_ANSWER_VALUE && answers[k] != OFL_ANSWER_ELSEWHERE)
            continue;
        uint64_t address = misses[k]->address;
        *kept %= MOST_MEMOS;
        memos[(*kept)++] =
            answers[k] == OFL_ANSWER_VALUE
                ? (struct ofl_memo){OFL_KEY_OF_ENTRY(address), misses[k]->values[0]}
                : (struct ofl_memo){OFL_KEY_OF_DISTANCE(address), misses[k]->values[0] - address};
        has_changed = true;
    }
    if (!has_changed)
        return;
    qsort(memos, *kept, sizeof *memos, compare_keys);
    struct run_resources *resources = execution->resources;
    channel_send(&resources->channel, &resources->mailbox, (char *)memos - resources->mailbox.mirror, memos,
                 *kept * sizeof *memos);
    channel_check(&resources->channel, &execution->run->failure);
}
