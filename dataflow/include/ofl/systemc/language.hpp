// sc_start, and what the scheduler asks of C++: exceptions, virtual calls and reports.
#pragma once

#include <ofl/systemc/modules.hpp>
#include <ofl/systemc/reports.hpp>

namespace sc_core {

// Of Accellera's library. In a handler, it makes a report of whatever was thrown, for the caller to delete.
sc_report *sc_handle_exception();

} // namespace sc_core

namespace ofl::sc {

inline std::unique_ptr<sc_core::sc_report> failure;

// In a handler, for an exception that has left a process.
inline void fail_process() {
    failure.reset(sc_core::sc_handle_exception());
    ofl_sc_process_failed(failure->what());
}

inline void run_thread(ofl_sc_process *process) {
    for (;;) {
        try {
            process->run(process->argument);
        } catch (const sc_core::sc_unwind_exception &) {
            process->is_unwinding = false;
            continue;
        } catch (const sc_core::sc_halt &) {
            std::cout << "Terminating process " << process->object->name << std::endl;
        } catch (...) {
            fail_process();
        }
        return;
    }
}

inline int run_main(int (*function)(int, char **), int count, char **arguments) {
    using namespace sc_core;
    int status = 1;
    try {
        status = function(count, arguments);
    } catch (...) {
        std::unique_ptr<sc_report> report(sc_handle_exception());
        ofl_sc_main_failed(report->what());
        sc_report_handler::get_handler()(*report, sc_report_handler::get_catch_actions());
    }
    if (sc_report_handler::get_count(SC_ID_IEEE_1666_DEPRECATION_) > 0)
        SC_REPORT_INFO(SC_ID_IEEE_1666_DEPRECATION_,
                       "You can turn off warnings about\n"
                       "             IEEE 1666 deprecated features by placing this method call\n"
                       "             as the first statement in your sc_main() function:\n\n"
                       "  sc_core::sc_report_handler::set_actions( \"/IEEE_Std_1666/deprecated\",\n"
                       "                                           sc_core::SC_DO_NOTHING );\n");
    return status;
}

inline void report(int severity, ofl_sc_message message, const char *text, const char *file, int line) {
#define OFL_SC_MESSAGE_TYPE(name) sc_core::SC_ID_##name##_,
    static const char *const types[] = {OFL_SC_MESSAGES(OFL_SC_MESSAGE_TYPE) "/OSCI/SystemC"};
#undef OFL_SC_MESSAGE_TYPE
    sc_core::sc_report_handler::report(sc_core::sc_severity(severity), types[message], text, file, line);
}

inline sc_core::sc_object &object_at(const void *object) {
    return *static_cast<sc_core::sc_object *>(const_cast<void *>(object));
}
inline sc_core::sc_port_base &port_at(void *object) {
    return static_cast<sc_core::sc_port_base &>(object_at(object));
}
inline sc_core::sc_interface &interface_at(void *interface) {
    return *static_cast<sc_core::sc_interface *>(interface);
}

inline bool install() {
    using namespace sc_core;
    static const ofl_sc_language language = {
        report,
        run_main,
        run_thread,
        [](void *object) { delete &object_at(object); },
        [](void *object, ofl_sc_status phase) { object_at(object).ofl_call_back(phase); },
        [](const void *object) { return object_at(object).kind(); },
        [](void *port, void *interface) { port_at(port).ofl_add_interface(interface_at(interface)); },
        [](void *port, void *interface) {
            interface_at(interface).register_port(port_at(port), port_at(port).get_interface_type().name());
        },
        [](void *finder, void *interface) {
            return &(finder ? static_cast<sc_event_finder *>(finder)->find_event(&interface_at(interface))
                            : interface_at(interface).default_event())
                        .ofl_event;
        },
        [](void *interface) {
            return reset_signal(dynamic_cast<sc_signal_in_if<bool> &>(interface_at(interface)));
        },
        [](void *interface) {
            auto *object = dynamic_cast<sc_object *>(&interface_at(interface));
            return object ? &object->ofl_object : nullptr;
        },
        [] { std::cout.flush(); },
    };
    ofl_install_report_handler();
    ofl_sc_install(&language);
    return true;
}

// This comes before any static object of the model's.
inline const bool is_installed = install();

} // namespace ofl::sc

namespace sc_core {
inline namespace on_ofl {

enum sc_starvation_policy { SC_EXIT_ON_STARVATION, SC_RUN_TO_TIME };

inline void sc_start(const sc_time &duration, sc_starvation_policy policy = SC_RUN_TO_TIME) {
    bool is_in_process = ofl_sc_kernel.current;
    try {
        if (ofl_sc_start(duration.value(), policy == SC_RUN_TO_TIME))
            return;
    } catch (...) {
        // A method's exception comes straight through the scheduler.
        if (is_in_process || !ofl_sc_kernel.current)
            throw;
        ofl::sc::fail_process();
        ofl_sc_kernel.current = nullptr;
    }
    throw sc_report(*ofl::sc::failure);
}

inline void sc_start(double duration, sc_time_unit unit, sc_starvation_policy policy = SC_RUN_TO_TIME) {
    sc_start(sc_time(duration, unit), policy);
}

inline void sc_start() {
    sc_start(sc_max_time() - sc_time_stamp(), SC_EXIT_ON_STARVATION);
}

} // namespace on_ofl
} // namespace sc_core
