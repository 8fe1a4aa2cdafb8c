// sc_elab_and_sim, sc_start and sc_stop.
#include "dataflow/base/failure.h"
#include "dataflow/model/elaboration.h"
#include "dataflow/model/waveforms.h"
#include "dataflow/program/settings.h"
#include "dataflow/program/watching.h"
#include "dataflow/ranks/job.h"
#include "dataflow/ranks/placement.h"
#include "dataflow/ranks/runs.h"
#include "dataflow/scheduler/cycles.h"
#include "dataflow/scheduler/events.h"
#include "dataflow/scheduler/processes.h"
#include "dataflow/scheduler/threads.h"
#include "dataflow/watch/deadlocks.h"
#include "libofl/abi/model.h"

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))

int sc_main(int count, char **arguments);

// A search for deadlocks costs about as much as this many activations for each process.
enum { SEARCH_COST = 16 };

static int argument_count;
static char **argument_texts;
static bool is_inside_start;
static struct activity elsewhere = {.next_time = OFL_SC_NEVER};

void ofl_sc_install(const struct ofl_sc_language *installed) {
    language = installed;
    watch_launches();
}

static void begin_program(void) {
    static bool has_begun;
    if (has_begun)
        return;
    has_begun = true;
    job_begin();
    name_report_files(job.rank);
    __offload_prefer_gpu(job.rank_on_machine);
    waveforms_are_discarded = job.rank > 0;
}

EXPORT int sc_argc(void) {
    return argument_count;
}

EXPORT const char *const *sc_argv(void) {
    return (const char *const *)argument_texts;
}

EXPORT int sc_elab_and_sim(int count, char **arguments) {
    if (!language)
        fatal("the model was compiled with Accellera's <systemc>; compile it with the flags of ofl-systemc");
    argument_count = count;
    argument_texts = arguments;
    // sc_main may change both the texts and the array, and sc_argv is to show them as they were.
    size_t length = (size_t)count + 1;
    SCOPED char **copies = allocate(2 * length, sizeof *copies);
    for (int i = 0; i < count; i++)
        copies[i] = copies[length + i] = copy_text(arguments[i]);
    begin_program();
    int status = language->run_main(sc_main, count, copies);
    for (int i = 0; i < count; i++)
        free(copies[length + i]);
    return status;
}

// Code that was compiled for Accellera's kernel links, since its library is there for the datatypes. Its
// modules would never run.
static void refuse_other_kernel(void) {
    void *const *context = dlsym(RTLD_DEFAULT, "_ZN7sc_core18sc_curr_simcontextE");
    void *(*first_object)(void *) = dlsym(RTLD_DEFAULT, "_ZN7sc_core13sc_simcontext12first_objectEv");
    const char *(*name_of)(void *) = dlsym(RTLD_DEFAULT, "_ZNK7sc_core9sc_object8basenameEv");
    void *object = context && *context && first_object && name_of ? first_object(*context) : NULL;
    if (object)
        fatal("'%s' comes from a file or a library that was built for Accellera's kernel; compile that with "
              "the "
              "flags of ofl-systemc",
              name_of(object));
}

// A module's own rank has its results, and so is the one to print them.
static void give_output_to_owner(const struct ofl_sc_object *object) {
    job_allow_output(rank_of_object(object) == job.rank);
}

static void finish_stop(void) {
    REPORT(INFO, STOP_NOTE, "Simulation stopped by user.");
    if (kernel.has_started) {
        kernel.is_running = false;
        call_back_all(OFL_SC_END_OF_SIMULATION, placement.ranks ? give_output_to_owner : NULL);
        job_allow_output(job.rank == 0);
        kernel.has_ended = true;
    }
    kernel.status = OFL_SC_STOPPED;
}

static void abandon_delta(void) {
    kernel.interrupts |= INTERRUPT_ABANDON;
    kernel.next_thread = NULL;
}

void ofl_sc_stop(void) {
    static bool has_warned;
    refuse_if_offloaded("calls sc_stop", NULL);
    if (kernel.interrupts & INTERRUPT_STOP) {
        bool was_warned = has_warned;
        has_warned = true;
        if (!was_warned)
            REPORT(WARNING, SIMULATION_STOP_CALLED_TWICE, "%s", "");
        return;
    }
    kernel.interrupts |= INTERRUPT_STOP;
    watch_stop();
    if (kernel.stops_at_once)
        abandon_delta();
    if (!is_inside_start)
        finish_stop();
}

void ofl_sc_pause(void) {
    refuse_if_offloaded("calls sc_pause", NULL);
    kernel.interrupts |= INTERRUPT_PAUSE;
    watch_stop();
}

void ofl_sc_process_failed(const char *what) {
    if (job.size > 1)
        fatal("%s", what);
    kernel.interrupts |= INTERRUPT_FAILURE;
    abandon_delta();
}

void ofl_sc_main_failed(const char *what) {
    job_allow_output(job.rank == 0);
    job_note_failure(what);
}

// Returns false after an sc_stop in a callback.
static bool initialise(void) {
    refuse_other_kernel();
    elaborate();
    if (kernel.interrupts & INTERRUPT_STOP)
        return false;
    call_back_all(OFL_SC_START_OF_SIMULATION, NULL);
    kernel.has_started = true;
    if (kernel.interrupts & INTERRUPT_STOP)
        return false;
    call_back_all(OFL_SC_PREPARATION, NULL);
    watch_model();
    kernel.status = OFL_SC_RUNNING;
    kernel.is_running = true;
    cycles_begin();
    return true;
}

static bool may_start(void) {
    if (kernel.interrupts & INTERRUPT_FAILURE)
        REPORT(ERROR, SIMULATION_START_AFTER_ERROR, "%s", "");
    else if (kernel.interrupts & INTERRUPT_STOP)
        REPORT(ERROR, SIMULATION_START_AFTER_STOP, "%s", "");
    else if (kernel.status != OFL_SC_ELABORATION && kernel.status != OFL_SC_PAUSED)
        REPORT(ERROR, SIMULATION_START_UNEXPECTED, "%s", "");
    else
        return true;
    return false;
}

static void run(uint64_t until) {
    bool is_one_delta = until == kernel.now;
    if (job.is_idle || (job.peers.count == 0 && is_one_delta))
        run_one_delta();
    else if (job.peers.count == 0)
        run_until(until);
    else if (is_one_delta)
        lock_step_delta();
    else if (placement.mode == MODE_LOCK_STEP)
        run_in_lock_step(until);
    else
        run_freely(until);
}

bool ofl_sc_has_activity_now(void) {
    return elsewhere.is_now || has_activity_now();
}

uint64_t ofl_sc_next_activity(void) {
    uint64_t here = next_event_time();
    return here < elsewhere.next_time ? here : elsewhere.next_time;
}

static bool is_starved(void) {
    return !(kernel.interrupts & INTERRUPT_END_OF_RUN) && !ofl_sc_has_activity_now() && !has_timed_event() &&
           elsewhere.next_time == OFL_SC_NEVER;
}

static void come_to_rest(bool is_unbounded) {
    static uint64_t activations_at_search;
    bool lists_all = model_settings()->lists_waits;
    bool is_worth_search =
        is_unbounded || (kernel.activations - activations_at_search) * SEARCH_COST >= processes.count;
    struct ofl_sc_bytes waits = {0};
    if (lists_all || (is_starved() && is_worth_search)) {
        activations_at_search = kernel.activations;
        describe_waits(&waits);
    }
    if (job.size > 1)
        elsewhere = settle(&waits);
    if (job.rank == 0 && (lists_all || is_starved()))
        report_waits(&waits, lists_all);
    free(waits.data);
}

bool ofl_sc_start(uint64_t duration, bool runs_to_time) {
    refuse_if_offloaded("calls sc_start", NULL);
    begin_program();
    if (!may_start())
        return true;
    if (duration > OFL_SC_NEVER - kernel.now) {
        REPORT(ERROR, SIMULATION_TIME_OVERFLOW, "%s", "");
        return true;
    }
    uint64_t then = kernel.now;
    uint64_t deltas = kernel.deltas;
    bool is_first = kernel.status == OFL_SC_ELABORATION;
    bool may_do_nothing = (is_first && (duration == 0 || !runs_to_time)) ||
                          kernel.updates != OFL_SC_NO_UPDATES || notifications.next_delta.count > 0;
    is_inside_start = true;
    threads_attach();
    if (!is_first || initialise()) {
        kernel.status = OFL_SC_RUNNING;
        kernel.interrupts &= ~INTERRUPT_PAUSE;
        elsewhere = (struct activity){.next_time = OFL_SC_NEVER};
        job_allow_output(true);
        run(then + duration);
        job_allow_output(job.rank == 0);
        if (kernel.interrupts & INTERRUPT_FAILURE)
            return false;
        come_to_rest(!runs_to_time);
    }
    if (kernel.interrupts & INTERRUPT_STOP) {
        finish_stop();
        is_inside_start = false;
        return true;
    }
    kernel.status = OFL_SC_PAUSED;
    is_inside_start = false;
    if (runs_to_time && !(kernel.interrupts & INTERRUPT_PAUSE))
        advance_time(then + duration);
    if (!may_do_nothing && kernel.deltas == deltas && kernel.now == then)
        REPORT(WARNING, NO_SC_START_ACTIVITY, "%s", "");
    return true;
}
