#include "libofl/base/core_claims.h"

#include "libofl/base/pool.h"

#include <sys/prctl.h>

enum { WORD_BITS = 64, MOST_MOVES = 3 };

static bool try_to_claim(struct core_claims *claims) {
    unsigned core = (unsigned)sched_getcpu();
    uint64_t bit = UINT64_C(1) << core % WORD_BITS;
    return core >= CPU_SETSIZE || !(atomic_fetch_or(&claims->words[core / WORD_BITS], bit) & bit);
}

// Linux moves the thread before the call returns, and refuses an empty set.
static bool move_away(const struct core_claims *claims, cpu_set_t cores) {
    for (unsigned word = 0; word < CPU_SETSIZE / WORD_BITS; word++)
        for (uint64_t rest = claims->words[word]; rest; rest &= rest - 1)
            CPU_CLR(word * WORD_BITS + __builtin_ctzll(rest), &cores);
    return sched_setaffinity(0, sizeof cores, &cores) == 0;
}

// A service's filter of system calls may end the process for a move.
static bool may_move(void) {
    return pool_owns_thread() && prctl(PR_GET_SECCOMP) == 0;
}

void claim_core(struct core_claims *claims) {
    cpu_set_t allowed;
    if (try_to_claim(claims) || !may_move() || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (uint32_t moves = 0; moves < MOST_MOVES && move_away(claims, allowed); moves++)
        if (try_to_claim(claims))
            break;
    sched_setaffinity(0, sizeof allowed, &allowed);
}
