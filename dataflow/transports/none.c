// Without MPI a model is always a job of one.
#include "dataflow/ranks/transport.h"

const struct transport *const transport = NULL;
