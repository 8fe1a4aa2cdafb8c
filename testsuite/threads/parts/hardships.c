// Launches under the hardship that the first argument names. It prints "right" if the results are.
#define _GNU_SOURCE
#include "expect.h"

#include <ofl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

enum { COUNT = 1000, FIBER_BYTES = 16384, MOST_WAITERS = 1024 };

static int squares[COUNT];

static void launch(void) {
    __offload_handle_t handle = __offload {
        __offload_for (int i = 0; i < COUNT; i++)
            squares[i] += i * i;
    };
    __offload_join(handle);
    EXPECT(squares[COUNT - 1] == (COUNT - 1) * (COUNT - 1));
    memset(squares, 0, sizeof squares);
}

static pthread_barrier_t all_there;

static void *wait_in_block(void *unused) {
    __blockingoffload {
        pthread_barrier_wait(&all_there);
    }
    return unused;
}

static void use_every_call(void) {
    pthread_barrier_init(&all_there, NULL, 1);
    wait_in_block(NULL);
    ofl_prepare();
    ofl_resident_begin(&all_there, sizeof all_there);
    launch();
    ofl_resident_end(&all_there);
}

static void in_fiber(void) {
    static ucontext_t scheduler;
    static ucontext_t fiber;
    const size_t guard_bytes = 1 << 20;
    char *stack = mmap(NULL, guard_bytes + FIBER_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mprotect(stack + guard_bytes, FIBER_BYTES, PROT_READ | PROT_WRITE) == 0);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack + guard_bytes, .ss_size = FIBER_BYTES};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, use_every_call, 0);
    swapcontext(&scheduler, &fiber);
}

static void with_many_waiting(void) {
    static pthread_t threads[MOST_WAITERS];
    const long count = sysconf(_SC_NPROCESSORS_ONLN) + 10;
    EXPECT(count <= MOST_WAITERS);
    pthread_barrier_init(&all_there, NULL, count);
    for (int i = 0; i < count; i++)
        EXPECT(pthread_create(&threads[i], NULL, wait_in_block, NULL) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *after_main(void *main_thread) {
    pthread_join((pthread_t)main_thread, NULL);
    launch();
    usleep(400000);
    puts("right");
    return NULL;
}

int main(int argc, char **argv) {
    const char *hardship = argc > 1 ? argv[1] : "";
    if (strcmp(hardship, "main-gone") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, after_main, (void *)pthread_self());
        pthread_exit(NULL);
    }
    if (strcmp(hardship, "no-sigchld") == 0)
        signal(SIGCHLD, SIG_IGN);
    if (strcmp(hardship, "odd-name") == 0)
        prctl(PR_SET_NAME, "\"\xd0\xb0\xff\xed\xa0\x80\n\xe2\x82");
    if (strcmp(hardship, "fiber") == 0)
        in_fiber();
    else if (strcmp(hardship, "waiting") == 0)
        with_many_waiting();
    else
        launch();
    puts("right");
}
