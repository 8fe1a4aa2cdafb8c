// The GCC plugin of ofl: Offload C and C++ for OpenCL devices.
//
//   g++ -O2 -fplugin=ofl game.cpp -lofl
//
// Its options, each written -fplugin-arg-ofl-OPTION:
//
//   export=all|marked     which functions other files' blocks may call on the device
//   math=native|portable  whether <math.h> gives the same bits on the host and on every device
//   strict                checks memory spaces in called functions as in the text of a block
//   word-size=N           makes unqualified pointers in device code address words of N bytes
//   report                explains each block
//   [no-]warn-NAME        turns a warning on or off; see docs/diagnostics.md
//   dump-ir               prints the IR of each exported function
//   verify                runs the IR's verifier on each exported function
//
// keywords/ and streams/ turn blocks, loops and streams into functions and calls of libofl, check/ diagnoses
// them, translate/ turns GIMPLE into the IR, and export/ writes that into the object file.
#include "plugin/gcc/gcc.h"

#include "plugin-version.h"
#include "plugin/gcc/attributes.h"
#include "plugin/gcc/keywords/tokens.h"
#include "plugin/gcc/plugin.h"
#include "plugin/gcc/translate/thread_facts.h"

#define PLUGIN_EXPORT __attribute__((visibility("default")))

PLUGIN_EXPORT int plugin_is_GPL_compatible;

namespace {

// The configuration may differ, as it does between distributions: only the release decides GCC's layouts.
bool was_built_for(const plugin_gcc_version &running, const char *plugin_path) {
    if (strcmp(running.basever, gcc_version.basever) == 0)
        return true;
    // Even GCC's functions for errors may be missing or different.
    fprintf(stderr, "error: %s was built for GCC %s, but this is GCC %s; rebuild ofl with this compiler\n",
            plugin_path, gcc_version.basever, running.basever);
    return false;
}

} // namespace

PLUGIN_EXPORT int plugin_init(plugin_name_args *plugin_info, plugin_gcc_version *version) {
    static Options options;
    if (!was_built_for(*version, plugin_info->full_name) || !parse_options(*plugin_info, options))
        return 1;
    register_function_attributes(options);
    // lto1 has no parser.
    if (!&parse_in) {
        register_pruning(options);
        return 0;
    }
    register_keywords(options);
    register_streams(options);
    register_checks(options);
    register_portable_math(options);
    register_export(options);
    register_thread_facts(options);
    register_host_folding(options);
    register_host_rows(options);
    register_allocation_guards(options);
    return 0;
}
