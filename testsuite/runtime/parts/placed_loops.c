// Plays the frames that the argument names, and prints how many of the last one's iterations a device ran.
// One side sleeps in its iterations, so which is quicker does not depend on the machine.
#include "expect.h"

#include <dlfcn.h>
#include <math.h>
#include <ofl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1024, FRAMES = 24, NAP = 200, LONGEST_WAIT = 100000 };

static int values[COUNT];
static float waves[COUNT];

static int play_frame(int frame, bool is_device_slow) {
    int on_device = 0;
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : on_device) {
            if (ofl_on_device() == is_device_slow && i % 4 == 0)
                usleep(NAP);
            values[i] = i * frame;
            on_device += ofl_on_device();
        }
    for (int i = 0; i < COUNT; i++)
        EXPECT(values[i] == i * frame);
    return on_device;
}

static int play_waves(int frame) {
    int on_device = 0;
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : on_device) {
            if (!ofl_on_device() && i % 64 == 0)
                usleep(NAP);
            waves[i] = sinf((float)(i + frame));
            on_device += ofl_on_device();
        }
    return on_device;
}

static int twice(int value) {
    return 2 * value;
}

static int thrice(int value) {
    return 3 * value;
}

static int play_unlisted(void) {
    static int (*volatile functions[])(int) = {twice, thrice};
    int on_device = 0;
    __offload_for
        [twice] (int i = 0; i < COUNT; i++)
        __reduce(+ : on_device) {
            if (!ofl_on_device() && i % 4 == 0)
                usleep(NAP);
            values[i] = functions[i % 64 == 0](i);
            on_device += ofl_on_device();
        }
    EXPECT(values[63] == 2 * 63 && values[64] == 3 * 64);
    return on_device;
}

static int play_until_moved(void) {
    int on_device = 0;
    for (int frame = 0; frame < LONGEST_WAIT && on_device < COUNT; frame++)
        on_device = play_frame(frame, false);
    EXPECT(wait(NULL) < 0);
    return on_device;
}

// Its first iterations are enough to show that the host would take seconds.
static int play_one_long_frame(void) {
    enum { LONG_COUNT = 1 << 20 };
    int last_on_device = 0;
    long sum = 0;
    __offload_for (int i = 0; i < LONG_COUNT; i++)
        __reduce(+ : sum) {
            if (!ofl_on_device() && i % 16 == 0)
                usleep(NAP);
            sum += i;
            if (i == LONG_COUNT - 1)
                last_on_device = ofl_on_device();
        }
    EXPECT(sum == (long)LONG_COUNT * (LONG_COUNT - 1) / 2);
    return last_on_device;
}

static void *exit_while_opening(void *unused) {
    for (int frame = 0; !dlopen("libpocl.so.2", RTLD_LAZY | RTLD_NOLOAD) && frame < FRAMES; frame++)
        play_frame(frame, false);
    exit(0);
    return unused;
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    const char *name = argv[1];
    int on_device = 0;
    if (strcmp(name, "unprepared") == 0) {
        EXPECT(play_frame(0, false) == 0);
        on_device = play_until_moved();
    } else if (strcmp(name, "unlisted") == 0) {
        for (int frame = 0; frame < LONGEST_WAIT && on_device < COUNT; frame++)
            on_device = play_unlisted();
    } else if (strcmp(name, "long") == 0) {
        on_device = play_one_long_frame();
    } else if (strcmp(name, "exiting-thread") == 0) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, exit_while_opening, NULL) == 0);
        pthread_join(thread, NULL);
    } else if (strcmp(name, "brief") == 0) {
        __offload_for (int i = 0; i < COUNT; i++)
            values[i] = i;
    } else {
        EXPECT(strcmp(name, "impatient") == 0 || ofl_prepare() == OFL_OK);
        for (int frame = 0; frame < FRAMES; frame++)
            on_device = strcmp(name, "waves") == 0 ? play_waves(frame)
                                                   : play_frame(frame, strcmp(name, "slow-device") == 0);
    }
    printf("%d\n", on_device);
}
