// The running sums of one type. scan.c includes this once for each, with NUMBER and FUNCTION defined.
#include "libofl/algorithms/names.h"

struct PART(job) {
    NUMBER initial;
    const NUMBER *from;
    NUMBER *to;
};

#define OFL_SCAN_TEMPLATE static
#define OFL_SCAN_NAME PART
#define OFL_SCAN_JOB struct PART(job)
// A struct that inner loops use would stay in memory with the arrays, so the copy is of its members.
// NOLINTBEGIN(bugprone-macro-parentheses): `job` is a name being declared
#define OFL_SCAN_COPY_JOB(job, shared) \
    OFL_SCAN_JOB *job = (shared);      \
    const NUMBER *from = job->from;    \
    NUMBER *to = job->to
// NOLINTEND(bugprone-macro-parentheses)
#define OFL_SCAN_VALUE NUMBER
#define OFL_SCAN_IF_TILED
#define OFL_SCAN_HAS_OUTPUT 1
#define OFL_SCAN_READ(job, index) from[index]
#define OFL_SCAN_COMBINE(job, left, right) ((left) + (right))
#define OFL_SCAN_WRITE(job, index, value) (to[index] = (value))
#include <ofl/algorithms/scan_template.h>

int FUNCTION(const void *from, void *to, size_t count, int is_exclusive) {
    if (count == 0)
        return OFL_OK;
    struct PART(job) job = {0, from, to};
    struct ofl_scan_plan plan = ofl_plan_scan(count, sizeof(NUMBER), is_exclusive != 0);
    NUMBER only_total = 0;
    NUMBER *totals = &only_total;
    if (plan.parts > 1 && !ofl_on_device()) {
        totals = __offload_workspace_take(plan.parts, sizeof *totals, ofl_use_of_totals(plan));
        if (!totals)
            return OFL_ERROR_MEMORY;
        PART(scan_pass)(&job, plan, totals, OFL_SCAN_TOTALS);
    }
    PART(scan_pass)(&job, plan, totals, is_exclusive ? OFL_SCAN_EXCLUSIVE : OFL_SCAN_INCLUSIVE);
    if (plan.parts > 1 && !ofl_on_device())
        __offload_workspace_return(totals, ofl_use_of_totals(plan));
    return OFL_OK;
}

#undef NUMBER
#undef FUNCTION
