// Reads the plugin's command-line arguments.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/plugin.h"

namespace {

constexpr unsigned largest_word_size = 64;

struct Switch {
    const char *name;
    bool Options::*field;
    bool can_be_negated; // with "no-"
};

const Switch switches[] = {
    {"strict", &Options::strict, false},
    {"report", &Options::report, false},
    {"dump-ir", &Options::dump_ir, false},
    {"verify", &Options::verify, false},
    {"warn-unjoined-handle", &Options::warn_unjoined_handle, true},
    {"warn-local-in-flight", &Options::warn_local_in_flight, true},
    {"warn-shared-write", &Options::warn_shared_write, true},
    {"warn-host-call", &Options::warn_host_call, true},
    {"warn-single-group", &Options::warn_single_group, true},
    {"warn-serial-stream", &Options::warn_serial_stream, true},
    {"warn-lto", &Options::warn_lto, true},
};

bool parse_export(std::string_view value, Options &options) {
    options.export_marked = value == "marked";
    return value == "marked" || value == "all";
}

bool parse_math(std::string_view value, Options &options) {
    options.portable_math = value == "portable";
    return value == "portable" || value == "native";
}

bool parse_word_size(std::string_view value, Options &options) {
    for (unsigned size = 2; size <= largest_word_size; size *= 2)
        if (value == std::to_string(size)) {
            options.word_size = size;
            return true;
        }
    return false;
}

struct Setting {
    const char *name;
    const char *values;
    bool (*parse)(std::string_view value, Options &options);
};

const Setting settings[] = {
    {"export", "'all' or 'marked'", parse_export},
    {"math", "'native' or 'portable'", parse_math},
    {"word-size", "a power of two from 2 to 64", parse_word_size},
};

std::string known_names() {
    std::string names;
    for (const Setting &setting : settings)
        names += std::string(" ") + setting.name + "=";
    for (const Switch &known : switches)
        names += std::string(known.can_be_negated ? " [no-]" : " ") + known.name;
    return names;
}

bool parse_option(const plugin_argument &argument, Options &options) {
    const std::string_view key = argument.key;
    const std::string spelling = std::string("-fplugin-arg-") + options.plugin_name + "-" + argument.key;
    for (const Switch &known : switches) {
        const bool negated = known.can_be_negated && key == std::string("no-") + known.name;
        if (key != known.name && !negated)
            continue;
        if (argument.value)
            error_at(UNKNOWN_LOCATION, "%qs takes no value", spelling.c_str());
        options.*known.field = !negated;
        return !argument.value;
    }
    for (const Setting &setting : settings) {
        if (key != setting.name)
            continue;
        if (argument.value && setting.parse(argument.value, options))
            return true;
        error_at(UNKNOWN_LOCATION, "the value of %qs must be %s", spelling.c_str(), setting.values);
        return false;
    }
    error_at(UNKNOWN_LOCATION, "unknown option %qs", spelling.c_str());
    inform(UNKNOWN_LOCATION, "the options are:%s", known_names().c_str());
    return false;
}

} // namespace

bool parse_options(const plugin_name_args &arguments, Options &options) {
    options.plugin_name = arguments.base_name;
    bool valid = true;
    for (int index = 0; index < arguments.argc; index++)
        valid &= parse_option(arguments.argv[index], options);
    return valid;
}
