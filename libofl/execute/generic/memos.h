// Answers to misses that change nothing in the cache's table, and so have to be kept for the lane that will
// ask again. They follow the mailbox's cells, in order of their keys: see struct ofl_memo.
#pragma once

#include "libofl/execute/executor.h"

enum { MOST_MEMOS = 1 << 15 };

// Adds those of the answers that need it, and sends them all if there was one.
void memos_add(struct execution *execution, struct ofl_request *const *misses, const uint32_t *answers,
               uint32_t count);
