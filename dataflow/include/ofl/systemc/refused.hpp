// What is outside the subset. Any use of these is a compile error that names it.
#pragma once

#include <ofl/systemc/objects.hpp>

namespace sc_core {
inline namespace on_ofl {

#define OFL_SC_REFUSAL(what, ...) \
    static_assert(ofl::sc::is_supported<__VA_ARGS__>, what " is outside the SystemC subset of ofl")

#define OFL_SC_REFUSED_VECTOR(name)                            \
    template <int W>                                           \
    class name {                                               \
        OFL_SC_REFUSAL("a resolved signal (" #name ")", name); \
    };

#define OFL_SC_REFUSED_CLASS(name)                          \
    template <class T>                                      \
    class ofl_##name {                                      \
        OFL_SC_REFUSAL("a resolved signal (" #name ")", T); \
    };                                                      \
    using name = ofl_##name<void>;

#define OFL_SC_REFUSED_FUNCTION(result, name, what)        \
    template <class... Arguments>                          \
    result name(Arguments &&...) {                         \
        OFL_SC_REFUSAL(what " (" #name ")", Arguments...); \
        __builtin_unreachable();                           \
    }

OFL_SC_REFUSED_CLASS(sc_signal_resolved)
OFL_SC_REFUSED_CLASS(sc_in_resolved)
OFL_SC_REFUSED_CLASS(sc_inout_resolved)
OFL_SC_REFUSED_CLASS(sc_out_resolved)
OFL_SC_REFUSED_VECTOR(sc_signal_rv)
OFL_SC_REFUSED_VECTOR(sc_in_rv)
OFL_SC_REFUSED_VECTOR(sc_inout_rv)
OFL_SC_REFUSED_VECTOR(sc_out_rv)
OFL_SC_REFUSED_FUNCTION(sc_simcontext *, sc_get_curr_simcontext, "sc_simcontext")
OFL_SC_REFUSED_FUNCTION(void, sc_initialize, "the manual control of cycles")
OFL_SC_REFUSED_FUNCTION(void, sc_cycle, "the manual control of cycles")
OFL_SC_REFUSED_FUNCTION(void, sc_suspend_all, "process control")
OFL_SC_REFUSED_FUNCTION(void, sc_unsuspend_all, "process control")
OFL_SC_REFUSED_FUNCTION(void, sc_suspendable, "process control")
OFL_SC_REFUSED_FUNCTION(void, sc_unsuspendable, "process control")
OFL_SC_REFUSED_FUNCTION(void, sc_register_stage_callback, "a stage callback")
OFL_SC_REFUSED_FUNCTION(sc_trace_file *, sc_create_wif_trace_file, "the WIF format")
OFL_SC_REFUSED_FUNCTION(void, sc_close_wif_trace_file, "the WIF format")

#undef OFL_SC_REFUSED_FUNCTION
#undef OFL_SC_REFUSED_CLASS
#undef OFL_SC_REFUSED_VECTOR
#undef OFL_SC_REFUSAL

} // namespace on_ofl
} // namespace sc_core
