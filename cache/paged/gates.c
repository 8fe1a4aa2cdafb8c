// Decides who performs a run's atomic and volatile accesses: its lanes, on their copy, or the host.
//
// Lanes may while none of the program's code can be running on the host. Their view's *gate* is then open.
// Whatever could end that state closes every gate first: a host call, the end of a run, a signal, or a page
// that other processes can reach. The lanes then ask the host, which looks again from time to time.
//
// Only a closed gate shows whether lanes make such accesses at all. So that of a *watched* run stays closed
// until they ask for an update.
//
// A loop whose only such accesses are additions with unused results needs no gate. It has the cache to
// itself, and the host merges its sums into whatever the words have become.

#include "cache/paged/view.h"
#include "libofl/base/deferred_signals.h"
#include "libofl/base/pool.h"
#include "libofl/device/backend.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

// Only a device that has stopped keeps a lane inside for so long.
#define LONGEST_DRAIN (10 * SECOND)
// Between two looks at the threads, or at the signals.
#define LEAST_INTERVAL MILLISECOND

enum {
    // A gate stays closed for so many times as long as it last took to move.
    CLOSED_FACTOR = 2,
    MOST_WAITING = 64,
    // Loads of a static variable's guard need fewer.
    MOST_WATCHED_BATCHES = 16,
    // Merging so few pages with locked instructions is quicker than finding out whether it must.
    FEW_MERGED_PAGES = 16,
};

static atomic_uint runs_in_process;

void cache_count_runs(int change) {
    runs_in_process += change;
}

bool cache_has_one_run(void) {
    return runs_in_process == 1;
}

bool shares_words(const struct kernel *kernel) {
    return kernel->traits.sharing & (KERNEL_ADDS_32 | KERNEL_ADDS_64 | KERNEL_SHARES_OTHERWISE) ||
           shares_locals(kernel);
}

bool shares_locals(const struct kernel *kernel) {
    return kernel->traits.sharing & KERNEL_SHARES_LOCALS && kernel->host_calls.count &&
           !kernel->traits.is_grouped;
}

// Where lanes cannot wait, no transfer overlaps a kernel.
bool counts_lanes_in_gate(const struct device *device) {
    return device_can(device, LIVE_HOST_MEMORY);
}

static pid_t own_thread_id(void) {
    static _Thread_local pid_t id;
    return id ? id : (id = gettid());
}

static struct channel *own_channel(const struct view *view) {
    return &view->pager->threads.channels[0];
}

static void set_gate(struct view *view, bool is_open) {
    uint32_t is_closed = !is_open;
    if (view->is_gate_open != is_open)
        channel_send(own_channel(view), &view->table, gate_offset(view), &is_closed, sizeof is_closed);
    view->is_gate_open = is_open;
}

static void add_waiting(const struct runner *runner, struct waiting_thread *waiting, size_t *count,
                        uint32_t *jobs) {
    *jobs += runner->is_job;
    if (*count + 2 > MOST_WAITING)
        return;
    waiting[(*count)++] = (struct waiting_thread){runner->thread, runner->blocks_signals};
    waiting[(*count)++] = (struct waiting_thread){runner->home_thread, false};
}

// The runtime's threads run the program's code only in host calls, in jobs, and in runs on other devices.
// `viewless` is the runner of a lookup-free kernel that is to count as waiting too, or null.
static bool is_host_idle(struct pager *pager, const struct runner *viewless) {
    struct waiting_thread waiting[MOST_WAITING];
    size_t count = 0;
    uint32_t runs = viewless != NULL;
    uint32_t jobs = 0;
    if (viewless)
        add_waiting(viewless, waiting, &count, &jobs);
    for (const struct view *view = pager->running; view; view = view->next, runs++) {
        if (view->host_calls || view->has_shared_pages || view->watched_batches)
            return false;
        add_waiting(&view->runner, waiting, &count, &jobs);
    }
    return runs == runs_in_process && jobs == pool_program_jobs() &&
           are_threads_asleep(&pager->host_threads, waiting, count);
}

static bool has_lanes_inside(struct view *view) {
    const struct ofl_gate *gate = (const struct ofl_gate *)channel_receive(
        own_channel(view), &view->table, gate_offset(view), offsetof(struct ofl_gate, known));
    channel_finish(own_channel(view));
    for (uint32_t k = 0; k < OFL_GATE_COUNTS && own_channel(view)->status == CL_SUCCESS; k++)
        if (gate->inside[k])
            return true;
    return false;
}

static void drain(struct view *view) {
    channel_finish(own_channel(view));
    if (!counts_lanes_in_gate(view->request->device))
        return;
    for (int64_t end = clock_now() + LONGEST_DRAIN; has_lanes_inside(view) && clock_now() < end;)
        sched_yield();
}

// What lanes released while the gates were open has yet to reach the host, whichever run they belong to.
void close_gates(struct pager *pager) {
    if (!pager->are_gates_open)
        return;
    int64_t start = clock_now();
    pager->are_gates_open = false;
    for (struct view *view = pager->running; view; view = view->next)
        if (view->has_gate)
            set_gate(view, false);
    for (struct view *view = pager->running; view; view = view->next)
        if (view->has_gate)
            drain(view);
    for (struct view *view = pager->running; view; view = view->next)
        if (view->has_gate)
            release_pages(view);
    int64_t now = clock_now();
    pager->next_look = now + (int64_t)larger(LEAST_INTERVAL, CLOSED_FACTOR * (now - start));
}

// `fresh` has only just been brought up to date.
static void open_gates(struct pager *pager, const struct view *fresh) {
    for (struct view *view = pager->running; view; view = view->next) {
        if (view->has_gate && view != fresh && !view->is_gate_open) {
            acquire_pages(view);
            publish_entries(view);
        }
    }
    for (struct view *view = pager->running; view; view = view->next)
        set_gate(view, view->has_gate || view->is_gate_open);
    pager->are_gates_open = true;
}

bool try_gates(struct pager *pager) {
    int64_t start = clock_now();
    if (pager->are_gates_open || start < pager->next_look)
        return pager->are_gates_open;
    if (is_host_idle(pager, NULL))
        open_gates(pager, NULL);
    int64_t now = clock_now();
    pager->next_look = now + (int64_t)larger(LEAST_INTERVAL, 16 * (now - start));
    return pager->are_gates_open;
}

// The run's server lets them in, by view_attend.
void hold_signals(struct view *view) {
    struct runner *runner = &view->runner;
    if (view->has_gate && !runner->blocks_signals) {
        defer_signals();
        runner->blocks_signals = true;
    }
}

void release_signals(struct view *view) {
    if (view->runner.blocks_signals)
        resume_signals();
    view->runner.blocks_signals = false;
}

bool view_admits_signals(const struct view *view) {
    return view && view->has_gate;
}

// A handler counts as a host call.
void view_attend(struct view *view, int64_t now) {
    struct pager *pager = view->pager;
    if (!view->has_gate || now < view->next_attendance)
        return;
    view->next_attendance = now + LEAST_INTERVAL;
    bool has_signal = has_deferred_signal();
    if (!has_signal && !view->known_count)
        return;
    view_lock(view);
    if (has_signal) {
        close_gates(pager);
        view->host_calls++;
    }
    watch_known_words(view);
    view_unlock(view);
    if (!has_signal)
        return;
    admit_signals();
    view_lock(view);
    view->host_calls--;
    view_unlock(view);
}

// Sums that release the loop's other stores would have to be merged after those, and nothing tells the two
// apart.
uint32_t mergeable_bytes(const struct kernel *kernel) {
    uint32_t sharing =
        kernel->traits.sharing | (kernel->traits.is_lookup_free ? kernel->traits.mapped_sharing : 0);
    uint32_t kinds = sharing & ~(KERNEL_ORDERS | KERNEL_STORES | KERNEL_SHARES_LOCALS);
    if (kernel->host_calls.count || (sharing & KERNEL_ORDERS && sharing & KERNEL_STORES))
        return 0;
    return kinds == KERNEL_ADDS_32 ? sizeof(uint32_t) : kinds == KERNEL_ADDS_64 ? sizeof(uint64_t) : 0;
}

uint32_t merged_bytes(const struct pager *pager, const struct cache_request *request) {
    return request->is_blocking && !pager_has_runs(pager) ? mergeable_bytes(request->kernel) : 0;
}

static struct runner runner_of(const struct cache_request *request) {
    return (struct runner){own_thread_id(), request->home_thread, .is_job = pool_is_in_job()};
}

// Before the view's pages are checked, so that a host thread cannot change one afterwards and then fall
// asleep.
void choose_gate(struct view *view) {
    struct pager *pager = view->pager;
    pager->merged_bytes = view->is_alone ? 0 : merged_bytes(pager, view->request);
    view->has_gate = shares_words(view->request->kernel) && !pager->merged_bytes;
    view->watched_batches = view->has_gate && view->request->watches_words ? MOST_WATCHED_BATCHES : 0;
    view->request->counters->word_use = view->watched_batches ? WORDS_UNUSED : WORDS_UNWATCHED;
    view->host_calls = 0;
    view->runner = runner_of(view->request);
    view->next_attendance = 0;
    forget_known_words(view);
    hold_signals(view);
    view->next = pager->running;
    pager->running = view;
    bool is_wanted = false;
    for (const struct view *other = view; other; other = other->next)
        is_wanted |= other->has_gate;
    view->may_open = is_wanted && is_host_idle(pager, NULL);
    pager->running = view->next;
}

void start_gate(struct view *view) {
    struct pager *pager = view->pager;
    if (view->may_open)
        open_gates(pager, view);
    else
        close_gates(pager);
    set_gate(view, !view->has_gate || pager->are_gates_open);
}

void prepare_merge(struct pager *pager, const struct cache_request *request) {
    struct runner runner = runner_of(request);
    uint64_t pages = 0;
    for (size_t k = 0; k < pager->wants.count && pager->merged_bytes; k++)
        pages += count_pages(pager->wants.items[k].pages);
    pager->merges_with_locks =
        pages <= FEW_MERGED_PAGES || !is_host_idle(pager, pager->running ? NULL : &runner);
}

void end_merge(struct pager *pager) {
    if (pager->merged_bytes)
        pthread_cond_broadcast(&pager->merged);
    pager->merged_bytes = 0;
}
