// A mark is a page, so that only a frame larger than that can step over it.
#include "libofl/base/stack_depth.h"

#include "libofl/base/large_stack.h"
#include "libofl/base/sizes.h"

#include <pthread.h>
#include <unistd.h>

enum { MOST_MARKS = 4, MARK_WORDS = 512 };

#define PATTERN UINT64_C(0x9e3779b97f4a7c15)

static uint64_t depth_of(uint32_t mark) {
    return 32 * KIB << 2 * mark;
}

static volatile uint64_t *words_of(struct stack_marks marks, uint32_t mark) {
    return (uint64_t *)(marks.top - depth_of(mark)) - MARK_WORDS;
}

// For the main thread glibc would read /proc.
static uint64_t room_below(const char *frame) {
    uint64_t room = room_on_large_stack(frame);
    pthread_attr_t attributes;
    if (room || gettid() == getpid() || pthread_getattr_np(pthread_self(), &attributes) != 0)
        return room;
    void *bottom = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    room = (uintptr_t)frame - (uintptr_t)bottom;
    return room < size ? room : 0;
}

struct stack_marks mark_stack(void) {
    struct stack_marks marks = {__builtin_frame_address(0), 0};
    uint64_t room = room_below(marks.top);
    for (; marks.count < MOST_MARKS && 2 * depth_of(marks.count) < room; marks.count++)
        for (uint32_t word = 0; word < MARK_WORDS; word++)
            words_of(marks, marks.count)[word] = PATTERN;
    return marks;
}

uint64_t stack_used_since(struct stack_marks marks) {
    for (uint32_t mark = marks.count; mark-- > 0;)
        for (uint32_t word = 0; word < MARK_WORDS; word++)
            if (words_of(marks, mark)[word] != PATTERN)
                return depth_of(mark + 1);
    return 0;
}
