// sc_fifo and its ports. Once simulation starts, a port that is bound to a plain fifo goes straight to it.
#pragma once

#include <ofl/systemc/payloads.hpp>
#include <ofl/systemc/ports.hpp>

namespace sc_core {
inline namespace on_ofl {

template <class T>
class sc_fifo_nonblocking_in_if : virtual public sc_interface, ofl::sc::reading {
public:
    virtual bool nb_read(T &) = 0;
    virtual const sc_event &data_written_event() const = 0;
};

template <class T>
class sc_fifo_blocking_in_if : virtual public sc_interface, ofl::sc::reading {
public:
    virtual void read(T &) = 0;
    virtual T read() = 0;
};

template <class T>
class sc_fifo_in_if : public sc_fifo_nonblocking_in_if<T>, public sc_fifo_blocking_in_if<T> {
public:
    virtual int num_available() const = 0;
};

template <class T>
class sc_fifo_nonblocking_out_if : virtual public sc_interface, ofl::sc::writing {
public:
    virtual bool nb_write(const T &) = 0;
    virtual const sc_event &data_read_event() const = 0;
};

template <class T>
class sc_fifo_blocking_out_if : virtual public sc_interface, ofl::sc::writing {
public:
    virtual void write(const T &) = 0;
};

template <class T>
class sc_fifo_out_if : public sc_fifo_nonblocking_out_if<T>, public sc_fifo_blocking_out_if<T> {
public:
    virtual int num_free() const = 0;
};

template <class T>
class sc_fifo : public sc_fifo_in_if<T>, public sc_fifo_out_if<T>, public sc_prim_channel {
public:
    explicit sc_fifo(int size = 16) : sc_fifo(sc_gen_unique_name("fifo"), size) {}
    explicit sc_fifo(const char *name, int size = 16) : sc_prim_channel(name) {
        if (size <= 0)
            SC_REPORT_ERROR(SC_ID_INVALID_FIFO_SIZE_, nullptr);
        ofl_core.size = ofl_core.room = std::max(size, 1);
        ofl_core.items = new T[ofl_core.size];
        ofl_core.channel = &ofl_channel;
        ofl_core.read_event = &ofl_was_read.ofl_event;
        ofl_core.written_event = &ofl_was_written.ofl_event;
        ofl_channel.kind = OFL_SC_FIFO;
        ofl_channel.part = &ofl_core;
    }
    ~sc_fifo() override { delete[] & ofl_item(0); }

    const char *kind() const override { return "sc_fifo"; }
    void register_port(sc_port_base &port, const char *) override {
        ofl_sc_channel_add_port(&ofl_channel, &port.ofl_object);
    }

    void read(T &value) override { ofl_read(value); }
    T read() override {
        T value;
        read(value);
        return value;
    }
    operator T() { return read(); }
    bool nb_read(T &value) override {
        ofl_note_use(OFL_SC_READS);
        bool has_item = sc_fifo::num_available() > 0;
        if (has_item)
            ofl_take(value);
        return has_item;
    }
    int num_available() const override {
        ofl_note_poll();
        return ofl_core.available;
    }
    const sc_event &data_written_event() const override { return ofl_was_written; }

    void write(const T &value) override { ofl_write(value); }
    sc_fifo &operator=(const T &value) {
        write(value);
        return *this;
    }
    bool nb_write(const T &value) override {
        ofl_note_use(OFL_SC_WRITES);
        bool has_room = sc_fifo::num_free() > 0;
        if (has_room)
            ofl_put(value);
        return has_room;
    }
    int num_free() const override {
        ofl_note_poll();
        return ofl_core.room;
    }
    const sc_event &data_read_event() const override { return ofl_was_read; }

    void print(std::ostream &out = std::cout) const override { ofl_print(out, false); }
    void dump(std::ostream &out = std::cout) const override {
        ofl_print(out << "name = " << name() << std::endl, true);
    }

    // The fifo behind a port, unless a class of the model's may have overridden something.
    static sc_fifo *ofl_plain(sc_interface *interface) {
        return interface && typeid(*interface) == typeid(sc_fifo) ? dynamic_cast<sc_fifo *>(interface)
                                                                  : nullptr;
    }
    OFL_SC_INLINE void ofl_read(T &value) {
        ofl_note_use(OFL_SC_READS);
        while (ofl_core.available <= 0)
            ofl::sc::resume(ofl_sc_wait_fifo(&ofl_was_written.ofl_event));
        ofl_take(value);
    }
    OFL_SC_INLINE void ofl_write(const T &value) {
        ofl_note_use(OFL_SC_WRITES);
        while (ofl_core.room <= 0)
            ofl::sc::resume(ofl_sc_wait_fifo(&ofl_was_read.ofl_event));
        ofl_put(value);
    }

protected:
    void update() override { ofl_sc_fifo_update(&ofl_core); }
    void ofl_call_back(ofl_sc_status phase) override {
        if (phase == OFL_SC_PREPARATION && typeid(*this) == typeid(sc_fifo)) {
            ofl_channel.update = ofl_sc_fifo_update;
            ofl_channel.argument = &ofl_core;
            ofl_channel.payload = ofl::sc::payload_of<T>();
        }
        sc_prim_channel::ofl_call_back(phase);
    }

private:
    T &ofl_item(int slot) const { return static_cast<T *>(ofl_core.items)[slot]; }
    OFL_SC_INLINE void ofl_note_use(int access) {
        ofl::sc::refuse_on_device(access == OFL_SC_READS ? "reads the fifo" : "writes the fifo", &ofl_object);
        if (OFL_SC_RARELY(ofl_sc_kernel.watch & OFL_SC_WATCH_WRITES))
            ofl_sc_watch_fifo_use(&ofl_core, access);
    }
    void ofl_note_poll() const {
        if (!ofl_on_device() && OFL_SC_RARELY(ofl_sc_kernel.watch & OFL_SC_WATCH_USES))
            ofl_sc_watch_fifo_poll(&ofl_core);
    }
    OFL_SC_INLINE void ofl_finish(int access, const T &item, sc_event &event) {
        event.ofl_event.notifier = ofl_sc_kernel.current;
        ofl_sc_request_update(&ofl_channel);
        if (OFL_SC_RARELY(ofl_sc_kernel.watch & OFL_SC_WATCH_USES))
            ofl_sc_watch_fifo_item(&ofl_core, access, &item);
    }
    OFL_SC_INLINE void ofl_take(T &value) {
        T &item = ofl_item(ofl_sc_fifo_count_read(&ofl_core));
        value = std::move(item);
        ofl::sc::clear_value(item);
        ofl_finish(OFL_SC_READS, item, ofl_was_read);
    }
    OFL_SC_INLINE void ofl_put(const T &value) {
        T &item = ofl_item(ofl_sc_fifo_count_write(&ofl_core));
        item = value;
        ofl_finish(OFL_SC_WRITES, item, ofl_was_written);
    }
    void ofl_print(std::ostream &out, bool with_slots) const {
        for (int i = 0; i < ofl_core.available + ofl_core.written; i++) {
            int slot = (ofl_core.read_at + i) % ofl_core.size;
            if (with_slots)
                out << "value[" << slot << "] = ";
            ofl::sc::print_value(out, ofl_item(slot)) << std::endl;
        }
    }

    ofl_sc_fifo ofl_core = {};
    sc_event ofl_was_read{{}, &ofl_channel};
    sc_event ofl_was_written{{}, &ofl_channel};
};

template <class T>
std::ostream &operator<<(std::ostream &out, const sc_fifo<T> &fifo) {
    fifo.print(out);
    return out;
}

// Whatever reaches the interface may look at the fifo's fill, and so marks the program.
template <class T, class IF>
class ofl_fifo_port : public sc_port<IF, 0> {
public:
    using data_type = T;
    using if_type = IF;
    using base_type = sc_port<IF, 0>;
    using sc_port<IF, 0>::sc_port;

    IF *operator->() { return ofl_polled(); }
    const IF *operator->() const { return ofl_polled(); }
    IF *operator[](int index) {
        OFL_SC_SEES_DELTAS();
        return this->get_interface(index);
    }
    const IF *operator[](int index) const { return (*const_cast<ofl_fifo_port *>(this))[index]; }

protected:
    IF *ofl_polled() const {
        OFL_SC_SEES_DELTAS();
        return this->ofl_bound();
    }
    void ofl_call_back(ofl_sc_status phase) override {
        if (phase == OFL_SC_PREPARATION) {
            ofl_plain = sc_fifo<T>::ofl_plain(this->ofl_first);
            this->ofl_port.is_fifo_port = ofl_plain;
        }
        base_type::ofl_call_back(phase);
    }

    sc_fifo<T> *ofl_plain = nullptr;
    mutable std::unique_ptr<sc_event_finder> ofl_finder;
};

template <class T>
class sc_fifo_in : public ofl_fifo_port<T, sc_fifo_in_if<T>> {
public:
    using ofl_fifo_port<T, sc_fifo_in_if<T>>::ofl_fifo_port;
    const char *kind() const override { return "sc_fifo_in"; }

    OFL_SC_INLINE void read(T &value) {
        if (OFL_SC_RARELY(!this->ofl_plain))
            this->ofl_bound()->read(value);
        else
            this->ofl_plain->ofl_read(value);
    }
    OFL_SC_INLINE T read() {
        T value;
        read(value);
        return value;
    }
    bool nb_read(T &value) { return (*this)->nb_read(value); }
    int num_available() const { return (*this)->num_available(); }
    const sc_event &data_written_event() const { return (*this)->data_written_event(); }
    sc_event_finder &data_written() const {
        return ofl::sc::finder<sc_fifo_in_if<T>>(this->ofl_finder, *this,
                                                 &sc_fifo_in_if<T>::data_written_event);
    }
};

template <class T>
class sc_fifo_out : public ofl_fifo_port<T, sc_fifo_out_if<T>> {
public:
    using ofl_fifo_port<T, sc_fifo_out_if<T>>::ofl_fifo_port;
    const char *kind() const override { return "sc_fifo_out"; }

    OFL_SC_INLINE void write(const T &value) {
        if (OFL_SC_RARELY(!this->ofl_plain))
            this->ofl_bound()->write(value);
        else
            this->ofl_plain->ofl_write(value);
    }
    bool nb_write(const T &value) { return (*this)->nb_write(value); }
    int num_free() const { return (*this)->num_free(); }
    const sc_event &data_read_event() const { return (*this)->data_read_event(); }
    sc_event_finder &data_read() const {
        return ofl::sc::finder<sc_fifo_out_if<T>>(this->ofl_finder, *this,
                                                  &sc_fifo_out_if<T>::data_read_event);
    }
};

} // namespace on_ofl
} // namespace sc_core
