// Builds the graph. While it does, a module's mark says whether it is a unit, and afterwards which one.
#include "dataflow/watch/model_graph.h"

#include "dataflow/base/dictionary.h"
#include "dataflow/model/objects.h"
#include "dataflow/scheduler/processes.h"

#include <stdio.h>

struct graph model_graph;

// The model's code has a byte in this section for each place where it polls a fifo, spawns, stops, or reads
// the count of delta cycles.
extern const char __start_ofl_sees_deltas[] __attribute__((weak));

enum { IS_ACTIVE = UINT32_MAX };

static struct ofl_sc_object *module_around(struct ofl_sc_object *object) {
    while (object && object->role != OFL_SC_MODULE)
        object = object->parent;
    return object;
}

static struct ofl_sc_object *outermost_marked(const struct ofl_sc_object *object) {
    const struct ofl_sc_object *found = NULL;
    for (; object; object = object->parent)
        if (object->role == OFL_SC_MODULE && object->mark)
            found = object;
    return (struct ofl_sc_object *)found;
}

uint32_t unit_of(const struct ofl_sc_object *object) {
    const struct ofl_sc_object *module = outermost_marked(object);
    return module ? module->mark : NOT_FOUND;
}

static struct ofl_sc_port *port_at(uint32_t index) {
    return ((struct ofl_sc_object *)objects[OFL_SC_PORT].items[index])->part;
}

static struct ofl_sc_channel *channel_at(uint32_t index) {
    return ((struct ofl_sc_object *)objects[OFL_SC_CHANNEL].items[index])->part;
}

static void find_units(void) {
    for (uint32_t i = 0; i < processes.count; i++) {
        struct ofl_sc_process *process = processes.items[i];
        struct ofl_sc_object *module = module_around(process->object);
        if (module && !process->drives_clock)
            module->mark = IS_ACTIVE;
    }
    for (uint32_t i = 0; i < objects[OFL_SC_PORT].count; i++) {
        for (uint32_t k = 0; k < port_at(i)->interfaces.count; k++) {
            struct ofl_sc_object *channel = language->object_of(port_at(i)->interfaces.items[k]);
            if (channel && channel->role == OFL_SC_MODULE)
                channel->mark = IS_ACTIVE;
        }
    }
    for (uint32_t i = 0; i < objects[OFL_SC_MODULE].count; i++) {
        struct ofl_sc_object *module = objects[OFL_SC_MODULE].items[i];
        if (outermost_marked(module) == module)
            module->mark = graph_unit(&model_graph, module->name);
    }
    for (uint32_t i = 0; i < processes.count; i++) {
        struct ofl_sc_process *process = processes.items[i];
        uint32_t unit = unit_of(process->object);
        process->unit = unit == NOT_FOUND ? TOP_UNIT : unit;
        model_graph.units.items[process->unit].has_processes |= !process->drives_clock;
    }
}

static void add_use(uint32_t link, uint32_t unit, int access) {
    if (link && unit != NOT_FOUND)
        link_add_use(&model_graph.links.items[link - 1], unit, access, true);
}

static uint32_t add_link(const char *name, enum link_kind kind, const struct ofl_sc_object *owner) {
    uint32_t link = graph_link(&model_graph, name, kind) + 1;
    model_graph.links.items[link - 1].has_owner |= unit_of(owner) != NOT_FOUND;
    if (kind == LINK_SHARED)
        add_use(link, unit_of(owner), OFL_SC_WRITES);
    return link;
}

static void find_links(void) {
    for (uint32_t i = 0; i < objects[OFL_SC_CHANNEL].count; i++) {
        struct ofl_sc_channel *channel = channel_at(i);
        enum link_kind kind = !channel->payload              ? LINK_SHARED
                              : channel->kind == OFL_SC_FIFO ? LINK_FIFO
                                                             : LINK_SIGNAL;
        if (channel->kind != OFL_SC_CLOCK)
            channel->link = add_link(channel->object->name, kind, channel->object);
    }
    for (uint32_t i = 0; i < shared_events.count; i++) {
        struct ofl_sc_event *event = shared_events.items[i];
        event->link = add_link(event_label(event), LINK_SHARED, event->owner);
    }
}

uint32_t link_of_event(const struct ofl_sc_event *event) {
    return event->channel ? event->channel->link : event->link;
}

// An interface that is no sc_object is known by its address, and named after the first port or export that
// has it.
static uint32_t link_of_interface(void *interface, const struct ofl_sc_object *user, void **nameless) {
    const struct ofl_sc_object *channel = language->object_of(interface);
    if (channel && channel->role == OFL_SC_CHANNEL)
        return ((const struct ofl_sc_channel *)channel->part)->link;
    if (channel)
        return add_link(channel->name, LINK_SHARED, channel);
    char address[32];
    snprintf(address, sizeof address, "%p", interface);
    struct definition *entry = dictionary_enter(nameless, address);
    if (!entry->number)
        entry->number = add_link(user->name, LINK_SHARED, NULL);
    return (uint32_t)entry->number;
}

static void find_bound_uses(void) {
    void *nameless = NULL;
    for (uint32_t i = 0; i < objects[OFL_SC_EXPORT].count; i++) {
        const struct ofl_sc_object *export = objects[OFL_SC_EXPORT].items[i];
        if (export->part && !language->object_of(export->part) && unit_of(export) != NOT_FOUND)
            add_use(link_of_interface(export->part, export, &nameless), unit_of(export), OFL_SC_WRITES);
    }
    for (uint32_t i = 0; i < objects[OFL_SC_PORT].count; i++) {
        const struct ofl_sc_port *port = port_at(i);
        for (uint32_t k = 0; k < port->interfaces.count; k++)
            add_use(link_of_interface(port->interfaces.items[k], port->object, &nameless),
                    unit_of(port->object), port->access ? port->access : OFL_SC_READS);
    }
    dictionary_release(&nameless);
}

static void find_sensitive_uses(const struct ofl_sc_process *process) {
    for (uint32_t i = 0; i < process->sensitivity.count; i++) {
        const struct ofl_sc_event *event = process->sensitivity.items[i];
        bool is_room = event->channel && event->channel->kind == OFL_SC_FIFO &&
                       event == ((const struct ofl_sc_fifo *)event->channel->part)->read_event;
        add_use(link_of_event(event), process->unit, is_room ? OFL_SC_WRITES : OFL_SC_READS);
    }
    for (uint32_t i = 0; i < process->resets.count; i++) {
        const struct reset *reset = process->resets.items[i];
        if (reset->signal)
            add_use(reset->signal->channel->link, process->unit, OFL_SC_READS);
    }
}

// A channel's owner is taken to be at each end that has no port, and to read its own signals.
static void find_owners_uses(const struct ofl_sc_channel *channel) {
    for (int access = OFL_SC_READS; channel->link && access <= OFL_SC_WRITES; access++)
        if (!channel->ports[access == OFL_SC_WRITES] ||
            (channel->kind == OFL_SC_SIGNAL && access == OFL_SC_READS))
            add_use(channel->link, unit_of(channel->object), access);
}

void model_graph_build(void) {
    graph_begin(&model_graph);
    find_units();
    find_links();
    find_bound_uses();
    for (uint32_t i = 0; i < processes.count; i++)
        find_sensitive_uses(processes.items[i]);
    for (uint32_t i = 0; i < objects[OFL_SC_CHANNEL].count; i++)
        find_owners_uses(channel_at(i));
}

static bool has_fifo_port(const struct ofl_sc_channel *channel, bool writes) {
    return channel->ports[writes] && ((const struct ofl_sc_port *)channel->ports[writes]->part)->is_fifo_port;
}

// Threads that share nothing, and only block on fifos, are a Kahn network: no order of running changes a
// value.
char *find_lock_step_reason(void) {
    if (__start_ofl_sees_deltas)
        return copy_text("the model's code may poll a fifo, spawn, stop, or count delta cycles");
    if (shared_events.count > 0)
        return format_text("the model has the event '%s'", event_label(shared_events.items[0]));
    for (uint32_t i = 0; i < objects[OFL_SC_CHANNEL].count; i++) {
        const struct ofl_sc_channel *channel = channel_at(i);
        if (channel->kind != OFL_SC_FIFO || !has_fifo_port(channel, false) || !has_fifo_port(channel, true))
            return format_text("'%s' is not a fifo between an sc_fifo_out and an sc_fifo_in",
                               channel->object->name);
    }
    for (uint32_t i = 0; i < objects[OFL_SC_PORT].count; i++)
        if (!port_at(i)->is_fifo_port)
            return format_text("'%s' is not an sc_fifo_in or an sc_fifo_out", port_at(i)->object->name);
    SCOPED bool *has_process = allocate(objects[OFL_SC_MODULE].count + 1, sizeof *has_process);
    for (uint32_t i = 0; i < processes.count; i++) {
        const struct ofl_sc_process *process = processes.items[i];
        const struct ofl_sc_object *module = module_around(process->object);
        bool *has_other = &has_process[module ? module->index + 1 : 0];
        if (*has_other || process->kind != OFL_SC_THREAD || process->sensitivity.count > 0)
            return format_text("'%s' is not a thread that is alone in its module", process->object->name);
        *has_other = true;
    }
    return NULL;
}
