// The plugin's options, and the parts that plugin_init puts together.
#pragma once

#include "plugin/gcc/gcc.h"

struct Options {
    const char *plugin_name = nullptr; // for register_callback
    bool export_marked = false;        // export=marked
    bool portable_math = false;        // math=portable
    bool strict = false;
    unsigned word_size = 0; // 0 unless word-size=N was given
    bool report = false;
    bool dump_ir = false;
    bool verify = false;
    bool warn_unjoined_handle = true;
    bool warn_local_in_flight = true;
    bool warn_shared_write = true;
    bool warn_host_call = true;
    bool warn_single_group = true;
    bool warn_serial_stream = true;
    bool warn_lto = true;
};

// Reads the -fplugin-arg-ofl-* arguments. Returns false after reporting a bad one.
bool parse_options(const plugin_name_args &arguments, Options &options);

// Each of these is called once, in this order, in cc1 and cc1plus only. `options` lasts as long as the
// compiler.
void register_keywords(const Options &options);
void register_streams(const Options &options);
void register_checks(const Options &options);
void register_portable_math(const Options &options);
void register_export(const Options &options);
void register_host_folding(const Options &options);
void register_host_rows(const Options &options);
void register_allocation_guards(const Options &options);

// The only part in lto1.
void register_pruning(const Options &options);
