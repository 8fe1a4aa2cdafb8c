// The marks on a stack bound the depth of the calls since, on the runtime's own stack and on a thread's.
#include "libofl/base/stack_depth.h"
#include "libofl/base/large_stack.h"
#include "tap.h"

#include <pthread.h>

static __attribute__((noipa)) int descend(const char *top, uint64_t bytes) {
    volatile char frame[64] = {1};
    return (uintptr_t)top - (uintptr_t)frame < bytes ? descend(top, bytes) + frame[0] : 0;
}

static __attribute__((noipa)) uint64_t measure(uint64_t bytes) {
    struct stack_marks marks = mark_stack();
    descend(marks.top, bytes);
    return stack_used_since(marks);
}

static void measure_all(void *results) {
    uint64_t *used = results;
    used[0] = measure(700 << 10);
    used[1] = measure(40 << 10);
    used[2] = measure(8 << 10);
}

static void *measure_on_thread(void *results) {
    measure_all(results);
    return NULL;
}

static bool is_right(const uint64_t *used) {
    return used[0] == 2 << 20 && used[1] == 128 << 10 && used[2] == 0;
}

int main(void) {
    uint64_t used[3] = {0};
    call_on_large_stack(measure_all, used);
    tap_ok(is_right(used), "on the large stack");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 << 20);
    pthread_t thread;
    used[0] = 0;
    pthread_create(&thread, &attributes, measure_on_thread, used);
    pthread_join(thread, NULL);
    tap_ok(is_right(used), "on a thread's stack, which has no room for the last mark");
    return tap_done();
}
