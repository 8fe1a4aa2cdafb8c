// Hierarchical names, and the scope in which objects and events are made.
#include "dataflow/model/objects.h"

#include "dataflow/base/dictionary.h"
#include "dataflow/scheduler/events.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

struct ofl_sc_list objects[OFL_SC_MODULE + 1];
struct ofl_sc_list shared_events;

// An entry's pointer is the C++ object, and its number an ofl_sc_name_owner.
static void *names;
static void *top_level_counters;
static struct ofl_sc_list scopes;

struct ofl_sc_object *ofl_sc_scope(void) {
    if (scopes.count > 0 && scopes.items[scopes.count - 1])
        return scopes.items[scopes.count - 1];
    return kernel.current && scopes.count == 0 ? kernel.current->object : NULL;
}

void ofl_sc_scope_push(struct ofl_sc_object *object) {
    APPEND(scopes) = object;
}

void ofl_sc_scope_pop(void) {
    scopes.count--;
}

const char *ofl_sc_unique_name(const char *base, bool keeps_first) {
    if (!base || !*base) {
        REPORT(ERROR, GEN_UNIQUE_NAME, "%s", "");
        base = "unnamed";
    }
    struct ofl_sc_object *scope = ofl_sc_scope();
    struct definition *counter = dictionary_enter(scope ? &scope->name_counters : &top_level_counters, base);
    uint64_t number = counter->number++;
    char *name = number == 0 && keeps_first ? copy_text(base) : format_text("%s_%" PRIu64, base, number);
    free(counter->pointer);
    counter->pointer = name;
    return name;
}

static char *join_names(const struct ofl_sc_object *parent, const char *name) {
    return parent ? format_text("%s.%s", parent->name, name) : copy_text(name);
}

static char *claim_name(const char *leaf, void *self, enum ofl_sc_name_owner owner) {
    SCOPED char *wanted = join_names(ofl_sc_scope(), leaf);
    SCOPED char *name = copy_text(wanted);
    while (dictionary_find(&names, name)) {
        leaf = ofl_sc_unique_name(leaf, false);
        free(name);
        name = join_names(ofl_sc_scope(), leaf);
    }
    if (strcmp(name, wanted) != 0)
        REPORT(WARNING, INSTANCE_EXISTS, "%s. Latter declaration will be renamed to %s", wanted, name);
    struct definition *entry = dictionary_enter(&names, name);
    entry->pointer = self;
    entry->number = owner;
    return (char *)entry->name;
}

static void drop_name(const char *name) {
    dictionary_remove(&names, dictionary_find(&names, name));
}

void *ofl_sc_find(const char *name, enum ofl_sc_name_owner owner) {
    const struct definition *entry = name ? dictionary_find(&names, name) : NULL;
    return entry && entry->number == owner ? entry->pointer : NULL;
}

const char *ofl_sc_known_name(const struct ofl_sc_object *parent, const char *name) {
    SCOPED char *whole = join_names(parent, name);
    const struct definition *entry = dictionary_find(&names, whole);
    return entry ? entry->name : NULL;
}

bool ofl_sc_reserve_name(const struct ofl_sc_object *parent, const char *name) {
    SCOPED char *whole = join_names(parent, name);
    const struct definition *taken = dictionary_find(&names, whole);
    if (taken)
        REPORT(WARNING, NAME_EXISTS, "%s (%s)", whole,
               taken->number == OFL_SC_NAME_OF_OBJECT  ? language->kind(taken->pointer)
               : taken->number == OFL_SC_NAME_OF_EVENT ? "event"
                                                       : "external name");
    else
        dictionary_enter(&names, whole)->number = OFL_SC_NAME_RESERVED;
    return !taken;
}

bool ofl_sc_release_name(const struct ofl_sc_object *parent, const char *name) {
    SCOPED char *whole = join_names(parent, name);
    struct definition *entry = dictionary_find(&names, whole);
    if (!entry || entry->number != OFL_SC_NAME_RESERVED)
        return false;
    dictionary_remove(&names, entry);
    return true;
}

void ofl_sc_object_begin(struct ofl_sc_object *object, void *self, const char *name) {
    refuse_if_offloaded("makes an sc_object", NULL);
    if (!name || !*name)
        name = ofl_sc_unique_name("object", false);
    SCOPED char *legal = copy_text(name);
    for (char *at = legal; *at; at++)
        if (*at == '.' || isspace((unsigned char)*at))
            *at = '_';
    if (strcmp(legal, name) != 0)
        REPORT(WARNING, ILLEGAL_CHARACTERS, "%s substituted by %s", name, legal);
    *object = (struct ofl_sc_object){.self = self, .parent = ofl_sc_scope()};
    object->name = claim_name(legal, self, OFL_SC_NAME_OF_OBJECT);
}

static void report_about(const struct ofl_sc_object *object, enum ofl_sc_role role, const char *kind,
                         enum ofl_sc_message message, const char *text) {
    report(ERROR, message, __FILE__, __LINE__, "%s%s%s '%s' (%s)", text, *text ? ": " : "",
           role == OFL_SC_PORT ? "port" : "export", object->name, kind);
}

void ofl_sc_object_error(const struct ofl_sc_object *object, enum ofl_sc_message message, const char *text) {
    report_about(object, object->role, language->kind(object->self), message, text);
}

void ofl_sc_object_enrol(struct ofl_sc_object *object, enum ofl_sc_role role, void *part, const char *kind) {
    static const enum ofl_sc_message too_late[] = {
        [OFL_SC_PORT] = OFL_SC_INSERT_PORT,
        [OFL_SC_EXPORT] = OFL_SC_INSERT_EXPORT,
        [OFL_SC_CHANNEL] = OFL_SC_INSERT_PRIM_CHANNEL,
        [OFL_SC_MODULE] = OFL_SC_INSERT_MODULE,
    };
    bool needs_module = role == OFL_SC_PORT || role == OFL_SC_EXPORT;
    const char *when = kernel.is_running ? "simulation running" : "elaboration done";
    object->part = part;
    if (kernel.is_elaborated && needs_module) {
        report_about(object, role, kind, too_late[role], when);
    } else if (kernel.is_elaborated) {
        report(ERROR, too_late[role], __FILE__, __LINE__, "%s", when);
    } else if (needs_module && !object->parent) {
        report_about(object, role, kind,
                     role == OFL_SC_PORT ? OFL_SC_PORT_OUTSIDE_MODULE : OFL_SC_EXPORT_OUTSIDE_MODULE, "");
    } else {
        object->role = role;
        object->index = objects[role].count;
        APPEND(objects[role]) = object;
    }
}

void ofl_sc_object_end(struct ofl_sc_object *object) {
    if (object->role != OFL_SC_PLAIN) {
        struct ofl_sc_list *list = &objects[object->role];
        struct ofl_sc_object *last = list->items[--list->count];
        list->items[object->index] = last;
        last->index = object->index;
    }
    drop_name(object->name);
    dictionary_release_with_pointers(&object->name_counters);
}

void ofl_sc_event_share(struct ofl_sc_event *event, struct ofl_sc_object *owner) {
    event->owner = owner;
    if (kernel.is_running)
        return;
    APPEND(shared_events) = event;
    event->enrolment = shared_events.count;
}

void ofl_sc_event_name(struct ofl_sc_event *event, void *self, const char *name) {
    bool is_named = name && *name;
    if (is_named || !kernel.is_running)
        event->name =
            claim_name(is_named ? name : ofl_sc_unique_name("event", false), self, OFL_SC_NAME_OF_EVENT);
    ofl_sc_event_share(event, event->name ? ofl_sc_scope() : NULL);
}

void ofl_sc_event_end(struct ofl_sc_event *event) {
    event_release(event);
    if (event->enrolment) {
        struct ofl_sc_event *last = shared_events.items[--shared_events.count];
        shared_events.items[event->enrolment - 1] = last;
        last->enrolment = event->enrolment;
    }
    if (event->name)
        drop_name(event->name);
}

const char *event_label(const struct ofl_sc_event *event) {
    if (event->name)
        return event->name;
    if (event->channel)
        return event->channel->object->name;
    return event->owner ? event->owner->name : "an event with no name";
}
