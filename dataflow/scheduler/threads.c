// Stacks, and the switch from one to another.
#include "dataflow/scheduler/threads.h"

#include "dataflow/base/failure.h"
#include "dataflow/scheduler/processes.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    // A page costs memory only once it is touched, so a thread may keep whole frames in local variables. With
    // an even number of pages from one stack to the next, their tops would crowd a few sets of the TLB.
    LEAST_STACK_BYTES = (8 << 20) + 4096,
    // The caches know a stack by a guard of at most this size.
    GUARD_BYTES = 1 << 20,
    MOST_SPARE_STACKS = 64,
    SAVED_REGISTERS = 6,
    // Stacks start at different offsets in their pages, or they would all want the same sets of the cache.
    STAGGER_BYTES = 320,
    STAGGER_COUNT = 51,
};

struct exception_globals *exception_globals;
struct ofl_sc_context scheduler_context;
static struct ofl_sc_list spare_stacks;
static uint32_t contexts_with_exceptions;

struct exception_globals *__cxa_get_globals(void);
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **saved, const void *stack, size_t bytes);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *saved, const void **stack, size_t *bytes);
__attribute__((weak)) void __lsan_register_root_region(const void *start, size_t bytes);
__attribute__((weak)) void *__tsan_get_current_fiber(void);
__attribute__((weak)) void *__tsan_create_fiber(unsigned flags);
__attribute__((weak)) void __tsan_destroy_fiber(void *fiber);
__attribute__((weak)) void __tsan_switch_to_fiber(void *fiber, unsigned flags);

void thread_entry(void);

// As under Accellera's kernel, all processes share one floating-point environment.
__asm__(".pushsection .text\n"
        ".globl switch_stacks, thread_entry\n"
        ".hidden switch_stacks, thread_entry\n"
        ".p2align 6\n"
        ".type switch_stacks, @function\n"
        "switch_stacks:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    mov %edx, %eax\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    pop %rcx\n"
        "    jmp *%rcx\n"
        ".size switch_stacks, . - switch_stacks\n"
        ".type thread_entry, @function\n"
        "thread_entry:\n"
        "    .cfi_startproc\n"
        "    .cfi_undefined %rip\n"
        "    call *%rbx\n"
        "    .cfi_endproc\n"
        ".size thread_entry, . - thread_entry\n"
        ".popsection\n");

static void watch_switches_if_needed(void) {
    bool is_needed = contexts_with_exceptions > 0 || __sanitizer_start_switch_fiber || __tsan_switch_to_fiber;
    if (is_needed != !!(kernel.watch & OFL_SC_WATCH_SWITCHES))
        set_watch(OFL_SC_WATCH_SWITCHES, is_needed);
}

void threads_attach(void) {
    exception_globals = __cxa_get_globals();
    if (__tsan_get_current_fiber)
        scheduler_context.fiber = __tsan_get_current_fiber();
    pthread_attr_t attributes;
    if (__sanitizer_start_switch_fiber && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&scheduler_context.stack, &scheduler_context.stack_bytes);
        pthread_attr_destroy(&attributes);
    }
    watch_switches_if_needed();
}

static void swap_exceptions(struct ofl_sc_context *from, struct ofl_sc_context *to) {
    from->caught_exceptions = exception_globals->caught;
    from->uncaught_exceptions = exception_globals->uncaught;
    contexts_with_exceptions += from->caught_exceptions || from->uncaught_exceptions;
    contexts_with_exceptions -= to->caught_exceptions || to->uncaught_exceptions;
    *exception_globals = (struct exception_globals){to->caught_exceptions, to->uncaught_exceptions};
    to->caught_exceptions = NULL;
    to->uncaught_exceptions = 0;
    watch_switches_if_needed();
}

int switch_watched(struct ofl_sc_process *from, struct ofl_sc_process *to) {
    bool is_timed = kernel.watch & OFL_SC_WATCH_ACTIVATIONS;
    if (from && is_timed)
        watcher.end_activation(from);
    if (to)
        make_current(to);
    if (to && is_timed)
        watcher.begin_activation(to);
    struct ofl_sc_context *left = from ? &from->context : &scheduler_context;
    struct ofl_sc_context *entered = to ? &to->context : &scheduler_context;
    swap_exceptions(left, entered);
    void *saved = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(from && from->is_finished ? NULL : &saved, entered->stack,
                                       entered->stack_bytes);
    if (__tsan_switch_to_fiber)
        __tsan_switch_to_fiber(entered->fiber, 0);
    int is_in_reset = switch_stacks(&left->stack_pointer, entered->stack_pointer, to ? to->active_resets : 0);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, NULL, NULL);
    return is_in_reset;
}

static void run_thread(void) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
    struct ofl_sc_process *thread = kernel.current;
    language->run_thread(thread);
    process_finish(thread);
    switch_watched(thread, kernel.next_thread);
}

static char *map_stack(const struct ofl_sc_process *process, size_t bytes) {
    char *guard = mmap(NULL, GUARD_BYTES + bytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE) != 0)
        fatal("there is no room for the stack of '%s': %m. A thread takes two of the mappings that "
              "vm.max_map_count limits",
              process->object->name);
    madvise(guard + GUARD_BYTES, bytes, MADV_NOHUGEPAGE);
    if (__lsan_register_root_region)
        __lsan_register_root_region(guard + GUARD_BYTES, bytes);
    return guard + GUARD_BYTES;
}

void thread_make_stack(struct ofl_sc_process *process) {
    static unsigned made;
    struct ofl_sc_context *context = &process->context;
    bool is_usual = context->stack_bytes <= LEAST_STACK_BYTES;
    context->stack_bytes =
        is_usual ? LEAST_STACK_BYTES : (context->stack_bytes / GUARD_BYTES + 1) * GUARD_BYTES;
    context->stack = is_usual && spare_stacks.count > 0 ? spare_stacks.items[--spare_stacks.count]
                                                        : map_stack(process, context->stack_bytes);
    void **top =
        (void **)(context->stack + context->stack_bytes - STAGGER_BYTES * (1 + made++ % STAGGER_COUNT));
    top[-1] = (void *)thread_entry;
    top[-2] = NULL;               // %rbp
    top[-3] = (void *)run_thread; // %rbx
    context->stack_pointer = top - 1 - SAVED_REGISTERS;
    if (__tsan_create_fiber)
        context->fiber = __tsan_create_fiber(0);
}

void thread_release_stack(struct ofl_sc_process *process) {
    struct ofl_sc_context *context = &process->context;
    if (!context->stack)
        return;
    if (context->stack_bytes == LEAST_STACK_BYTES && spare_stacks.count < MOST_SPARE_STACKS)
        APPEND(spare_stacks) = context->stack;
    else
        munmap(context->stack - GUARD_BYTES, GUARD_BYTES + context->stack_bytes);
    if (context->fiber)
        __tsan_destroy_fiber(context->fiber);
    *context = (struct ofl_sc_context){0};
}
