// Failures that the host half finds. The first one recorded is kept. Each function returns whether all is
// well.
#pragma once

#include "libofl/execute/run.h"

#include <ofl.h>

bool record_failure(struct run_failure *failure, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// `doing` completes "OpenCL failed to ...".
bool check_status(struct run_failure *failure, cl_int status, const char *doing);

struct ofl_mailbox;
// Records the fault with which a lane stopped, if one did.
bool check_fault(struct run_failure *failure, const struct ofl_mailbox *mailbox);
