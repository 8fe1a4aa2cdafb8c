// Accellera's reports take their time and process from its own kernel, and stop that one. So its handler is
// one of ours, which fills those in and then calls the model's handler.
#pragma once

#include <ofl/systemc/processes.hpp>

namespace ofl::sc {

inline std::string compose_message(const sc_core::sc_report &report) {
    std::string text = sc_core::sc_report_compose_message(report);
    if (report.get_severity() > sc_core::SC_INFO && sc_core::sc_is_running() && report.get_process_name())
        text +=
            std::string("\nIn process: ") + report.get_process_name() + " @ " + report.get_time().to_string();
    return text;
}

// Through a derived class, a pointer to a protected member can be formed.
struct report_members : sc_core::sc_report {
    static void complete(sc_core::sc_report &report) {
        static_cast<sc_core::sc_time &>(*(report.*&report_members::timestamp)) = sc_core::sc_time_stamp();
        if (!ofl_sc_kernel.current || report.get_process_name())
            return;
        report.*&report_members::process_name = duplicate(ofl_sc_kernel.current->object->name);
        delete[] std::exchange(report.*&report_members::m_what, duplicate(compose_message(report).c_str()));
    }
    static char *duplicate(const char *text) {
        std::size_t bytes = std::strlen(text) + 1;
        return static_cast<char *>(std::memcpy(new char[bytes], text, bytes));
    }
};

} // namespace ofl::sc

namespace sc_core {
inline namespace on_ofl {

class ofl_report_handler : public sc_report_handler {
public:
    static void default_handler(const sc_report &report, const sc_actions &actions) {
        if (actions & SC_DISPLAY)
            std::cout << "\n" + ofl::sc::compose_message(report) + "\n" << std::flush;
        if ((actions & SC_LOG) && get_log_file_name())
            ofl_sc_log(get_log_file_name(), report.get_time().to_string().c_str(),
                       ofl::sc::compose_message(report).c_str());
        if (actions & SC_STOP)
            ofl_sc_stop();
        if ((actions & SC_THROW) && ofl_sc_kernel.current)
            ofl_sc_kernel.current->is_unwinding = false;
        sc_report_handler::default_handler(report, actions & (SC_INTERRUPT | SC_ABORT | SC_THROW));
    }
    static sc_report_handler_proc get_handler() { return ofl_handler; }
    static sc_report_handler_proc set_handler(sc_report_handler_proc handler) {
        return std::exchange(ofl_handler, handler ? handler : default_handler);
    }
    static sc_report *get_cached_report() { return ofl_cache().get(); }
    static void clear_cached_report() { ofl_cache().reset(); }

    static void ofl_relay(const sc_report &report, const sc_actions &actions) {
        ofl::sc::report_members::complete(const_cast<sc_report &>(report));
        if (actions & SC_CACHE_REPORT)
            ofl_cache() = std::make_unique<sc_report>(report);
        ofl_handler(report, actions);
    }

private:
    static std::unique_ptr<sc_report> &ofl_cache() {
        static auto *const outside_processes = new std::unique_ptr<sc_report>;
        return ofl_sc_kernel.current ? sc_get_current_process_b()->ofl_cached_report : *outside_processes;
    }

    static inline sc_report_handler_proc ofl_handler = default_handler;
};

inline std::string ofl_compose_message(const sc_report &report) {
    return ofl::sc::compose_message(report);
}

inline void ofl_install_report_handler() {
    sc_report_handler::set_handler(ofl_report_handler::ofl_relay);
}

} // namespace on_ofl
} // namespace sc_core

// Accellera's names are taken in sc_core, and its library needs them as they are.
#define sc_report_handler ofl_report_handler
#define sc_report_compose_message ofl_compose_message
