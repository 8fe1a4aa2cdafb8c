// Interfaces, ports, exports, event finders and primitive channels.
#pragma once

#include <ofl/systemc/processes.hpp>

namespace ofl::sc {

// An interface derives from these to say which end of a signal or a fifo its ports are.
struct reading {};
struct writing {};

} // namespace ofl::sc

// The four callbacks, for a class that the scheduler calls back.
#define OFL_SC_CALLBACKS                               \
protected:                                             \
    virtual void before_end_of_elaboration() {}        \
    virtual void end_of_elaboration() {}               \
    virtual void start_of_simulation() {}              \
    virtual void end_of_simulation() {}                \
    void ofl_call_back(ofl_sc_status phase) override { \
        if (phase == OFL_SC_BEFORE_END_OF_ELABORATION) \
            before_end_of_elaboration();               \
        else if (phase == OFL_SC_END_OF_ELABORATION)   \
            end_of_elaboration();                      \
        else if (phase == OFL_SC_START_OF_SIMULATION)  \
            start_of_simulation();                     \
        else if (phase == OFL_SC_END_OF_SIMULATION)    \
            end_of_simulation();                       \
    }

namespace sc_core {
inline namespace on_ofl {

class sc_interface {
public:
    virtual void register_port(sc_port_base &, const char *) {}
    virtual const sc_event &default_event() const {
        SC_REPORT_WARNING(SC_ID_NO_DEFAULT_EVENT_, nullptr);
        return sc_event::none;
    }
    virtual ~sc_interface() = default;
    sc_interface(const sc_interface &) = delete;
    sc_interface &operator=(const sc_interface &) = delete;

protected:
    sc_interface() = default;
};

enum sc_port_policy {
    SC_ONE_OR_MORE_BOUND = OFL_SC_ONE_OR_MORE_BOUND,
    SC_ZERO_OR_MORE_BOUND = OFL_SC_ZERO_OR_MORE_BOUND,
    SC_ALL_BOUND = OFL_SC_ALL_BOUND
};

class sc_port_base : public sc_object {
public:
    const char *kind() const override { return "sc_port_base"; }
    virtual sc_interface *get_interface() = 0;
    virtual const sc_interface *get_interface() const = 0;
    virtual std::type_index get_interface_type() const = 0;
    int bind_count() const { return ofl_sc_port_bind_count(&ofl_port); }

    // For binding by position. Each returns false if the types do not fit.
    virtual bool ofl_bind(sc_interface &interface) = 0;
    virtual bool ofl_bind(sc_port_base &parent) = 0;
    virtual void ofl_add_interface(sc_interface &interface) = 0;

    mutable ofl_sc_port ofl_port = {};

protected:
    sc_port_base(const char *name, int most, sc_port_policy policy)
        : sc_object(name ? name : sc_gen_unique_name("port")) {
        ofl_sc_port_begin(&ofl_port, &ofl_object, most, ofl_sc_port_policy(policy));
        if (sc_object *module = get_parent_object())
            module->ofl_add_port(this);
    }
    ~sc_port_base() override { ofl_sc_port_end(&ofl_port); }

    void bind(sc_interface &interface) { ofl_sc_port_bind(&ofl_port, &interface, nullptr); }
    void bind(sc_port_base &parent) { ofl_sc_port_bind(&ofl_port, nullptr, &parent.ofl_port); }
    [[noreturn]] void ofl_fail(const char *text) const {
        ofl_sc_object_error(&ofl_object, OFL_SC_GET_IF, text);
        sc_abort();
    }

    OFL_SC_CALLBACKS

private:
    sc_port_base(const sc_port_base &) = delete;
    sc_port_base &operator=(const sc_port_base &) = delete;
};

inline void sc_warn_port_constructor() {
    ofl_sc_deprecated("interface and/or port binding in port constructors is deprecated");
}

template <class IF>
class sc_port_b : public sc_port_base {
public:
    using base_type = sc_port_base;
    using this_type = sc_port_b<IF>;
    using port_type = this_type;

    virtual void bind(IF &interface) { sc_port_base::bind(interface); }
    virtual void bind(port_type &parent) { sc_port_base::bind(parent); }
    void operator()(IF &interface) { this->bind(interface); }
    void operator()(port_type &parent) { this->bind(parent); }

    int size() const { return int(ofl_port.interfaces.count); }
    IF *operator->() { return ofl_bound(); }
    const IF *operator->() const { return ofl_bound(); }
    IF *operator[](int index) { return ofl_at(index); }
    const IF *operator[](int index) const { return ofl_at(index); }
    IF *get_interface(int index) { return ofl_at(index); }
    const IF *get_interface(int index) const { return ofl_at(index); }
    sc_interface *get_interface() override { return ofl_first; }
    const sc_interface *get_interface() const override { return ofl_first; }
    std::type_index get_interface_type() const override { return typeid(IF); }

    bool ofl_bind(sc_interface &interface) override { return ofl_bind_as<IF>(interface); }
    bool ofl_bind(sc_port_base &parent) override { return ofl_bind_as<this_type>(parent); }
    void ofl_add_interface(sc_interface &interface) override {
        IF *typed = dynamic_cast<IF *>(&interface);
        if (ofl_first)
            ofl_others.push_back(typed);
        else
            ofl_first = typed;
    }

protected:
    explicit sc_port_b(int most, sc_port_policy policy = SC_ONE_OR_MORE_BOUND)
        : sc_port_b(nullptr, most, policy) {}
    sc_port_b(const char *name, int most, sc_port_policy policy = SC_ONE_OR_MORE_BOUND)
        : sc_port_base(name, most, policy) {
        ofl_port.access = (std::is_base_of_v<ofl::sc::reading, IF> ? OFL_SC_READS : 0) |
                          (std::is_base_of_v<ofl::sc::writing, IF> ? OFL_SC_WRITES : 0);
    }

    template <class Wanted, class Given>
    bool ofl_bind_as(Given &given) {
        Wanted *wanted = dynamic_cast<Wanted *>(&given);
        if (wanted)
            sc_port_base::bind(*wanted);
        return wanted;
    }
    IF *ofl_bound() const {
        if (OFL_SC_RARELY(!ofl_first))
            ofl_fail("port is not bound");
        return ofl_first;
    }

    IF *ofl_first = nullptr;

private:
    IF *ofl_at(int index) const {
        if (index != 0 && (index < 0 || index >= size())) {
            ofl_sc_object_error(&ofl_object, OFL_SC_GET_IF, "index out of range");
            return nullptr;
        }
        return index == 0 ? ofl_first : static_cast<IF *>(ofl_others[index - 1]);
    }

    std::vector<void *> ofl_others;
};

template <class IF, int N = 1, sc_port_policy P = SC_ONE_OR_MORE_BOUND>
class sc_port : public sc_port_b<IF> {
public:
    sc_port() : sc_port(nullptr) {}
    explicit sc_port(const char *name) : sc_port_b<IF>(name, N, P) {}
    explicit sc_port(IF &interface) : sc_port(nullptr, interface) {}
    explicit sc_port(sc_port_b<IF> &parent) : sc_port(nullptr, parent) {}
    sc_port(sc_port &parent) : sc_port(nullptr, parent) {}
    sc_port(const char *name, IF &interface) : sc_port(name) {
        sc_warn_port_constructor();
        sc_port_base::bind(interface);
    }
    sc_port(const char *name, sc_port_b<IF> &parent) : sc_port(name) {
        sc_warn_port_constructor();
        sc_port_base::bind(parent);
    }
    const char *kind() const override { return "sc_port"; }
};

class sc_event_finder {
public:
    virtual ~sc_event_finder() = default;
    const sc_port_base &port() const { return ofl_owner; }
    virtual const sc_event &find_event(sc_interface *interface = nullptr) const = 0;

protected:
    explicit sc_event_finder(const sc_port_base &port) : ofl_owner(port) {}

private:
    const sc_port_base &ofl_owner;
};

template <class IF>
class sc_event_finder_t : public sc_event_finder {
public:
    sc_event_finder_t(const sc_port_base &port, const sc_event &(IF::*method)() const)
        : sc_event_finder(port), ofl_method(method) {}
    const sc_event &find_event(sc_interface *interface = nullptr) const override {
        const IF *typed = dynamic_cast<const IF *>(interface ? interface : port().get_interface());
        if (typed)
            return (typed->*ofl_method)();
        ofl_sc_object_error(&port().ofl_object, OFL_SC_FIND_EVENT, "port is not bound");
        return sc_event::none;
    }

private:
    const sc_event &(IF::*ofl_method)() const;
};

class sc_export_base : public sc_object {
public:
    virtual sc_interface *get_interface() = 0;
    virtual const sc_interface *get_interface() const = 0;
    virtual std::type_index get_interface_type() const = 0;

protected:
    explicit sc_export_base(const char *name = nullptr)
        : sc_object(name ? name : sc_gen_unique_name("export")) {
        ofl_sc_object_enrol(&ofl_object, OFL_SC_EXPORT, nullptr, "sc_object");
    }

    OFL_SC_CALLBACKS

private:
    sc_export_base(const sc_export_base &) = delete;
    sc_export_base &operator=(const sc_export_base &) = delete;
};

template <class IF>
class sc_export : public sc_export_base {
public:
    sc_export() = default;
    explicit sc_export(const char *name) : sc_export_base(name) {}
    const char *kind() const override { return "sc_export"; }

    virtual void bind(IF &interface) {
        if (ofl_interface) {
            SC_REPORT_ERROR(SC_ID_SC_EXPORT_ALREADY_BOUND_, name());
            return;
        }
        ofl_interface = &interface;
        ofl_object.part = static_cast<sc_interface *>(&interface);
    }
    void operator()(IF &interface) { this->bind(interface); }

    IF *operator->() { return ofl_bound(); }
    const IF *operator->() const { return ofl_bound(); }
    operator IF &() { return *ofl_bound(); }
    operator const IF &() const { return *ofl_bound(); }
    sc_interface *get_interface() override { return ofl_interface; }
    const sc_interface *get_interface() const override { return ofl_interface; }
    std::type_index get_interface_type() const override { return typeid(IF); }

private:
    IF *ofl_bound() const {
        if (OFL_SC_RARELY(!ofl_interface)) {
            SC_REPORT_ERROR(SC_ID_SC_EXPORT_HAS_NO_INTERFACE_, name());
            sc_abort();
        }
        return ofl_interface;
    }

    IF *ofl_interface = nullptr;
};

class sc_prim_channel : public sc_object, protected ofl_waiting {
public:
    const char *kind() const override { return "sc_prim_channel"; }
    bool update_requested() const { return ofl_channel.next_update; }
    void request_update() {
        if (OFL_SC_RARELY(ofl_sc_kernel.watch & OFL_SC_WATCH_WRITES))
            ofl_sc_watch_update_request(&ofl_channel);
        ofl_sc_request_update(&ofl_channel);
    }

    OFL_SC_REFUSED(void, async_request_update, "async_request_update")
    OFL_SC_REFUSED(bool, async_attach_suspending, "async_attach_suspending")
    OFL_SC_REFUSED(bool, async_detach_suspending, "async_detach_suspending")

    mutable ofl_sc_channel ofl_channel = {};

protected:
    sc_prim_channel() : sc_prim_channel(nullptr) {}
    explicit sc_prim_channel(const char *name) : sc_object(name) {
        ofl_channel.update = [](void *channel) { static_cast<sc_prim_channel *>(channel)->update(); };
        ofl_channel.argument = this;
        ofl_channel.object = &ofl_object;
        ofl_sc_object_enrol(&ofl_object, OFL_SC_CHANNEL, &ofl_channel, nullptr);
    }
    ~sc_prim_channel() override { ofl_sc_channel_end(&ofl_channel); }
    virtual void update() {}

    OFL_SC_CALLBACKS

private:
    sc_prim_channel(const sc_prim_channel &) = delete;
    sc_prim_channel &operator=(const sc_prim_channel &) = delete;
};

} // namespace on_ofl
} // namespace sc_core

namespace ofl::sc {

// A port makes its event finders when they are first asked for.
template <class IF>
sc_core::sc_event_finder &finder(std::unique_ptr<sc_core::sc_event_finder> &slot,
                                 const sc_core::sc_port_base &port,
                                 const sc_core::sc_event &(IF::*method)() const) {
    if (!slot)
        slot.reset(new sc_core::sc_event_finder_t<IF>(port, method));
    return *slot;
}

} // namespace ofl::sc
