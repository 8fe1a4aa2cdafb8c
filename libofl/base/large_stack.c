// Nothing tells how large a fiber's stack is, so every call switches. A thread keeps one stack between calls.
// It may need more, since a fiber can be suspended in a host call and be resumed on another thread.
#include "libofl/base/large_stack.h"

#include "libofl/base/sizes.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define GUARD_BYTES (64 * KIB)

// Present under AddressSanitizer, which has to know the bounds of the stack in use.
extern __attribute__((weak, visibility("default"))) void
__sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t size);
extern __attribute__((weak, visibility("default"))) void
__sanitizer_finish_switch_fiber(void *saved, const void **old_bottom, size_t *old_size);

// Present under ThreadSanitizer, which loses its record of each setjmp when the stack changes.
extern __attribute__((weak, visibility("default"))) void __tsan_init(void);

struct call {
    void (*function)(void *argument);
    void *argument;
};

static pthread_key_t spare_stack;
static size_t stack_bytes;
static _Thread_local char *last_stack;
static _Thread_local uintptr_t last_caller;

// The frame pointer leads unwinders back to the caller's stack. Debuggers follow it only from a signal's
// frame.
void call_with_stack(struct call *call, void (*function)(struct call *call), void *top);
__asm__(".pushsection .text\n"
        ".globl call_with_stack\n"
        ".hidden call_with_stack\n"
        ".type call_with_stack, @function\n"
        "call_with_stack:\n"
        "    .cfi_startproc\n"
        "    .cfi_signal_frame\n"
        "    pushq %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    movq %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    movq %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size call_with_stack, . - call_with_stack\n"
        ".popsection");

static void release_stack(void *stack) {
    munmap(stack, GUARD_BYTES + stack_bytes);
}

// A block's host code may run here, so the stack is as large as the main thread's.
static void prepare(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    stack_bytes = round_up(clamp(limit.rlim_cur, 8 * MIB, 256 * MIB), GUARD_BYTES);
    pthread_key_create(&spare_stack, release_stack);
}

static char *take_stack(void) {
    char *stack = pthread_getspecific(spare_stack);
    if (stack) {
        pthread_setspecific(spare_stack, NULL);
        return stack;
    }
    stack = mmap(NULL, GUARD_BYTES + stack_bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    return stack;
}

static void make_call(struct call *call) {
    const void *bottom = NULL;
    size_t size = 0;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &bottom, &size);
    call->function(call->argument);
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(NULL, bottom, size);
}

void call_on_large_stack(void (*function)(void *argument), void *argument) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    char *stack = __tsan_init ? NULL : take_stack();
    if (!stack) {
        function(argument);
        return;
    }
    if (!room_on_large_stack(__builtin_frame_address(0)))
        last_caller = (uintptr_t)__builtin_frame_address(0);
    last_stack = stack;
    void *saved = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&saved, stack + GUARD_BYTES, stack_bytes);
    call_with_stack(&(struct call){function, argument}, make_call, stack + GUARD_BYTES + stack_bytes);
    if (__sanitizer_start_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, NULL, NULL);
    if (pthread_getspecific(spare_stack) || pthread_setspecific(spare_stack, stack) != 0)
        release_stack(stack);
}

size_t room_on_large_stack(const void *frame) {
    size_t room = (uintptr_t)frame - (uintptr_t)last_stack - GUARD_BYTES;
    return last_stack && room < stack_bytes ? room : 0;
}

uintptr_t caller_of_large_stack(void) {
    return last_caller;
}
