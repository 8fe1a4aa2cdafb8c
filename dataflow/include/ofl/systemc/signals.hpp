// sc_signal, sc_buffer and sc_clock.
#pragma once

#include <ofl/systemc/payloads.hpp>
#include <ofl/systemc/ports.hpp>

namespace sc_core {
inline namespace on_ofl {

template <class T>
class ofl_signal;

template <class T>
inline constexpr bool ofl_has_edges = std::is_same_v<T, bool> || std::is_same_v<T, sc_dt::sc_logic>;

template <bool has_edges>
class ofl_edge_if : virtual public sc_interface {};

template <>
class ofl_edge_if<true> : virtual public sc_interface {
public:
    virtual const sc_event &posedge_event() const = 0;
    virtual const sc_event &negedge_event() const = 0;
    virtual bool posedge() const = 0;
    virtual bool negedge() const = 0;
};

template <class T>
class sc_signal_in_if : public ofl_edge_if<ofl_has_edges<T>>, ofl::sc::reading {
public:
    virtual const sc_event &value_changed_event() const = 0;
    virtual const T &read() const = 0;
    virtual const T &get_data_ref() const { return read(); }
    virtual bool event() const = 0;

    // Null if the channel is the model's own, and does not derive from sc_signal.
    virtual ofl_signal<T> *ofl_as_signal() const { return nullptr; }
};

template <class T>
class sc_signal_write_if : virtual public sc_interface, ofl::sc::writing {
public:
    virtual void write(const T &) = 0;
    virtual sc_writer_policy get_writer_policy() const { return SC_DEFAULT_WRITER_POLICY; }
};

template <class T>
class sc_signal_inout_if : public sc_signal_in_if<T>, public sc_signal_write_if<T> {};

#define sc_signal_out_if sc_signal_inout_if

template <bool has_edges>
struct ofl_edge_events {
    ofl_edge_events(ofl_sc_channel *, ofl_sc_signal *) {}
};

template <>
struct ofl_edge_events<true> {
    ofl_edge_events(ofl_sc_channel *channel, ofl_sc_signal *signal)
        : falling({}, channel), rising({}, channel) {
        signal->edges[0] = &falling.ofl_event;
        signal->edges[1] = &rising.ofl_event;
    }
    sc_event falling;
    sc_event rising;
};

// A signal with any writer policy. The members for edges override the interface's, where that has them.
template <class T>
class ofl_signal : public sc_signal_inout_if<T>, public sc_prim_channel {
public:
    using value_type = T;

    const char *kind() const override { return "sc_signal"; }
    void register_port(sc_port_base &port, const char *interface) override {
        // The standard counts only this interface, and none that derives from it.
        if (!(port.ofl_port.access & OFL_SC_WRITES) ||
            std::strcmp(interface, typeid(sc_signal_inout_if<T>).name()) == 0)
            ofl_sc_channel_add_port(&ofl_channel, &port.ofl_object);
    }
    sc_writer_policy get_writer_policy() const override { return sc_writer_policy(ofl_core.policy); }

    const T &read() const override {
        ofl_note_read();
        return m_cur_val;
    }
    operator const T &() const { return read(); }
    void write(const T &value) override { ofl_write(value); }
    const T &get_new_value() const {
        ofl_sc_deprecated("sc_signal<T>::get_new_value() is deprecated");
        return m_new_val;
    }
    const T &get_data_ref() const override {
        ofl_sc_deprecated("sc_signal<T>::get_data_ref() is deprecated, use read() instead");
        return read();
    }

    const sc_event &default_event() const override { return value_changed_event(); }
    const sc_event &value_changed_event() const override { return ofl_changed; }
    bool event() const override {
        ofl_note_read();
        return ofl_changed.triggered();
    }
    const sc_event &posedge_event() const { return ofl_edges.rising; }
    const sc_event &negedge_event() const { return ofl_edges.falling; }
    bool posedge() const { return event() && m_cur_val == T(true); }
    bool negedge() const { return event() && m_cur_val == T(false); }

    void print(std::ostream &out = std::cout) const override { ofl::sc::print_value(out, m_cur_val); }
    void dump(std::ostream &out = std::cout) const override {
        ofl::sc::print_value(out << "     name = " << name() << "\n    value = ", m_cur_val);
        ofl::sc::print_value(out << "\nnew value = ", m_new_val) << std::endl;
    }

    ofl_signal *ofl_as_signal() const override { return const_cast<ofl_signal *>(this); }
    // Whether no class of the model's has overridden anything, so that ports may skip the virtual calls.
    bool ofl_is_plain() const { return typeid(*this) == *ofl_type; }
    ofl_sc_signal *ofl_part() { return &ofl_core; }
    const T *ofl_value() const { return &m_cur_val; }

    OFL_SC_INLINE void ofl_write(const T &value) {
        ofl::sc::refuse_on_device("writes the signal", &ofl_object);
        if (OFL_SC_RARELY(ofl_channel.allowed_writer != ofl_sc_kernel.current ||
                          (ofl_sc_kernel.watch & OFL_SC_WATCH_WRITES)))
            ofl_sc_watch_signal_write(&ofl_core);
        bool is_same = m_new_val == value;
        m_new_val = value;
        if (!OFL_SC_RARELY(is_same) || ofl_channel.fires_always)
            ofl_sc_request_update(&ofl_channel);
    }

protected:
    ofl_signal(const char *name, const T &value, sc_writer_policy policy)
        : sc_prim_channel(name), m_cur_val(value), m_new_val(value) {
        ofl_core.policy = ofl_sc_writers(policy);
        ofl_core.channel = &ofl_channel;
        ofl_core.value = &m_cur_val;
        ofl_core.next_value = &m_new_val;
        ofl_core.changed = &ofl_changed.ofl_event;
        ofl_channel.kind = OFL_SC_SIGNAL;
        ofl_channel.part = &ofl_core;
    }
    ~ofl_signal() override { ofl_sc_signal_end(&ofl_core); }

    void update() override { ofl_update(this); }
    void ofl_call_back(ofl_sc_status phase) override {
        if (phase == OFL_SC_PREPARATION && ofl_is_plain()) {
            ofl_channel.update = ofl_update;
            ofl_channel.argument = this;
            ofl_channel.payload = ofl::sc::payload_of<T>();
        }
        sc_prim_channel::ofl_call_back(phase);
    }

    // Classes that derive from Accellera's signals use these two names.
    T m_cur_val;
    T m_new_val;
    sc_event ofl_changed{{}, &ofl_channel};
    ofl_sc_signal ofl_core = {};
    const std::type_info *ofl_type = nullptr;

private:
    void ofl_note_read() const {
        if (OFL_SC_RARELY(ofl_sc_kernel.watch & OFL_SC_WATCH_USES) &&
            ofl_channel.last_reader != ofl_sc_kernel.current)
            ofl_sc_watch_signal_read(&ofl_channel);
    }

    static void ofl_update(void *argument) {
        ofl_signal &signal = *static_cast<ofl_signal *>(argument);
        if (signal.m_new_val == signal.m_cur_val && !signal.ofl_channel.fires_always)
            return;
        signal.m_cur_val = signal.m_new_val;
        ofl_sc_announce(&signal.ofl_changed.ofl_event);
        if constexpr (ofl_has_edges<T>) {
            if (OFL_SC_RARELY(signal.ofl_core.resets.count))
                ofl_sc_signal_change_resets(&signal.ofl_core);
            if (signal.m_cur_val == T(true))
                ofl_sc_announce(&signal.ofl_edges.rising.ofl_event);
            else if (signal.m_cur_val == T(false))
                ofl_sc_announce(&signal.ofl_edges.falling.ofl_event);
        }
    }

    ofl_edge_events<ofl_has_edges<T>> ofl_edges{&ofl_channel, &ofl_core};
};

// The assignments of a class that has `write`.
#define OFL_SC_ASSIGNMENTS(Class)                       \
    Class &operator=(const T &value) {                  \
        this->write(value);                             \
        return *this;                                   \
    }                                                   \
    Class &operator=(const sc_signal_in_if<T> &other) { \
        return *this = other.read();                    \
    }                                                   \
    Class &operator=(const Class &other) {              \
        return *this = other.read();                    \
    }

template <class T, sc_writer_policy POLICY = SC_DEFAULT_WRITER_POLICY>
class sc_signal : public ofl_signal<T> {
public:
    sc_signal() : sc_signal(sc_gen_unique_name("signal")) {}
    explicit sc_signal(const char *name) : sc_signal(name, T()) {}
    sc_signal(const char *name, const T &value) : ofl_signal<T>(name, value, POLICY) {
        this->ofl_type = &typeid(sc_signal);
    }
    OFL_SC_ASSIGNMENTS(sc_signal)
};

template <class T>
std::ostream &operator<<(std::ostream &out, const ofl_signal<T> &signal) {
    signal.read();
    signal.print(out);
    return out;
}

template <class T, sc_writer_policy POLICY = SC_DEFAULT_WRITER_POLICY>
class sc_buffer : public sc_signal<T, POLICY> {
public:
    sc_buffer() : sc_buffer(sc_gen_unique_name("buffer")) {}
    explicit sc_buffer(const char *name) : sc_buffer(name, T()) {}
    sc_buffer(const char *name, const T &value) : sc_signal<T, POLICY>(name, value) {
        this->ofl_type = &typeid(sc_buffer);
        this->ofl_channel.fires_always = true;
    }
    const char *kind() const override { return "sc_buffer"; }
    OFL_SC_ASSIGNMENTS(sc_buffer)
};

class sc_clock : public sc_signal<bool, SC_ONE_WRITER> {
public:
    sc_clock() : sc_clock(sc_gen_unique_name("clock")) {}
    explicit sc_clock(const char *name) : sc_clock(name, ofl_default_unit()) {}
    sc_clock(const char *name, const sc_time &period, double duty_cycle = 0.5,
             const sc_time &start_time = SC_ZERO_TIME, bool posedge_first = true)
        : sc_signal(name, !posedge_first), ofl_period(period), ofl_start_time(start_time),
          ofl_duty_cycle(duty_cycle > 0 && duty_cycle < 1 ? duty_cycle : 0.5),
          ofl_rises_first(posedge_first) {
        ofl_type = &typeid(sc_clock);
        ofl_channel.kind = OFL_SC_CLOCK;
        ofl_sc_clock_begin(ofl_ticks, &ofl_core, period.value(), (period * ofl_duty_cycle).value(),
                           start_time.value(), posedge_first);
    }
    sc_clock(const char *name, double period, sc_time_unit unit, double duty_cycle = 0.5)
        : sc_clock(name, sc_time(period, unit), duty_cycle) {}
    sc_clock(const char *name, double period, sc_time_unit unit, double duty_cycle, double start_time,
             sc_time_unit start_unit, bool posedge_first = true)
        : sc_clock(name, sc_time(period, unit), duty_cycle, sc_time(start_time, start_unit), posedge_first) {}
    sc_clock(const char *name, double period, double duty_cycle = 0.5, double start_time = 0,
             bool posedge_first = true)
        : sc_clock(name, period * ofl_default_unit(), duty_cycle, start_time * ofl_default_unit(),
                   posedge_first) {
        ofl_sc_deprecated("\n    sc_clock(const char*, double, double, double, bool)\n"
                          "    is deprecated use a form that includes sc_time or\n    sc_time_unit");
    }
    ~sc_clock() override { ofl_sc_clock_end(ofl_ticks); }

    const char *kind() const override { return "sc_clock"; }
    void write(const bool &) override {
        SC_REPORT_ERROR(SC_ID_ATTEMPT_TO_WRITE_TO_CLOCK_, (std::string("clock '") + name() + "'").c_str());
    }
    const sc_time &period() const { return ofl_period; }
    double duty_cycle() const { return ofl_duty_cycle; }
    const sc_time &start_time() const { return ofl_start_time; }
    bool posedge_first() const { return ofl_rises_first; }
    static const sc_time &time_stamp() { return sc_time_stamp(); }

protected:
    void ofl_call_back(ofl_sc_status phase) override {
        for (int level = 1; level >= 0; level--) {
            if (phase == OFL_SC_BEFORE_END_OF_ELABORATION)
                ofl_add_driver(ofl_ticks[level]);
            else if (phase == OFL_SC_PREPARATION)
                ofl_ticks[level].due.is_edge = ofl_is_plain();
        }
        sc_signal::ofl_call_back(phase);
    }

private:
    static sc_time ofl_default_unit() { return sc_time::from_value(ofl_sc_kernel.default_time_unit); }
    void ofl_add_driver(ofl_sc_edge &edge) {
        std::string name = std::string(basename()) + (edge.level ? "_posedge_action" : "_negedge_action");
        ofl_sc_process &driver =
            (new sc_process_b(sc_gen_unique_name(name.c_str()), OFL_SC_METHOD, ofl_sc_clock_drive, &edge))
                ->ofl_process;
        driver.skips_start = driver.drives_clock = true;
        ofl_sc_make_sensitive(&driver, &edge.due);
    }

    sc_time ofl_period;
    sc_time ofl_start_time;
    double ofl_duty_cycle;
    bool ofl_rises_first;
    ofl_sc_edge ofl_ticks[2] = {};
};

} // namespace on_ofl
} // namespace sc_core
