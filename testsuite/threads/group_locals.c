// A host thread meets a block through an atomic local, though the block has a parallel loop too.
// test-run: -O2 OFL_CACHE=paged OFL_WORK_GROUPS=on
#include "expect.h"

#include <pthread.h>
#include <stdatomic.h>

struct job {
    atomic_int state;
    int result;
};

static int squares[64];

static void *load(void *argument) {
    struct job *job = argument;
    while (job->state != 1)
        continue;
    job->result = 42;
    job->state = 2;
    return NULL;
}

int main(void) {
    int result = 0;
    __blockingoffload {
        struct job job = {0};
        pthread_t loader;
        pthread_create(&loader, NULL, load, &job);
        __offload_for (int i = 0; i < 64; i++)
            squares[i] = i * i;
        job.state = 1;
        while (job.state != 2)
            continue;
        result = job.result;
        pthread_join(loader, NULL);
    }
    EXPECT(result == 42 && squares[63] == 63 * 63);
}
