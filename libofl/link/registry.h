// The device code that the process has: the records of every executable and library that is loaded.
#pragma once

#include "libofl/abi/abi.h"
#include "libofl/base/errors.h"
#include "libofl/base/hash_table.h"
#include "plugin/compiler/ir/forms.h"

// A record, at one of its host addresses.
struct definition {
    const void *address;
    const struct offload_record *record;
    struct definition *same_address; // the next one there, if the linker folded functions together
    bool is_stub;                    // the address is a PLT stub's
    bool is_opened;                  // its library came through dlopen
    // Set by catalogue_summarise.
    struct ir_summary summary;
    ir_string_list cast_keys;
    bool is_address_taken;
};

typedef LIST(struct definition *) definition_list;

// Valid from registry_open to registry_close. The order of definitions is the same in every run of a program.
struct catalogue {
    struct arena arena;
    definition_list definitions;
    struct table by_address;
    struct table by_record; // the first definition of each
    struct table by_key;    // of definition_list
    bool is_indexed;
    bool is_summarised;
};

// Changes whenever a library with device code is loaded or unloaded.
uint64_t registry_generation(void);

// Whether this thread is in dlopen, running the constructors of a library with device code.
bool registry_is_loading(void);

// Holds LOCK_REGISTRY, so that no library is unloaded meanwhile. Returns null, holding nothing, on a failure.
struct catalogue *registry_open(struct failure *failure);
void registry_close(void);

// The first definition at that address, or null.
struct definition *catalogue_find(const struct catalogue *catalogue, const void *address);
// Reads every definition's summary, which only indirect calls and ofl_prepare need.
bool catalogue_summarise(struct catalogue *catalogue, struct failure *failure);
// The definitions that indirect calls with this key can reach, or null. Needs the summaries.
const definition_list *catalogue_with_key(const struct catalogue *catalogue, const char *key);

bool is_in_device_library(const struct ir_summary *summary);

const struct offload_symbol *record_symbols(const struct offload_record *record);
// Checks the record's version and decodes its summary.
bool record_summarise(struct arena *arena, const struct offload_record *record, struct ir_summary *summary,
                      struct failure *failure);
// Decodes all of a record that record_summarise has accepted.
bool record_decode(struct arena *arena, const struct offload_record *record, struct ir_function **function,
                   struct failure *failure);

// Writes a name for the function at `address`: the linker's, or with `for_people` the source's.
void registry_name(const void *address, bool for_people, char *to, size_t size);
