// The end of binding.
#pragma once

#include "dataflow/scheduler/kernel.h"

// Gives the port the interfaces of its parents, and its processes their events.
void port_complete(struct ofl_sc_port *port);
// After that, it can be bound no more.
void port_close(struct ofl_sc_port *port);
// Joins the processes that asked for a reset through a port to the signal behind it.
void ports_connect_resets(void);
