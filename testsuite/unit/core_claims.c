// A thread moves to a free core, and is not tied there.
#include "libofl/base/core_claims.h"
#include "libofl/base/pool.h"
#include "restricted_linux.h"
#include "tap.h"

#include <string.h>

static cpu_set_t allowed;
static atomic_bool is_done;

// Claims every core but one of those allowed, which is not the thread's if there is another.
static int claim_all_but_one(struct core_claims *claims) {
    int left = sched_getcpu();
    for (int core = 0, own = left; core < CPU_SETSIZE; core++)
        left = CPU_ISSET(core, &allowed) && core != own ? core : left;
    memset(claims, 0xff, sizeof *claims);
    claims->words[left / 64] &= ~(UINT64_C(1) << left % 64);
    return left;
}

static bool is_free_to_move(void) {
    cpu_set_t now;
    return sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, &allowed);
}

static void claim_in_pool(void *unused) {
    (void)unused;
    struct core_claims claims;
    int left = claim_all_but_one(&claims);
    claim_core(&claims);
    tap_ok((claims.words[left / 64] == UINT64_MAX || prctl(PR_GET_SECCOMP)) && is_free_to_move(),
           "a thread of the pool takes the free core");
    claim_core(&claims);
    tap_ok(is_free_to_move(), "and stays as it is if there is none");
    refuse_call(SYS_sched_setaffinity, 0, 0, 0, ENOTRECOVERABLE);
    errno = 0;
    claim_all_but_one(&claims);
    claim_core(&claims);
    tap_ok(errno == 0, "under a filter of system calls it does not try");
    is_done = true;
}

int main(void) {
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || !start_task(claim_in_pool, NULL))
        return 1;
    while (!is_done)
        sched_yield();
    return tap_done();
}
