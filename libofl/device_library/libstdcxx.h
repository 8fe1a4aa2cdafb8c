// What the device library uses of libstdc++. The references are weak, since C programs load libofl too.
#pragma once

#include "libofl/device_library/memory_resource.h"

#include <stddef.h>
#include <stdint.h>

#define FROM_LIBSTDCXX(symbol) __asm__(symbol) __attribute__((weak, visibility("default")))

void *operator_new(size_t bytes) FROM_LIBSTDCXX("_Znwm");
void operator_delete(void *memory) FROM_LIBSTDCXX("_ZdlPv");
_Noreturn void throw_length_error(const char *where) FROM_LIBSTDCXX("_ZSt20__throw_length_errorPKc");
_Noreturn void throw_out_of_range(const char *format, ...)
    FROM_LIBSTDCXX("_ZSt24__throw_out_of_range_fmtPKcz");

// The numbers of buckets that an unordered container may have, in rising order.
enum { BUCKET_PRIME_COUNT = 304 };
extern const size_t bucket_primes[BUCKET_PRIME_COUNT] FROM_LIBSTDCXX("_ZNSt8__detail12__prime_listE");

struct guard;
int host_guard_acquire(struct guard *guard) FROM_LIBSTDCXX("__cxa_guard_acquire");
void host_guard_release(struct guard *guard) FROM_LIBSTDCXX("__cxa_guard_release");
void host_guard_abort(struct guard *guard) FROM_LIBSTDCXX("__cxa_guard_abort");

// std::call_once sets the two variables, and gives the function to pthread_once.
extern _Thread_local void *once_callable FROM_LIBSTDCXX("_ZSt15__once_callable");
extern _Thread_local void *once_call FROM_LIBSTDCXX("_ZSt11__once_call");
void once_proxy(void) FROM_LIBSTDCXX("__once_proxy");

void *aligned_operator_new(size_t bytes, size_t alignment) FROM_LIBSTDCXX("_ZnwmSt11align_val_t");
void aligned_operator_delete(void *memory, size_t bytes, size_t alignment)
    FROM_LIBSTDCXX("_ZdlPvmSt11align_val_t");

struct memory_resource *host_default_resource(void) FROM_LIBSTDCXX("_ZNSt3pmr20get_default_resourceEv");
struct memory_resource *host_set_default_resource(struct memory_resource *resource)
    FROM_LIBSTDCXX("_ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE");
struct memory_resource *host_heap_resource(void) FROM_LIBSTDCXX("_ZNSt3pmr19new_delete_resourceEv");
struct memory_resource *host_empty_resource(void) FROM_LIBSTDCXX("_ZNSt3pmr20null_memory_resourceEv");
void host_pool_construct(struct pool_resource *resource, const struct pool_options *options,
                         struct memory_resource *upstream)
    FROM_LIBSTDCXX("_ZNSt3pmr28unsynchronized_pool_resourceC1ERKNS_12pool_optionsEPNS_15memory_resourceE");

struct resource_vtable {
    const void *offset_and_type[2];
    struct resource_methods methods;
};

extern const struct resource_vtable arena_vtable FROM_LIBSTDCXX("_ZTVNSt3pmr25monotonic_buffer_resourceE");
