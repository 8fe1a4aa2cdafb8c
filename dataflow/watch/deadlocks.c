// A record is three texts: the thread, what it waits for, and the thread that could end the wait, if that is
// known. They hold no pointer, so those of all ranks can be judged together.
#include "dataflow/watch/deadlocks.h"

#include "dataflow/base/dictionary.h"
#include "dataflow/base/failure.h"
#include "dataflow/model/objects.h"
#include "dataflow/scheduler/processes.h"

#include <string.h>

enum { MOST_THREADS_NAMED = 12 };

struct wait {
    const char *thread;
    const char *what;
    const char *awaited;
    struct wait *next;
    const struct wait *walk; // that first reached it
};

// The live processes, by address and by module.
struct census {
    struct ofl_sc_process **by_address;
    struct ofl_sc_process **by_module;
};

static int compare_pointers(const void *left, const void *right) {
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static int compare_addresses(const void *a, const void *b) {
    return compare_pointers(*(void *const *)a, *(void *const *)b);
}

static int compare_modules(const void *a, const void *b) {
    return compare_pointers((*(struct ofl_sc_process *const *)a)->object->parent,
                            (*(struct ofl_sc_process *const *)b)->object->parent);
}

// The module's one process apart from `waiter`, if it has just one.
static const struct ofl_sc_process *only_other(const struct census *census,
                                               const struct ofl_sc_object *module,
                                               const struct ofl_sc_process *waiter) {
    struct ofl_sc_process *key =
        &(struct ofl_sc_process){.object = &(struct ofl_sc_object){.parent = (void *)module}};
    struct ofl_sc_process **found =
        bsearch(&key, census->by_module, processes.count, sizeof key, compare_modules);
    const struct ofl_sc_process *other = NULL;
    // With at most two that count, all of them lie within two places of the one that was found.
    for (ptrdiff_t i = found ? found - census->by_module - 2 : 0; found && i <= found - census->by_module + 2;
         i++) {
        const struct ofl_sc_process *process = i >= 0 && i < processes.count ? census->by_module[i] : NULL;
        if (!process || process == waiter || process->object->parent != module)
            continue;
        if (other)
            return NULL;
        other = process;
    }
    return other;
}

static bool is_fifo_event(const struct ofl_sc_event *event) {
    return event->channel && event->channel->kind == OFL_SC_FIFO;
}

static bool tells_of_room(const struct ofl_sc_event *event) {
    return event == ((const struct ofl_sc_fifo *)event->channel->part)->read_event;
}

// Whoever was last at the fifo's other end, or holds the mutex. If nobody has been there yet, ports tell.
static const struct ofl_sc_process *find_notifier(const struct census *census,
                                                  const struct ofl_sc_event *event,
                                                  const struct ofl_sc_process *waiter) {
    if (event->notifier)
        return bsearch(&event->notifier, census->by_address, processes.count, sizeof(void *),
                       compare_addresses)
                   ? event->notifier
                   : NULL;
    if (!is_fifo_event(event))
        return NULL;
    const struct ofl_sc_object *port = event->channel->ports[!tells_of_room(event)];
    const struct ofl_sc_object *module = port ? port->parent : event->channel->object->parent;
    const struct ofl_sc_process *other = module ? only_other(census, module, waiter) : NULL;
    return other || !port || module != waiter->object->parent ? other : waiter;
}

static void describe_wait(struct ofl_sc_bytes *records, const struct census *census,
                          const struct ofl_sc_process *thread) {
    const struct ofl_sc_event *event = thread->waits == WAITS_FOR_EVENT ? thread->event : NULL;
    uint32_t others = 0;
    const struct ofl_sc_list *list =
        thread->waits == WAITS_STATICALLY ? &thread->sensitivity : &thread->awaited;
    for (uint32_t i = 0; i < list->count; i++) {
        others += event && list->items[i];
        event = event ? event : list->items[i];
    }
    if (!event || thread->timeout.pending)
        return;
    const char *verb = !is_fifo_event(event)  ? "for"
                       : tells_of_room(event) ? "to write the full fifo"
                                              : "to read the empty fifo";
    SCOPED char *what = format_text("%s '%s'%s", verb, event_label(event), others ? ", among others" : "");
    const struct ofl_sc_process *notifier = others ? NULL : find_notifier(census, event, thread);
    put_text(records, thread->object->name);
    put_text(records, what);
    put_text(records, notifier ? notifier->object->name : "");
}

void describe_waits(struct ofl_sc_bytes *records) {
    size_t count = processes.count;
    if (count == 0)
        return;
    SCOPED struct ofl_sc_process **sorted = allocate(2 * count, sizeof *sorted);
    struct census census = {memcpy(sorted, processes.items, count * sizeof *sorted),
                            memcpy(sorted + count, processes.items, count * sizeof *sorted)};
    qsort(census.by_address, count, sizeof *sorted, compare_addresses);
    qsort(census.by_module, count, sizeof *sorted, compare_modules);
    for (uint32_t i = 0; i < count; i++) {
        const struct ofl_sc_process *process = processes.items[i];
        if (is_thread(process) && process->waits != WAITS_FOREVER && !process->is_queued)
            describe_wait(records, &census, process);
    }
}

static void report_circle(const struct wait *first, const char *time) {
    static void *reported;
    bool is_new = false;
    const struct wait *wait = first;
    do {
        is_new |= dictionary_enter(&reported, wait->thread)->number++ == 0;
        wait = wait->next;
    } while (wait && wait != first);
    if (!is_new)
        return;
    wait = first;
    say("deadlock at %s:", time);
    int named = 0;
    do {
        say("  '%s' waits %s, which is up to '%s'", wait->thread, wait->what, wait->awaited);
        wait = wait->next;
    } while (wait && wait != first && ++named < MOST_THREADS_NAMED);
    if (wait != first)
        say("  and so on, back to '%s'", first->thread);
}

void report_waits(const struct ofl_sc_bytes *records, bool lists_all) {
    if (records->size == 0)
        return;
    char time[OFL_SC_TIME_TEXT_BYTES];
    ofl_sc_format_time(kernel.now, time);
    ARRAY(struct wait) waits = {0};
    for (struct ofl_sc_cursor cursor = {records->data, records->data + records->size};
         cursor.at < cursor.end;) {
        struct wait wait = {.thread = get_text(&cursor)};
        wait.what = get_text(&cursor);
        wait.awaited = get_text(&cursor);
        APPEND(waits) = wait;
        if (lists_all)
            say("at %s, '%s' waits %s", time, wait.thread, wait.what);
    }
    void *by_name = NULL;
    for (uint32_t i = 0; i < waits.count; i++)
        dictionary_enter(&by_name, waits.items[i].thread)->pointer = &waits.items[i];
    for (uint32_t i = 0; i < waits.count; i++) {
        const struct definition *entry = dictionary_find(&by_name, waits.items[i].awaited);
        waits.items[i].next = entry ? entry->pointer : NULL;
    }
    for (uint32_t i = 0; i < waits.count; i++) {
        struct wait *wait = &waits.items[i];
        for (; wait && !wait->walk; wait = wait->next)
            wait->walk = &waits.items[i];
        if (wait && wait->walk == &waits.items[i])
            report_circle(wait, time);
    }
    dictionary_release(&by_name);
    RELEASE(waits);
}
