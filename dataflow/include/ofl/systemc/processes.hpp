// Processes, their handles, wait and next_trigger.
#pragma once

#include <ofl/systemc/objects.hpp>

namespace sc_core {
inline namespace on_ofl {

enum sc_curr_proc_kind {
    SC_NO_PROC_,
    SC_METHOD_PROC_ = OFL_SC_METHOD,
    SC_THREAD_PROC_ = OFL_SC_THREAD,
    SC_CTHREAD_PROC_ = OFL_SC_CLOCKED_THREAD
};
enum sc_descendant_inclusion_info { SC_NO_DESCENDANTS, SC_INCLUDE_DESCENDANTS };

// The scheduler destroys it, once it has finished and nothing refers to it.
class sc_process_b : public sc_object {
public:
    sc_process_b(const char *name, ofl_sc_process_kind kind, void (*run)(void *), void *argument)
        : sc_object(name) {
        ofl_process.kind = kind;
        ofl_process.run = run;
        ofl_process.argument = argument;
        ofl_process.object = &ofl_object;
        ofl_process.skips_start = kind == OFL_SC_CLOCKED_THREAD;
        ofl_sc_process_begin(&ofl_process);
    }

    const char *kind() const override {
        return proc_kind() == SC_METHOD_PROC_   ? "sc_method_process"
               : proc_kind() == SC_THREAD_PROC_ ? "sc_thread_process"
                                                : "sc_cthread_process";
    }
    sc_curr_proc_kind proc_kind() const { return sc_curr_proc_kind(ofl_process.kind); }
    void ofl_count_child(int change) override {
        if (change > 0)
            ofl_process.references++;
        else
            ofl_sc_process_release(&ofl_process);
    }
    static sc_process_b *ofl_of(const ofl_sc_process *process) {
        return process ? static_cast<sc_process_b *>(sc_object::ofl_of(process->object)) : nullptr;
    }

    ofl_sc_process ofl_process = {};
    sc_event ofl_terminated{ofl::sc::internal{}};
    std::unique_ptr<sc_report> ofl_cached_report;
    // Of the last SC_WAIT.
    const char *file = nullptr;
    int lineno = 0;
};

inline sc_process_b *sc_get_current_process_b() {
    return sc_process_b::ofl_of(ofl_sc_kernel.current);
}

class sc_process_handle {
public:
    sc_process_handle() = default;
    explicit sc_process_handle(sc_object *object) : target(dynamic_cast<sc_process_b *>(object)) { hold(); }
    sc_process_handle(const sc_process_handle &other) : target(other.target) { hold(); }
    sc_process_handle &operator=(sc_process_handle other) {
        swap(other);
        return *this;
    }
    ~sc_process_handle() {
        if (target)
            ofl_sc_process_release(&target->ofl_process);
    }

    bool valid() const { return target; }
    bool operator==(const sc_process_handle &other) const { return target && target == other.target; }
    bool operator!=(const sc_process_handle &other) const { return !(*this == other); }
    bool operator<(const sc_process_handle &other) const { return std::less<>()(target, other.target); }
    void swap(sc_process_handle &other) { std::swap(target, other.target); }
    operator sc_process_b *() const { return target; }

    const char *name() const { return target ? target->name() : ""; }
    const char *basename() const { return target ? target->basename() : ""; }
    sc_curr_proc_kind proc_kind() const { return target ? target->proc_kind() : SC_NO_PROC_; }
    const std::vector<sc_object *> &get_child_objects() const {
        return target ? target->get_child_objects() : nobody().objects;
    }
    const std::vector<sc_event *> &get_child_events() const {
        return target ? target->get_child_events() : nobody().events;
    }
    sc_object *get_parent_object() const { return target ? target->get_parent_object() : nullptr; }
    sc_object *get_process_object() const { return target; }
    bool dynamic() const { return target && target->ofl_process.is_dynamic; }
    bool terminated() const { return target && target->ofl_process.is_finished; }
    const sc_event &terminated_event() const {
        if (!check("terminated_event()"))
            return sc_event::none;
        target->ofl_terminated.ofl_event.owner = &target->ofl_object;
        target->ofl_terminated.ofl_event.notifier = &target->ofl_process;
        target->ofl_process.terminated = &target->ofl_terminated.ofl_event;
        return target->ofl_terminated;
    }
    bool is_unwinding() const { return check("is_unwinding()") && target->ofl_process.is_unwinding; }

    OFL_SC_REFUSED(void, suspend, "process control (suspend)")
    OFL_SC_REFUSED(void, resume, "process control (resume)")
    OFL_SC_REFUSED(void, disable, "process control (disable)")
    OFL_SC_REFUSED(void, enable, "process control (enable)")
    OFL_SC_REFUSED(void, kill, "process control (kill)")
    OFL_SC_REFUSED(void, reset, "process control (reset)")
    OFL_SC_REFUSED(sc_event &, reset_event, "process control (reset_event)")
    OFL_SC_REFUSED(void, sync_reset_on, "process control (sync_reset_on)")
    OFL_SC_REFUSED(void, sync_reset_off, "process control (sync_reset_off)")
    OFL_SC_REFUSED(void, throw_it, "process control (throw_it)")

private:
    void hold() {
        if (target)
            target->ofl_process.references++;
    }
    bool check(const char *function) const {
        if (!target)
            SC_REPORT_WARNING(SC_ID_EMPTY_PROCESS_HANDLE_, function);
        return target;
    }
    static const ofl::sc::family &nobody() {
        static const ofl::sc::family none;
        return none;
    }

    sc_process_b *target = nullptr;
};

inline sc_process_handle sc_get_last_created_process_handle() {
    return sc_process_handle(sc_process_b::ofl_of(ofl_sc_kernel.last_created));
}

inline sc_process_handle sc_get_current_process_handle() {
    return sc_is_running() ? sc_process_handle(sc_get_current_process_b())
                           : sc_get_last_created_process_handle();
}

inline bool sc_is_unwinding() {
    return sc_get_current_process_handle().is_unwinding();
}

inline void sc_set_location(const char *file, int line) {
    if (sc_process_b *process = sc_get_current_process_b()) {
        process->file = file;
        process->lineno = line;
    }
}

// A reset throws it. A handler has to throw it on.
class sc_unwind_exception : public std::exception {
public:
    explicit sc_unwind_exception(ofl_sc_process *process) : process(process) { process->is_unwinding = true; }
    sc_unwind_exception(const sc_unwind_exception &other)
        : std::exception(other), process(std::exchange(other.process, nullptr)) {}
    ~sc_unwind_exception() override {
        if (process && process->is_unwinding) {
            SC_REPORT_FATAL(SC_ID_RETHROW_UNWINDING_, process->object->name);
            sc_abort();
        }
    }
    const char *what() const noexcept override { return "RESET"; }
    virtual bool is_reset() const { return true; }

private:
    mutable ofl_sc_process *process;
};

class sc_halt {};

} // namespace on_ofl
} // namespace sc_core

namespace ofl::sc {

[[noreturn]] __attribute__((noinline, cold)) inline void unwind() {
    throw sc_core::sc_unwind_exception(ofl_sc_kernel.current);
}

// A thread that resumes comes straight back into its own function, and so all of these are inlined.
OFL_SC_INLINE void resume(int is_in_reset) {
    if (OFL_SC_RARELY(is_in_reset))
        unwind();
}

// Keeps the rest of a call out of kernels.
OFL_SC_INLINE void refuse_on_device(const char *what, const ofl_sc_object *object = nullptr) {
    if (ofl_on_device())
        ofl_sc_refuse_offloaded(what, object);
}

struct no_event {};

inline ofl_sc_condition condition_of(no_event, ofl_sc_event **) {
    return {};
}
inline ofl_sc_condition condition_of(const sc_core::sc_event &event, ofl_sc_event **storage) {
    *storage = &event.ofl_event;
    return {storage, 1, ofl_sc_condition::OFL_SC_ANY, false, 0};
}
template <bool needs_all>
ofl_sc_condition condition_of(const sc_core::ofl_event_list<needs_all> &list, ofl_sc_event **) {
    return list.ofl_condition();
}

// `timeout` may be null.
template <bool is_wait, class Events>
OFL_SC_INLINE void set_condition(const Events &events, const sc_core::sc_time *timeout) {
    refuse_on_device(is_wait ? "calls wait" : "calls next_trigger");
    ofl_sc_event *storage = nullptr;
    ofl_sc_condition condition = condition_of(events, &storage);
    condition.has_timeout = timeout;
    condition.timeout = timeout ? timeout->value() : 0;
    if constexpr (!is_wait)
        ofl_sc_next_trigger(&condition);
    else if (timeout || condition.needs == ofl_sc_condition::OFL_SC_ALL || condition.count > 1)
        resume(ofl_sc_wait(&condition));
    else if constexpr (std::is_same_v<Events, no_event>)
        resume(ofl_sc_wait_static());
    else
        resume(storage ? ofl_sc_wait_event(storage) : ofl_sc_wait(&condition));
}

} // namespace ofl::sc

// clang-format off
#define OFL_SC_WITH_EVENTS(prefix, name, is_wait, Events) \
    prefix void name(const Events &events) { ::ofl::sc::set_condition<is_wait>(events, nullptr); } \
    prefix void name(const sc_time &timeout, const Events &events) { ::ofl::sc::set_condition<is_wait>(events, &timeout); } \
    prefix void name(double timeout, sc_time_unit unit, const Events &events) { name(sc_time(timeout, unit), events); }

#define OFL_SC_OVERLOADS(prefix, name, is_wait) \
    prefix void name() { ::ofl::sc::set_condition<is_wait>(::ofl::sc::no_event{}, nullptr); } \
    prefix void name(const sc_time &delay) { ::ofl::sc::set_condition<is_wait>(::ofl::sc::no_event{}, &delay); } \
    prefix void name(double delay, sc_time_unit unit) { name(sc_time(delay, unit)); } \
    OFL_SC_WITH_EVENTS(prefix, name, is_wait, sc_event) \
    OFL_SC_WITH_EVENTS(prefix, name, is_wait, sc_event_and_list) \
    OFL_SC_WITH_EVENTS(prefix, name, is_wait, sc_event_or_list)

// They are functions, and also members of modules and of primitive channels.
#define OFL_SC_WAITS(prefix) \
    OFL_SC_OVERLOADS(prefix, wait, true) \
    OFL_SC_OVERLOADS(prefix, next_trigger, false) \
    prefix void wait(int cycles) { \
        ::ofl::sc::refuse_on_device("calls wait"); \
        ::ofl::sc::resume(ofl_sc_wait_cycles(cycles)); \
    } \
    prefix bool timed_out() { \
        ofl_sc_deprecated("timed_out() function is deprecated"); \
        return ofl_sc_kernel.current && ofl_sc_kernel.current->timed_out; \
    }
// clang-format on

namespace sc_core {
inline namespace on_ofl {

OFL_SC_WAITS(OFL_SC_INLINE)

// The members are static, so that a lambda can call them without capturing `this`.
class ofl_waiting {
protected:
    OFL_SC_WAITS(static OFL_SC_INLINE)
};

inline void halt() {
    if (!ofl_sc_kernel.current || ofl_sc_kernel.current->kind != OFL_SC_CLOCKED_THREAD) {
        SC_REPORT_ERROR(SC_ID_HALT_NOT_ALLOWED_, nullptr);
        return;
    }
    wait();
    throw sc_halt();
}

} // namespace on_ofl
} // namespace sc_core

#undef OFL_SC_WAITS
#undef OFL_SC_OVERLOADS
#undef OFL_SC_WITH_EVENTS
