// GCC wants a pass to be of its neighbour's class.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/passes.h"

namespace {

template <typename Base>
class Pass : public Base {
public:
    template <typename... Hooks>
    Pass(opt_pass_type kind, const char *name, void (*work)(), Hooks... hooks)
        : Base({kind, name, OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0}, g, hooks...), work(work) {}

    unsigned execute(function * /*none*/) override {
        if (!seen_error())
            work();
        return 0;
    }

private:
    void (*work)();
};

void add(const Options &options, opt_pass *pass, pass_positioning_ops side, const char *neighbour) {
    register_pass_info placement = {pass, neighbour, 1, side};
    register_callback(options.plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &placement);
}

} // namespace

void add_early_pass(const Options &options, const char *name, pass_positioning_ops side,
                    const char *neighbour, void (*work)()) {
    add(options, new Pass<simple_ipa_opt_pass>(SIMPLE_IPA_PASS, name, work), side, neighbour);
}

void add_program_pass(const Options &options, const char *name, pass_positioning_ops side,
                      const char *neighbour, void (*work)()) {
    // It has no summaries to write or read, and transforms no function.
    auto *pass = new Pass<ipa_opt_pass_d>(IPA_PASS, name, work, nullptr, nullptr, nullptr, nullptr, nullptr,
                                          nullptr, 0U, nullptr, nullptr);
    add(options, pass, side, neighbour);
}

void add_function_pass(const Options &options, const char *name, pass_positioning_ops side,
                       const char *neighbour, void (*work)()) {
    add(options, new Pass<gimple_opt_pass>(GIMPLE_PASS, name, work), side, neighbour);
}
