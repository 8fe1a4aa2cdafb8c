// A table of labels that could change is named in an error. The host's labels would be no use to the device.
// test-failure: changeable_labels.c:\d+: offload error: a static table of labels that is not const
#include <stddef.h>

static void **interpret(void **program) {
    static void *labels[] = {&&stop};
    if (!program)
        return labels;
    goto **program;
stop:
    return NULL;
}

int main(void) {
    void **(*volatile run)(void **) = interpret;
    __blockingoffload {
        run(run(NULL));
    }
}
