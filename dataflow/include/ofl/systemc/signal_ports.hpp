// sc_in, sc_inout and sc_out. Once simulation starts, one that is bound to a plain signal goes straight to
// it.
#pragma once

#include <ofl/systemc/signals.hpp>

namespace sc_core {
inline namespace on_ofl {

// What all three can do. The members for edges compile only for bool and sc_logic.
template <class T, class IF>
class ofl_signal_port : public sc_port<IF, 1> {
public:
    using data_type = T;
    using if_type = IF;
    using in_if_type = sc_signal_in_if<T>;
    using inout_if_type = sc_signal_inout_if<T>;
    using in_port_type = sc_port<in_if_type, 1>;
    using inout_port_type = sc_port<inout_if_type, 1>;
    using sc_port<IF, 1>::sc_port;

    const T &read() const { return OFL_SC_RARELY(!ofl_value) ? ofl_read() : *ofl_value; }
    operator const T &() const { return read(); }

    bool event() const { return (*this)->event(); }
    bool posedge() const { return (*this)->posedge(); }
    bool negedge() const { return (*this)->negedge(); }
    const sc_event &default_event() const { return (*this)->default_event(); }
    const sc_event &value_changed_event() const { return (*this)->value_changed_event(); }
    const sc_event &posedge_event() const { return (*this)->posedge_event(); }
    const sc_event &negedge_event() const { return (*this)->negedge_event(); }
    sc_event_finder &value_changed() const {
        return ofl::sc::finder<in_if_type>(ofl_finders[0], *this, &in_if_type::value_changed_event);
    }
    sc_event_finder &pos() const {
        return ofl::sc::finder<in_if_type>(ofl_finders[1], *this, &in_if_type::posedge_event);
    }
    sc_event_finder &neg() const {
        return ofl::sc::finder<in_if_type>(ofl_finders[2], *this, &in_if_type::negedge_event);
    }

    // For what has to wait until the port is bound.
    void ofl_when_bound(std::function<void()> action) const {
        if (this->ofl_port.binding)
            ofl_deferred.push_back(std::move(action));
        else
            action();
    }

protected:
    void ofl_call_back(ofl_sc_status phase) override {
        if (phase == OFL_SC_END_OF_ELABORATION)
            for (const auto &action : std::exchange(ofl_deferred, {}))
                action();
        ofl_signal<T> *signal =
            phase == OFL_SC_PREPARATION && this->ofl_first ? this->ofl_first->ofl_as_signal() : nullptr;
        if (signal && signal->ofl_is_plain()) {
            ofl_plain = signal;
            ofl_value = signal->ofl_value();
        }
        sc_port<IF, 1>::ofl_call_back(phase);
    }

    ofl_signal<T> *ofl_plain = nullptr;

private:
    __attribute__((noinline)) const T &ofl_read() const { return (*this)->read(); }

    const T *ofl_value = nullptr;
    mutable std::unique_ptr<sc_event_finder> ofl_finders[3];
    mutable std::vector<std::function<void()>> ofl_deferred;
};

template <class T>
class sc_in : public ofl_signal_port<T, sc_signal_in_if<T>> {
    using ofl_base = ofl_signal_port<T, sc_signal_in_if<T>>;

public:
    using base_type = sc_port<sc_signal_in_if<T>, 1>;
    using this_type = sc_in;

    sc_in() = default;
    explicit sc_in(const char *name) : ofl_base(name) {}
    explicit sc_in(const sc_signal_in_if<T> &interface) : sc_in(nullptr, interface) {}
    explicit sc_in(base_type &parent) : sc_in(nullptr, parent) {}
    explicit sc_in(sc_port<sc_signal_inout_if<T>, 1> &parent) : sc_in(nullptr, parent) {}
    sc_in(sc_in &parent) : sc_in(nullptr, parent) {}
    sc_in(const char *name, const sc_signal_in_if<T> &interface)
        : ofl_base(name, const_cast<sc_signal_in_if<T> &>(interface)) {}
    sc_in(const char *name, base_type &parent) : ofl_base(name, parent) {}
    sc_in(const char *name, sc_port<sc_signal_inout_if<T>, 1> &parent) : ofl_base(name) {
        sc_port_base::bind(parent);
    }

    const char *kind() const override { return "sc_in"; }

    virtual void bind(const sc_signal_in_if<T> &interface) {
        sc_port_base::bind(const_cast<sc_signal_in_if<T> &>(interface));
    }
    virtual void bind(base_type &parent) { sc_port_base::bind(parent); }
    virtual void bind(sc_port<sc_signal_inout_if<T>, 1> &parent) { sc_port_base::bind(parent); }
    void bind(sc_signal_in_if<T> &interface) override { this->bind(std::as_const(interface)); }
    void bind(sc_port_b<sc_signal_in_if<T>> &parent) override { sc_port_base::bind(parent); }
    void operator()(const sc_signal_in_if<T> &interface) { this->bind(interface); }
    void operator()(base_type &parent) { this->bind(parent); }
    void operator()(sc_port<sc_signal_inout_if<T>, 1> &parent) { this->bind(parent); }

    using ofl_base::ofl_bind;
    bool ofl_bind(sc_port_base &parent) override {
        return ofl_base::ofl_bind(parent) ||
               this->template ofl_bind_as<sc_port<sc_signal_inout_if<T>, 1>>(parent);
    }
};

#define OFL_SC_PORT_MEMBERS(Class, Base)                                                       \
    using base_type = Base;                                                                    \
    using this_type = Class;                                                                   \
    Class() = default;                                                                         \
    explicit Class(const char *name) : Base(name) {}                                           \
    explicit Class(sc_signal_inout_if<T> &interface) : Base(nullptr, interface) {}             \
    explicit Class(sc_port<sc_signal_inout_if<T>, 1> &parent) : Base(nullptr, parent) {}       \
    Class(Class &parent) : Base(nullptr, parent) {}                                            \
    Class(const char *name, sc_signal_inout_if<T> &interface) : Base(name, interface) {}       \
    Class(const char *name, sc_port<sc_signal_inout_if<T>, 1> &parent) : Base(name, parent) {} \
    const char *kind() const override {                                                        \
        return #Class;                                                                         \
    }                                                                                          \
    OFL_SC_ASSIGNMENTS(Class)                                                                  \
    Class &operator=(const sc_port<sc_signal_in_if<T>, 1> &other) {                            \
        return *this = other->read();                                                          \
    }                                                                                          \
    Class &operator=(const sc_port<sc_signal_inout_if<T>, 1> &other) {                         \
        return *this = other->read();                                                          \
    }

template <class T>
class sc_inout : public ofl_signal_port<T, sc_signal_inout_if<T>> {
    using ofl_base = ofl_signal_port<T, sc_signal_inout_if<T>>;

public:
    OFL_SC_PORT_MEMBERS(sc_inout, ofl_base)

    void write(const T &value) {
        if (OFL_SC_RARELY(!this->ofl_plain))
            (*this)->write(value);
        else
            this->ofl_plain->ofl_write(value);
    }
    void initialize(const T &value) {
        if (this->ofl_first)
            write(value);
        else
            this->ofl_when_bound([this, value] { write(value); });
    }
    void initialize(const sc_signal_in_if<T> &other) { initialize(other.read()); }
};

template <class T>
class sc_out : public sc_inout<T> {
public:
    OFL_SC_PORT_MEMBERS(sc_out, sc_inout<T>)
};

#undef OFL_SC_PORT_MEMBERS
#undef OFL_SC_ASSIGNMENTS

template <class T>
std::ostream &operator<<(std::ostream &out, const sc_in<T> &port) {
    return out << port.read();
}

template <class T>
std::ostream &operator<<(std::ostream &out, const sc_inout<T> &port) {
    return out << port.read();
}

using sc_in_clk = sc_in<bool>;
using sc_inout_clk = sc_inout<bool>;
using sc_out_clk = sc_out<bool>;

} // namespace on_ofl
} // namespace sc_core
