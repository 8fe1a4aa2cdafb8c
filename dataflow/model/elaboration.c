// Accellera's order: ports and then exports from the last to the first, then channels and modules from the
// first.
#include "dataflow/model/elaboration.h"

#include "dataflow/model/objects.h"
#include "dataflow/model/ports.h"

static void leave_scope(const bool *unused) {
    (void)unused;
    ofl_sc_scope_pop();
}

// Its constructor had no sc_module_name, so nothing told where it ended.
static void warn_of_open_module(const struct ofl_sc_object *module) {
    static bool is_first = true;
    REPORT(WARNING, END_MODULE_NOT_CALLED, "module '%s'", module->name);
    if (!is_first)
        REPORT(WARNING, HIER_NAME_INCORRECT, "%s", "");
    is_first = false;
}

static void call_back(struct ofl_sc_object *object, enum ofl_sc_status phase) {
    if (phase == OFL_SC_END_OF_ELABORATION && object->role == OFL_SC_PORT)
        port_close(object->part);
    if (phase == OFL_SC_END_OF_ELABORATION && object->role == OFL_SC_EXPORT && !object->part)
        ofl_sc_object_error(object, OFL_SC_COMPLETE_BINDING, "export not bound");
    if (phase == OFL_SC_END_OF_ELABORATION && object->role == OFL_SC_MODULE && *(const bool *)object->part)
        warn_of_open_module(object);
    ofl_sc_scope_push(object->role == OFL_SC_MODULE ? object : object->parent);
    __attribute__((cleanup(leave_scope), unused)) const bool is_in_scope = true;
    language->call_back(object->self, phase);
}

// Starts at the object `first`, and returns where the next call is to start.
static uint32_t call_back_role(enum ofl_sc_role role, uint32_t first, enum ofl_sc_status phase,
                               void (*before_each)(const struct ofl_sc_object *object)) {
    const struct ofl_sc_list *list = &objects[role];
    bool is_reversed = role == OFL_SC_PORT || role == OFL_SC_EXPORT;
    uint32_t count = list->count;
    for (uint32_t i = first; i < (is_reversed ? count : list->count); i++) {
        struct ofl_sc_object *object = list->items[is_reversed ? first + count - 1 - i : i];
        if (before_each)
            before_each(object);
        call_back(object, phase);
    }
    return is_reversed ? count : list->count;
}

void call_back_all(enum ofl_sc_status phase, void (*before_each)(const struct ofl_sc_object *object)) {
    if (phase != OFL_SC_PREPARATION)
        kernel.status = phase;
    for (enum ofl_sc_role role = OFL_SC_PORT; role <= OFL_SC_MODULE; role++)
        call_back_role(role, 0, phase, before_each);
}

void elaborate(void) {
    kernel.status = OFL_SC_BEFORE_END_OF_ELABORATION;
    // These callbacks may make further objects, which get theirs in the next round.
    uint32_t done[OFL_SC_MODULE + 1] = {0};
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (enum ofl_sc_role role = OFL_SC_PORT; role <= OFL_SC_MODULE; role++) {
            has_more |= done[role] < objects[role].count;
            done[role] = call_back_role(role, done[role], OFL_SC_BEFORE_END_OF_ELABORATION, NULL);
        }
        if (kernel.interrupts & INTERRUPT_STOP)
            return;
    }
    kernel.is_elaborated = true;
    kernel.status = OFL_SC_END_OF_ELABORATION;
    for (uint32_t i = objects[OFL_SC_PORT].count; i-- > 0;)
        port_complete(((struct ofl_sc_object *)objects[OFL_SC_PORT].items[i])->part);
    call_back_all(OFL_SC_END_OF_ELABORATION, NULL);
    ports_connect_resets();
}
