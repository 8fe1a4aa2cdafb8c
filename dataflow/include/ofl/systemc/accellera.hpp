// Accellera's datatypes and reports, without its kernel.
#pragma once

#ifdef SC_OBJECT_H
#error "a header of Accellera's kernel came first; include <systemc> or <systemc.h> before any <sysc/...>"
#endif
#if !__has_include(<sysc/datatypes/int/sc_int.h>)
#error "ofl's <systemc> takes its datatypes from Accellera's library; on Debian, install libsystemc-dev"
#endif

#include <ofl.h>
#include <ofl/systemc/scheduler.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <typeindex>
#include <vector>

// With their guards defined, the headers of that kernel are empty wherever they are included.
#define SYSTEMC_INCLUDED
#define SC_ATTRIBUTE_H
#define SC_BUFFER_H
#define SC_CLOCK_H
#define SC_CLOCK_PORTS_H
#define SC_DYNAMIC_PROCESSES_H
#define SC_EVENT_FINDER
#define SC_EVENT_H
#define SC_EVENT_QUEUE_H
#define SC_EXCEPT_H
#define SC_EXPORT_H
#define SC_FIFO_H
#define SC_FIFO_IFS_H
#define SC_FIFO_PORTS_H
#define SC_INTERFACE_H
#define SC_JOIN_H
#define SC_MODULE_H
#define SC_MODULE_NAME_H
#define SC_MUTEX_H
#define SC_MUTEX_IF_H
#define SC_OBJECT_H
#define SC_PORT_H
#define SC_PRIM_CHANNEL_H
#define SC_SEMAPHORE_H
#define SC_SEMAPHORE_IF_H
#define SC_SENSITIVE_H
#define SC_SIGNAL_H
#define SC_SIGNAL_IFS_H
#define SC_SIGNAL_PORTS_H
#define SC_SIGNAL_RESOLVED_H
#define SC_SIGNAL_RESOLVED_PORTS_H
#define SC_SIGNAL_RV_H
#define SC_SIGNAL_RV_PORTS_H
#define SC_SIMCONTEXT_H
#define SC_STATUS_H_INCLUDED_
#define SC_TIME_H
#define SC_TRACE_H
#define SC_VECTOR_H_INCLUDED_
#define SC_WAIT_CTHREAD_H
#define SC_WAIT_H
#define SC_WRITER_POLICY_H_INCLUDED_
#define sc_process_h_INCLUDED
#define sc_process_handle_h_INCLUDED
#define sc_spawn_h_INCLUDED
#define sc_spawn_options_h_INCLUDED

#if !defined SC_DEFAULT_WRITER_POLICY && defined SC_NO_WRITE_CHECK
#define SC_DEFAULT_WRITER_POLICY SC_UNCHECKED_WRITERS
#elif !defined SC_DEFAULT_WRITER_POLICY
#define SC_DEFAULT_WRITER_POLICY SC_ONE_WRITER
#endif

namespace sc_core {
inline namespace on_ofl {

enum sc_writer_policy {
    SC_ONE_WRITER = OFL_SC_ONE_WRITER,
    SC_MANY_WRITERS = OFL_SC_MANY_WRITERS,
    SC_UNCHECKED_WRITERS = OFL_SC_UNCHECKED_WRITERS
};

class sc_trace_file;

// The datatypes keep a context for each value of this.
inline void *ofl_context_key() {
    return ofl_sc_kernel.current;
}

} // namespace on_ofl
} // namespace sc_core

// These headers declare classes of the kernel in sc_core itself, where each would make ours ambiguous.
#define sc_object ofl_foreign_object
#define sc_process_b ofl_foreign_process
#define sc_time ofl_report_time
#define sc_get_current_process_b ofl_context_key
#ifndef SC_DISABLE_API_VERSION_CHECK
#define SC_DISABLE_API_VERSION_CHECK
#endif

#include <sysc/kernel/sc_cmnhdr.h>
#include <sysc/kernel/sc_macros.h>
#include <sysc/utils/sc_report.h>

#include <sysc/communication/sc_communication_ids.h>
#include <sysc/kernel/sc_externs.h>
#include <sysc/kernel/sc_kernel_ids.h>
#include <sysc/kernel/sc_ver.h>
#include <sysc/tracing/sc_tracing_ids.h>
#include <sysc/utils/sc_string_view.h>
#include <sysc/utils/sc_utils_ids.h>

#include <sysc/datatypes/fx/sc_fxdefs.h>

#include <sysc/datatypes/bit/sc_bit.h>
#include <sysc/datatypes/bit/sc_bv.h>
#include <sysc/datatypes/bit/sc_logic.h>
#include <sysc/datatypes/bit/sc_lv.h>
#include <sysc/datatypes/int/sc_bigint.h>
#include <sysc/datatypes/int/sc_biguint.h>
#include <sysc/datatypes/int/sc_int.h>
#include <sysc/datatypes/int/sc_uint.h>
#include <sysc/datatypes/misc/sc_concatref.h>
#ifdef SC_INCLUDE_FX
#include <sysc/datatypes/fx/fx.h>
#endif

#undef sc_object
#undef sc_process_b
#undef sc_time
#undef sc_get_current_process_b

// Marks the program, if this code is in it, as one whose results may depend on delta cycles. Ranks then run
// it in lock-step, unless a map says otherwise.
#define OFL_SC_SEES_DELTAS()                                                              \
    do {                                                                                  \
        if (!ofl_on_device())                                                             \
            asm(".pushsection ofl_sees_deltas, \"aR\", @progbits; .byte 1; .popsection"); \
    } while (0)

#define OFL_SC_INLINE __attribute__((always_inline)) inline
