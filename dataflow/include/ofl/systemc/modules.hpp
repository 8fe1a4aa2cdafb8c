// sc_module, static sensitivity, and the macros that declare processes.
#pragma once

#include <ofl/systemc/signal_ports.hpp>

namespace ofl::sc {

inline void make_sensitive(ofl_sc_process *process, const sc_core::sc_event &event) {
    ofl_sc_make_sensitive(process, &event.ofl_event);
}
inline void make_sensitive(ofl_sc_process *process, const sc_core::sc_interface &interface) {
    make_sensitive(process, interface.default_event());
}
inline void make_sensitive(ofl_sc_process *process, const sc_core::sc_port_base &port) {
    ofl_sc_port_make_sensitive(&port.ofl_port, process, nullptr);
}
inline void make_sensitive(ofl_sc_process *process, sc_core::sc_event_finder &finder) {
    ofl_sc_port_make_sensitive(&finder.port().ofl_port, process, &finder);
}

// What `edge` stands for in SC_CTHREAD, sensitive_pos and sensitive_neg.
inline sc_core::sc_event_finder &edge_of(sc_core::sc_event_finder &finder, bool) {
    return finder;
}
inline const sc_core::sc_event &edge_of(const sc_core::sc_event &event, bool) {
    return event;
}
inline const sc_core::sc_event &edge_of(const sc_core::ofl_edge_if<true> &signal, bool rises) {
    return rises ? signal.posedge_event() : signal.negedge_event();
}
template <class T, class IF>
sc_core::sc_event_finder &edge_of(const sc_core::ofl_signal_port<T, IF> &port, bool rises) {
    return rises ? port.pos() : port.neg();
}

inline ofl_sc_signal *reset_signal(const sc_core::sc_signal_in_if<bool> &interface) {
    if (sc_core::ofl_signal<bool> *signal = interface.ofl_as_signal())
        return signal->ofl_part();
    SC_REPORT_ERROR(sc_core::SC_ID_NOT_IMPLEMENTED_,
                    "a reset has to be an sc_signal<bool>, or derive from one");
    sc_core::sc_abort();
}

inline void add_reset(ofl_sc_process *process, const sc_core::sc_signal_in_if<bool> &signal, bool level,
                      bool is_asynchronous) {
    ofl_sc_add_reset(process, reset_signal(signal), level, is_asynchronous);
}
inline void add_reset(ofl_sc_process *process, const sc_core::sc_port_base &port, bool level,
                      bool is_asynchronous) {
    ofl_sc_port_add_reset(&port.ofl_port, process, level, is_asynchronous);
}

} // namespace ofl::sc

// The overloads of reset_signal_is and async_reset_signal_is, for a class with ofl_add_reset.
// clang-format off
#define OFL_SC_RESETS_BY(Source) \
    void reset_signal_is(const Source &source, bool level) { ofl_add_reset(source, level, false); } \
    void async_reset_signal_is(const Source &source, bool level) { ofl_add_reset(source, level, true); }
#define OFL_SC_RESETS OFL_SC_RESETS_BY(sc_in<bool>) OFL_SC_RESETS_BY(sc_inout<bool>) OFL_SC_RESETS_BY(sc_signal_in_if<bool>)
// clang-format on

namespace sc_core {
inline namespace on_ofl {

class sc_module;

// One that is made from a text is on a stack until the module's constructor has returned.
class sc_module_name {
public:
    sc_module_name(const char *text) : text(text), is_stacked(true), below(std::exchange(top, this)) {}
    sc_module_name(const sc_module_name &other) : text(other.text) {}
    sc_module_name &operator=(const sc_module_name &) = delete;
    inline ~sc_module_name();
    operator const char *() const { return text; }

private:
    friend class sc_module;
    static inline sc_module_name *top = nullptr;

    const char *text;
    bool is_stacked = false;
    sc_module_name *below = nullptr;
    sc_module *module = nullptr;
};

class sc_sensitive {
public:
    sc_sensitive &operator<<(const sc_event &event) { return ofl_add(event); }
    sc_sensitive &operator<<(const sc_interface &interface) { return ofl_add(interface); }
    sc_sensitive &operator<<(const sc_port_base &port) { return ofl_add(port); }
    sc_sensitive &operator<<(sc_event_finder &finder) { return ofl_add(finder); }
    sc_sensitive &operator<<(const sc_process_handle &process) {
        ofl_process = &static_cast<sc_process_b *>(process)->ofl_process;
        return *this;
    }
    template <class Source>
    sc_sensitive &operator()(Source &&source) {
        ofl_sc_deprecated("use of () to specify sensitivity is deprecated, use << instead");
        return *this << source;
    }

    ofl_sc_process *ofl_process = nullptr;

private:
    template <class Source>
    sc_sensitive &ofl_add(Source &source) {
        if (sc_is_running())
            SC_REPORT_ERROR(SC_ID_MAKE_SENSITIVE_, "simulation running");
        else if (ofl_process)
            ofl::sc::make_sensitive(ofl_process, source);
        return *this;
    }
};

template <bool rises>
class ofl_sensitive_edge {
public:
    explicit ofl_sensitive_edge(sc_sensitive &sensitive) : sensitive(sensitive) {}
    template <class Source>
    ofl_sensitive_edge &operator<<(const Source &source) {
        ofl_sc_deprecated(rises ? "sc_sensitive_pos is deprecated use sc_sensitive << with pos() instead"
                                : "sc_sensitive_neg is deprecated use sc_sensitive << with neg() instead");
        if (sc_is_running())
            SC_REPORT_ERROR(rises ? SC_ID_MAKE_SENSITIVE_POS_ : SC_ID_MAKE_SENSITIVE_NEG_,
                            "simulation running");
        else
            sensitive << ofl::sc::edge_of(source, rises);
        return *this;
    }
    template <class Source>
    ofl_sensitive_edge &operator()(const Source &source) {
        ofl_sc_deprecated("use of () to specify sensitivity is deprecated, use << instead");
        return *this << source;
    }

private:
    sc_sensitive &sensitive;
};

using sc_sensitive_pos = ofl_sensitive_edge<true>;
using sc_sensitive_neg = ofl_sensitive_edge<false>;

struct sc_bind_proxy {
    sc_bind_proxy() = default;
    sc_bind_proxy(sc_interface &interface) : iface(&interface) {}
    sc_bind_proxy(sc_port_base &port) : port(&port) {}
    template <class IF>
    sc_bind_proxy(sc_export<IF> &source) : iface(&static_cast<IF &>(source)) {}

    sc_interface *iface = nullptr;
    sc_port_base *port = nullptr;
};

inline const sc_bind_proxy SC_BIND_PROXY_NIL;

class sc_module : public sc_object, protected ofl_waiting {
public:
    const char *kind() const override { return "sc_module"; }
    const char *gen_unique_name(const char *base, bool preserve_first) {
        ofl::sc::scope own(&ofl_object);
        return sc_gen_unique_name(base, preserve_first);
    }

    template <class... Sources>
    void operator()(Sources &&...sources) {
        if (ofl_bound_ports > 0)
            ofl_sc_deprecated("multiple () binding deprecated, use explicit port binding instead.");
        (positional_bind(sources), ...);
    }
    sc_module &operator<<(const sc_bind_proxy &source) {
        ofl_sc_deprecated("positional binding using << or , is deprecated, use () instead.");
        positional_bind(source);
        return *this;
    }
    sc_module &operator,(sc_interface &interface) { return *this << interface; }
    sc_module &operator,(sc_port_base &port) { return *this << port; }

    ~sc_module() override {
        if (ofl_name)
            ofl_name->module = nullptr;
        end_module();
    }

    void ofl_add_port(sc_port_base *port) override { ofl_ports.push_back(port); }

protected:
    sc_module() : sc_object(ofl_stacked_name().text) {
        ofl_begin();
        ofl_name = sc_module_name::top;
        ofl_name->module = this;
    }
    sc_module(const sc_module_name &) : sc_module() {}
    sc_module(const char *name) : sc_object(name) {
        SC_REPORT_WARNING(SC_ID_BAD_SC_MODULE_CONSTRUCTOR_, name);
        ofl_begin();
    }
    sc_module(const std::string &name) : sc_module(name.c_str()) {}

    void end_module() {
        if (!std::exchange(ofl_is_open, false))
            return;
        ofl_sc_scope_pop();
        ofl_sc_kernel.last_created = sensitive.ofl_process = nullptr;
        ofl_name = nullptr;
    }

    void dont_initialize() {
        if (ofl_sc_process *process = ofl_sc_kernel.last_created; !process)
            SC_REPORT_WARNING(SC_ID_EMPTY_PROCESS_HANDLE_, "dont_initialize()");
        else if (process->kind == OFL_SC_CLOCKED_THREAD)
            SC_REPORT_WARNING(SC_ID_DONT_INITIALIZE_, nullptr);
        else
            process->skips_start = true;
    }
    void set_stack_size(std::size_t bytes) {
        if (ofl_sc_process *process = sc_is_running() ? ofl_sc_kernel.current : ofl_sc_kernel.last_created;
            !process || process->kind == OFL_SC_METHOD)
            SC_REPORT_WARNING(SC_ID_SET_STACK_SIZE_, nullptr);
        else if (!sc_is_running())
            process->context.stack_bytes = bytes;
    }
    OFL_SC_RESETS

    void positional_bind(const sc_bind_proxy &source) {
        if (!source.iface && !source.port)
            return;
        std::string module = std::string("module `") + name() + "'";
        std::string fault;
        if (ofl_bound_ports == ofl_ports.size()) {
            fault = ofl_ports.empty() ? module + " has no ports" : "all ports of " + module + " are bound";
        } else {
            std::string place = "port " + std::to_string(ofl_bound_ports) + " of " + module;
            sc_port_base &port = *ofl_ports[ofl_bound_ports++];
            if (port.ofl_port.binding && port.bind_count() > 0)
                fault = place + " is already bound";
            else if (!(source.iface ? port.ofl_bind(*source.iface) : port.ofl_bind(*source.port)))
                fault = "type mismatch on " + place;
        }
        if (!fault.empty())
            SC_REPORT_ERROR(SC_ID_BIND_IF_TO_PORT_, fault.c_str());
    }

    static void halt() { sc_core::halt(); }
    template <class T>
    static void at_posedge(const sc_signal_in_if<T> &signal) {
        ofl_await_change(signal, true);
    }
    template <class T>
    static void at_negedge(const sc_signal_in_if<T> &signal) {
        ofl_await_change(signal, false);
    }

    __attribute__((noinline)) void ofl_add_process(const char *name, ofl_sc_process_kind kind,
                                                   void (*run)(void *), void *self) {
        if (sc_is_running()) {
            SC_REPORT_ERROR(kind == OFL_SC_METHOD ? SC_ID_MODULE_METHOD_AFTER_START_
                                                  : SC_ID_MODULE_THREAD_AFTER_START_,
                            (ofl_sc_scope() ? std::string(ofl_sc_scope()->name) + "." + name : name).c_str());
            sc_abort();
        }
        sensitive.ofl_process = &(new sc_process_b(name, kind, run, self))->ofl_process;
    }

    sc_sensitive sensitive;
    sc_sensitive_pos sensitive_pos{sensitive};
    sc_sensitive_neg sensitive_neg{sensitive};

    OFL_SC_CALLBACKS

private:
    friend class sc_module_name;
    sc_module(const sc_module &) = delete;
    sc_module &operator=(const sc_module &) = delete;

    static sc_module_name &ofl_stacked_name() {
        if (!sc_module_name::top || sc_module_name::top->module) {
            SC_REPORT_ERROR(sc_module_name::top ? SC_ID_SC_MODULE_NAME_REQUIRED_
                                                : SC_ID_MODULE_NAME_STACK_EMPTY_,
                            nullptr);
            sc_abort();
        }
        return *sc_module_name::top;
    }
    void ofl_begin() {
        ofl_sc_object_enrol(&ofl_object, OFL_SC_MODULE, &ofl_is_open, nullptr);
        ofl_sc_scope_push(&ofl_object);
        ofl_is_open = true;
    }
    template <class Source>
    static void ofl_add_reset(const Source &source, bool level, bool is_asynchronous) {
        if (ofl_sc_kernel.last_created)
            ofl::sc::add_reset(ofl_sc_kernel.last_created, source, level, is_asynchronous);
        else
            SC_REPORT_ERROR(SC_ID_EMPTY_PROCESS_HANDLE_,
                            "reset_signal_is() has to follow the process that it is for");
    }
    template <class T>
    static void ofl_await_change(const sc_signal_in_if<T> &signal, bool level) {
        while (signal.read() == T(level))
            wait();
        do
            wait();
        while (signal.read() == T(!level));
    }

    std::vector<sc_port_base *> ofl_ports;
    std::size_t ofl_bound_ports = 0;
    sc_module_name *ofl_name = nullptr;
    bool ofl_is_open = false;
};

inline sc_module_name::~sc_module_name() {
    if (!is_stacked)
        return;
    sc_module_name **link = &top;
    while (*link != this)
        link = &(*link)->below;
    *link = below;
    if (module)
        module->end_module();
}

using sc_channel = sc_module;
using sc_behavior = sc_module;

// Destroys the module when the program ends.
inline sc_module *sc_module_dynalloc(sc_module *module) {
    static std::vector<std::unique_ptr<sc_module>> modules;
    modules.emplace_back(module);
    return module;
}

} // namespace on_ofl
} // namespace sc_core

#define SC_NEW(module) ::sc_core::sc_module_dynalloc(new module);
#define SC_MODULE(name) struct name : ::sc_core::sc_module
// NOLINTNEXTLINE(performance-unnecessary-value-param): a definition outside the class has to match it.
#define SC_CTOR(name, ...) name(::sc_core::sc_module_name, ##__VA_ARGS__)
#define SC_HAS_PROCESS(...) using SC_CURRENT_USER_MODULE [[maybe_unused]] = __VA_ARGS__

#define OFL_SC_PROCESS(kind, function) \
    using ofl_self = decltype(this);   \
    this->ofl_add_process(             \
        #function, kind, [](void *ofl_module) { static_cast<ofl_self>(ofl_module)->function(); }, this);

// clang-format off
#define SC_METHOD(function) { OFL_SC_PROCESS(OFL_SC_METHOD, function) }
#define SC_THREAD(function) { OFL_SC_PROCESS(OFL_SC_THREAD, function) }
#define SC_CTHREAD(function, edge) \
    { OFL_SC_PROCESS(OFL_SC_CLOCKED_THREAD, function) this->sensitive << ::ofl::sc::edge_of(edge, true); }
// clang-format on
