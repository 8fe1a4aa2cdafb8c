// pthread_once, and through it std::call_once. The routine runs on the host, and only the first uses go
// there.
#include "libofl/device_library/libstdcxx.h"
#include "libofl/device_library/tables.h"

#include <ofl/portable.h>
#include <pthread.h>

// glibc's value of a pthread_once_t whose routine has returned.
enum { ONCE_DONE = 2 };

// What std::call_once has left in two thread-local variables, for the routine that it gives to pthread_once.
struct once_request {
    void *callable;
    void *call;
};

// On the device this is the lane's copy of those variables: see plugin/compiler/passes/lower/call_once.c.
struct once_request __offload_once_request;

OFL_OUTER_CALL static int run_once_on_host(pthread_once_t *control, void (*routine)(void),
                                           struct once_request request) {
    if (routine == once_proxy) {
        once_callable = request.callable;
        once_call = request.call;
    }
    return pthread_once(control, routine);
}

static int run_once(pthread_once_t *control, void (*routine)(void)) {
    if (__atomic_load_n(control, __ATOMIC_ACQUIRE) == ONCE_DONE)
        return 0;
    return run_once_on_host(control, routine, __offload_once_request);
}

const struct replacement once_replacements[] = {
    {"pthread_once", run_once},
    {NULL, NULL},
};
