// Finds a function of the device library by the name of the one that it replaces.
#include "libofl/device_library/replacements.h"

#include "libofl/device_library/libstdcxx.h"
#include "libofl/device_library/tables.h"

#include <stdbool.h>
#include <string.h>

const void *device_replacement(const char *symbol) {
    // A weak reference is null if libstdc++ came later than libofl, or only parts of it were linked. The
    // functions that need it then stay host calls, which are slower and as right.
    bool has_strings = operator_new && operator_delete && throw_length_error && throw_out_of_range;
    bool has_guards = host_guard_acquire && host_guard_release && host_guard_abort;
    bool has_resources = strncmp(symbol, "_ZNSt3pmr", strlen("_ZNSt3pmr")) == 0 && resources_are_as_known();
    const struct replacement *const tables[] = {
        memory_replacements,
        text_replacements,
        number_replacements,
        complex_replacements,
        __GNUC__ >= 12 ? complex_division_replacements : NULL, // an older libgcc rounds in another way
        character_replacements,
        tree_replacements,
        list_replacements,
        cast_replacements,
        lock_replacements,
        once_replacements,
        thread_exit_replacements,
        x86_replacements,
        bucket_primes ? hash_replacements : NULL,
        has_strings ? string_edit_replacements : NULL,
        has_strings ? string_search_replacements : NULL,
        has_resources ? resource_replacements : NULL,
        has_guards ? guard_replacements : NULL,
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const struct replacement *entry = tables[i]; entry && entry->symbol; entry++) {
            if (strcmp(entry->symbol, symbol) == 0)
                return entry->function;
        }
    }
    return NULL;
}
