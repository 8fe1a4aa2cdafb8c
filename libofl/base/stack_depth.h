// Measures roughly how deep a thread's calls go, by whether they overwrite marks that lie further down its
// stack.
#pragma once

#include <stdint.h>

struct stack_marks {
    char *top;
    uint32_t count;
};

// Sets none on a stack whose end is unknown.
struct stack_marks mark_stack(void);
// For the same caller. Gives more bytes than its calls have used since, by up to four times; or 0 if they
// have used less than 32 KiB.
uint64_t stack_used_since(struct stack_marks marks);
