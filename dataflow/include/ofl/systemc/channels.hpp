// sc_mutex, sc_semaphore and sc_event_queue.
#pragma once

#include <ofl/systemc/modules.hpp>

namespace sc_core {
inline namespace on_ofl {

class sc_mutex_if : virtual public sc_interface {
public:
    virtual int lock() = 0;
    virtual int trylock() = 0;
    virtual int unlock() = 0;
};

// Its holder is the notifier of its event.
class sc_mutex : public sc_mutex_if, public sc_object {
public:
    sc_mutex() : sc_mutex(sc_gen_unique_name("mutex")) {}
    explicit sc_mutex(const char *name) : sc_object(name) {
        ofl_sc_event_share(&ofl_freed.ofl_event, &ofl_object);
    }
    const char *kind() const override { return "sc_mutex"; }

    int lock() override {
        while (sc_mutex::trylock() != 0)
            sc_core::wait(ofl_freed);
        return 0;
    }
    int trylock() override {
        if (ofl_holder() && ofl_holder() != ofl_sc_kernel.current)
            return -1;
        ofl_holder() = ofl_sc_kernel.current;
        return 0;
    }
    int unlock() override {
        if (ofl_holder() != ofl_sc_kernel.current)
            return -1;
        ofl_holder() = nullptr;
        ofl_freed.notify();
        return 0;
    }

private:
    ofl_sc_process *&ofl_holder() {
        ofl_sc_event_touch(&ofl_freed.ofl_event);
        return ofl_freed.ofl_event.notifier;
    }

    sc_event ofl_freed{ofl::sc::internal{}};
};

class sc_semaphore_if : virtual public sc_interface {
public:
    virtual int wait() = 0;
    virtual int trywait() = 0;
    virtual int post() = 0;
    virtual int get_value() const = 0;
};

class sc_semaphore : public sc_semaphore_if, public sc_object {
public:
    explicit sc_semaphore(int value) : sc_semaphore(sc_gen_unique_name("semaphore"), value) {}
    sc_semaphore(const char *name, int value) : sc_object(name), ofl_value(value) {
        if (value < 0)
            SC_REPORT_ERROR(SC_ID_INVALID_SEMAPHORE_VALUE_,
                            (std::string("semaphore '") + this->name() + "'").c_str());
        ofl_sc_event_share(&ofl_posted.ofl_event, &ofl_object);
    }
    const char *kind() const override { return "sc_semaphore"; }

    int wait() override {
        while (sc_semaphore::trywait() != 0)
            sc_core::wait(ofl_posted);
        return 0;
    }
    int trywait() override {
        if (sc_semaphore::get_value() <= 0)
            return -1;
        ofl_value--;
        return 0;
    }
    int post() override {
        ofl_value++;
        ofl_posted.notify();
        return 0;
    }
    int get_value() const override {
        ofl_sc_event_touch(&ofl_posted.ofl_event);
        return ofl_value;
    }

private:
    sc_event ofl_posted{ofl::sc::internal{}};
    int ofl_value;
};

class sc_event_queue_if : virtual public sc_interface {
public:
    virtual void notify(double delay, sc_time_unit unit) = 0;
    virtual void notify(const sc_time &delay) = 0;
    virtual void cancel_all() = 0;
};

class sc_event_queue : public sc_event_queue_if, public sc_module {
public:
    sc_event_queue(sc_module_name name = sc_gen_unique_name("event_queue")) : sc_module(name) {
        ofl_sc_event_share(&ofl_event.ofl_event, &ofl_object);
        SC_METHOD(fire_event)
        sensitive << ofl_event;
        dont_initialize();
    }
    const char *kind() const override { return "sc_event_queue"; }
    const sc_event &default_event() const override { return ofl_event; }

    void notify(double delay, sc_time_unit unit) override { notify(sc_time(delay, unit)); }
    void notify(const sc_time &delay) override {
        ofl_sc_event_touch(&ofl_event.ofl_event);
        if (ofl_times.empty() || sc_time_stamp() + delay < ofl_times.front())
            ofl_event.notify(delay);
        ofl_times.push_back(sc_time_stamp() + delay);
        std::push_heap(ofl_times.begin(), ofl_times.end(), std::greater<>());
    }
    void cancel_all() override {
        ofl_times.clear();
        ofl_event.cancel();
    }

private:
    void fire_event() {
        if (ofl_times.empty())
            return;
        std::pop_heap(ofl_times.begin(), ofl_times.end(), std::greater<>());
        ofl_times.pop_back();
        if (!ofl_times.empty())
            ofl_event.notify(ofl_times.front() - sc_time_stamp());
    }

    sc_event ofl_event{ofl::sc::internal{}};
    std::vector<sc_time> ofl_times;
};

using sc_event_queue_port = sc_port<sc_event_queue_if, 1, SC_ONE_OR_MORE_BOUND>;

} // namespace on_ofl
} // namespace sc_core
