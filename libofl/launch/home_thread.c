// A caller waits its turn, leaves its request where the home thread looks, and waits for it to be done.
#include "libofl/launch/home_thread.h"

#include "libofl/base/futex.h"
#include "libofl/launch/launch.h"

#include <sched.h>
#include <unistd.h>

// About what it costs to sleep and be woken.
#define YIELDING_TIME (50 * MICROSECOND)

struct home {
    struct run *run;
    pthread_t thread;
    pthread_mutex_t turn;
    void (*function)(void *argument); // null once the run has ended
    void *argument;
    struct event_count asked;
    struct event_count answered;
};

// The other thread may need this very core.
static void await(struct event_count *event, uint32_t signals) {
    for (int64_t start = clock_now(); event->signals == signals;) {
        if (clock_now() - start < YIELDING_TIME)
            sched_yield();
        else
            event_wait(event, signals, SECOND);
    }
}

static void ask(struct home *home, void (*function)(void *argument), void *argument) {
    pthread_mutex_lock(&home->turn);
    uint32_t answers = home->answered.signals;
    home->function = function;
    home->argument = argument;
    event_signal(&home->asked);
    if (function)
        await(&home->answered, answers);
    pthread_mutex_unlock(&home->turn);
}

static void serve_run(void *argument) {
    struct home *home = argument;
    executor_run(home->run);
    ask(home, NULL, NULL);
}

void run_with_home(struct launch *launch, struct run *run) {
    struct home home = {.run = run, .thread = pthread_self(), .turn = PTHREAD_MUTEX_INITIALIZER};
    launch->home = &home;
    run->home_thread = gettid();
    if (!start_task(serve_run, &home)) {
        launch->home = NULL;
        fail(&run->failure, FAILURE_DECLINED, "the system has no thread to spare");
        return;
    }
    for (uint32_t requests = 0;; requests++) {
        await(&home.asked, requests);
        if (!home.function)
            break;
        home.function(home.argument);
        event_signal(&home.answered);
    }
    // The last request is still being made until its turn has ended.
    pthread_mutex_lock(&home.turn);
    pthread_mutex_unlock(&home.turn);
    launch->home = NULL;
}

void call_at_home(struct launch *launch, void (*function)(void *argument), void *argument) {
    if (pthread_equal(launch->home->thread, pthread_self()))
        function(argument);
    else
        ask(launch->home, function, argument);
}
