// sc_spawn, sc_join and SC_FORK.
#pragma once

#include <ofl/systemc/modules.hpp>

namespace sc_core {
inline namespace on_ofl {

class sc_spawn_options {
public:
    sc_spawn_options() = default;
    sc_spawn_options(const sc_spawn_options &) = delete;
    sc_spawn_options &operator=(const sc_spawn_options &) = delete;

    void spawn_method() { ofl_is_method = true; }
    bool is_method() const { return ofl_is_method; }
    void dont_initialize() { ofl_skips_start = true; }
    void set_stack_size(int bytes) { ofl_stack_bytes = std::size_t(std::max(bytes, 0)); }
    void set_sensitivity(const sc_event *event) { ofl_add(0, event); }
    void set_sensitivity(sc_port_base *port) { ofl_add(1, port); }
    void set_sensitivity(sc_interface *interface) { ofl_add(2, interface); }
    void set_sensitivity(sc_export_base *source) { ofl_add(2, source->get_interface()); }
    void set_sensitivity(sc_event_finder *finder) { ofl_add(3, finder); }
    OFL_SC_RESETS

    void ofl_apply(ofl_sc_process *process) const {
        process->skips_start = ofl_skips_start;
        process->context.stack_bytes = ofl_stack_bytes;
        for (const auto &steps : ofl_steps)
            for (const auto &step : steps)
                step(process);
    }

private:
    template <class Source>
    void ofl_add(int order, Source *source) {
        ofl_steps[order].emplace_back(
            [source](ofl_sc_process *process) { ofl::sc::make_sensitive(process, *source); });
    }
    template <class Source>
    void ofl_add_reset(const Source &source, bool level, bool is_asynchronous) {
        ofl_steps[4].emplace_back([&source, level, is_asynchronous](ofl_sc_process *process) {
            ofl::sc::add_reset(process, source, level, is_asynchronous);
        });
    }

    bool ofl_is_method = false;
    bool ofl_skips_start = false;
    std::size_t ofl_stack_bytes = 0;
    std::vector<std::function<void(ofl_sc_process *)>> ofl_steps[5];
};

template <class Function>
class ofl_spawned : public sc_process_b {
public:
    ofl_spawned(Function function, const char *name, bool is_method)
        : sc_process_b(
              name ? name : sc_gen_unique_name(is_method ? "method_p" : "thread_p"),
              is_method ? OFL_SC_METHOD : OFL_SC_THREAD,
              [](void *self) { static_cast<ofl_spawned *>(self)->function(); }, this),
          function(std::move(function)) {}

private:
    Function function;
};

template <class Function>
sc_process_handle sc_spawn(Function function, const char *name = nullptr,
                           const sc_spawn_options *options = nullptr) {
    OFL_SC_SEES_DELTAS();
    auto *process = new ofl_spawned<Function>(std::move(function), name, options && options->is_method());
    if (options)
        options->ofl_apply(&process->ofl_process);
    ofl_sc_process_launch(&process->ofl_process);
    return sc_process_handle(process);
}

template <class Result, class Function, class = std::enable_if_t<std::is_invocable_v<Function &>>>
sc_process_handle sc_spawn(Result *result, Function function, const char *name = nullptr,
                           const sc_spawn_options *options = nullptr) {
    return sc_spawn([result, function = std::move(function)]() mutable { *result = function(); }, name,
                    options);
}

template <class... Arguments>
auto sc_bind(Arguments &&...arguments) {
    return std::bind(std::forward<Arguments>(arguments)...);
}
template <class T>
auto sc_ref(T &value) {
    return std::ref(value);
}
template <class T>
auto sc_cref(const T &value) {
    return std::cref(value);
}

class sc_join {
public:
    sc_join() = default;
    ~sc_join() { ofl_sc_join_end(&ofl_join); }

    void add_process(const sc_process_handle &process) {
        if (process.proc_kind() == SC_THREAD_PROC_ || process.proc_kind() == SC_CTHREAD_PROC_)
            ofl_sc_join_add(&ofl_join, &static_cast<sc_process_b *>(process)->ofl_process);
        else
            SC_REPORT_ERROR(SC_ID_JOIN_ON_METHOD_HANDLE_, nullptr);
    }
    int process_count() const { return ofl_join.count; }
    void wait() {
        if (ofl_join.count > 0)
            sc_core::wait(ofl_done);
    }
    void wait_clocked() {
        do
            sc_core::wait();
        while (ofl_join.count > 0);
    }

private:
    sc_event ofl_done{ofl::sc::internal{}};
    ofl_sc_join ofl_join = {&ofl_done.ofl_event, 0};
};

} // namespace on_ofl
} // namespace sc_core

namespace sc_unnamed {
using namespace std::placeholders;
}

#if !defined SC_BIND_IN_GLOBAL_NAMESPACE || SC_BIND_IN_GLOBAL_NAMESPACE
using sc_core::sc_bind;
using sc_core::sc_cref;
using sc_core::sc_ref;
#endif

// clang-format off
#define SC_FORK { ::sc_core::sc_process_handle ofl_forked[] = {
#define OFL_SC_JOIN(wait) }; \
    ::sc_core::sc_join ofl_join; \
    for (const auto &ofl_process : ofl_forked) \
        ofl_join.add_process(ofl_process); \
    ofl_join.wait(); }
// clang-format on
#define SC_JOIN OFL_SC_JOIN(wait)
#define SC_CJOIN OFL_SC_JOIN(wait_clocked)
