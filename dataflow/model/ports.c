// Binds ports to interfaces and to their parents' ports.
#include "dataflow/model/ports.h"

#include "dataflow/model/objects.h"

// One of the two is null.
struct bound {
    void *interface;
    struct ofl_sc_port *parent;
};

struct sensitivity {
    struct ofl_sc_process *process;
    void *finder;
};

struct ofl_sc_binding {
    ARRAY(struct bound) bound;
    // How many of those have been added. An interface is added at once unless a parent comes before it.
    uint32_t added;
    ARRAY(struct sensitivity) sensitivities;
    int most; // 0 for any number
    enum ofl_sc_port_policy policy;
    enum { OPEN, COMPLETING, COMPLETE } state;
};

struct port_reset {
    struct ofl_sc_port *port;
    struct ofl_sc_process *process;
    bool level;
    bool is_asynchronous;
};

static ARRAY(struct port_reset) port_resets;

void ofl_sc_port_begin(struct ofl_sc_port *port, struct ofl_sc_object *object, int most,
                       enum ofl_sc_port_policy policy) {
    port->object = object;
    ofl_sc_object_enrol(object, OFL_SC_PORT, port, "sc_port_base");
    port->binding = allocate(1, sizeof *port->binding);
    port->binding->most = most;
    port->binding->policy = policy;
}

void port_close(struct ofl_sc_port *port) {
    if (!port->binding)
        return;
    RELEASE(port->binding->bound);
    RELEASE(port->binding->sensitivities);
    free(port->binding);
    port->binding = NULL;
}

void ofl_sc_port_end(struct ofl_sc_port *port) {
    port_close(port);
    RELEASE(port->interfaces);
}

static void add_interface(struct ofl_sc_port *port, void *interface) {
    if (list_has(&port->interfaces, interface))
        ofl_sc_object_error(port->object, OFL_SC_BIND_IF_TO_PORT, "interface already bound to port");
    APPEND(port->interfaces) = interface;
    language->add_interface(port->object->self, interface);
}

void ofl_sc_port_bind(struct ofl_sc_port *port, void *interface, struct ofl_sc_port *parent) {
    struct ofl_sc_binding *binding = port->binding;
    if (!binding || parent == port) {
        ofl_sc_object_error(port->object, parent ? OFL_SC_BIND_PORT_TO_PORT : OFL_SC_BIND_IF_TO_PORT,
                            binding ? "same port" : "simulation running");
        return;
    }
    APPEND(binding->bound) = (struct bound){interface, parent};
    if (parent) {
        parent->has_children = true;
    } else if (binding->added + 1 == binding->bound.count) {
        binding->added++;
        add_interface(port, interface);
    }
}

int ofl_sc_port_bind_count(const struct ofl_sc_port *port) {
    return (int)(port->binding ? port->binding->bound.count : port->interfaces.count);
}

void ofl_sc_port_make_sensitive(struct ofl_sc_port *port, struct ofl_sc_process *process, void *finder) {
    if (port->binding && port->binding->state != COMPLETE) {
        APPEND(port->binding->sensitivities) = (struct sensitivity){process, finder};
        return;
    }
    for (uint32_t i = 0; i < port->interfaces.count; i++)
        ofl_sc_make_sensitive(process, language->find_event(finder, port->interfaces.items[i]));
}

static void check_count(const struct ofl_sc_port *port) {
    int count = (int)port->interfaces.count;
    int most = port->binding->most ? port->binding->most : count;
    SCOPED char *fault = NULL;
    if (count > most)
        fault = format_text("%d binds exceeds maximum of %d allowed", count, most);
    else if (port->binding->policy == OFL_SC_ONE_OR_MORE_BOUND && count == 0)
        fault = copy_text("port not bound");
    else if (port->binding->policy == OFL_SC_ALL_BOUND && (count < most || count == 0))
        fault = format_text("%d actual binds is less than required %d", count,
                            port->binding->most ? most : (int)port->binding->bound.count);
    if (fault)
        ofl_sc_object_error(port->object, OFL_SC_COMPLETE_BINDING, fault);
}

void port_complete(struct ofl_sc_port *port) {
    struct ofl_sc_binding *binding = port->binding;
    if (binding->state == COMPLETING)
        ofl_sc_object_error(port->object, OFL_SC_COMPLETE_BINDING,
                            "ports are bound to each other in a circle");
    if (binding->state != OPEN)
        return;
    binding->state = COMPLETING;
    for (; binding->added < binding->bound.count; binding->added++) {
        struct bound bound = binding->bound.items[binding->added];
        if (!bound.parent) {
            add_interface(port, bound.interface);
            continue;
        }
        port_complete(bound.parent);
        for (uint32_t i = 0; i < bound.parent->interfaces.count; i++)
            add_interface(port, bound.parent->interfaces.items[i]);
    }
    for (uint32_t i = 0; i < port->interfaces.count; i++) {
        void *interface = port->interfaces.items[i];
        if (!port->has_children)
            language->register_port(port->object->self, interface);
        for (uint32_t k = 0; k < binding->sensitivities.count; k++) {
            struct sensitivity sensitivity = binding->sensitivities.items[k];
            ofl_sc_make_sensitive(sensitivity.process, language->find_event(sensitivity.finder, interface));
        }
    }
    binding->state = COMPLETE;
    check_count(port);
}

static void connect_reset(const struct port_reset *reset) {
    if (reset->port->interfaces.count == 0)
        ofl_sc_object_error(reset->port->object, OFL_SC_GET_IF, "port is not bound");
    else
        ofl_sc_add_reset(reset->process, language->reset_signal(reset->port->interfaces.items[0]),
                         reset->level, reset->is_asynchronous);
}

void ofl_sc_port_add_reset(struct ofl_sc_port *port, struct ofl_sc_process *process, bool level,
                           bool is_asynchronous) {
    struct port_reset reset = {port, process, level, is_asynchronous};
    if (port->interfaces.count > 0 || !port->binding)
        connect_reset(&reset);
    else
        APPEND(port_resets) = reset;
}

// Accellera's order: the last request first.
void ports_connect_resets(void) {
    while (port_resets.count > 0)
        connect_reset(&port_resets.items[--port_resets.count]);
    RELEASE(port_resets);
}
