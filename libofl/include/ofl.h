// The runtime interface of ofl, for C and C++. docs/runtime.md describes it.
//
// A file that is compiled without the plugin needs no library: each function here then forwards to libofl if
// the program has it, and otherwise does what a sequential program would expect.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// What a join or another function returns.
enum {
    OFL_OK,
    OFL_CANCELLED,
    OFL_ERROR_USAGE,       // a bad handle, argument or setting
    OFL_ERROR_DEVICE,      // OpenCL failed
    OFL_ERROR_BUILD,       // the kernel could not be built
    OFL_ERROR_MEMORY,      // the host or the device is full
    OFL_ERROR_ADDRESS,     // an unmapped or read-only address
    OFL_ERROR_STACK,       // the device's stack is used up
    OFL_ERROR_DOMAIN,      // a call outside a listed domain
    OFL_ERROR_TRAP,        // __builtin_trap, or a division by zero
    OFL_ERROR_UNSUPPORTED, // a statement that no device can run
    OFL_ERROR_RACE         // found by OFL_CHECK
};

// The strings last until the handler returns.
typedef struct ofl_error {
    int code;
    const char *message;
    const char *file; // empty if the error belongs to no block
    int line;
    uint64_t iteration; // counted from 0 in the loop's own order
} ofl_error;

typedef struct ofl_stats {
    const char *device; // empty before the first launch
    uint64_t launches;  // on OpenCL devices
    uint64_t host_launches;
    uint64_t iterations;
    uint64_t host_calls;
    uint64_t bytes_to_device;
    uint64_t bytes_to_host;
    uint64_t cache_misses;
    uint64_t cache_peak_bytes;
    uint64_t kernels_built;
    uint64_t kernels_loaded; // from the program cache
    uint64_t reserved[5];
} ofl_stats;

#if defined __OFFLOAD__ || defined OFL_BUILDING_LIBRARY
#define OFL_API extern __attribute__((visibility("default")))
#else
#define OFL_API extern __attribute__((visibility("default"), weak))
#endif

// 1 in device code and 0 in host code. The plugin folds it in both.
OFL_API int ofl_on_device(void) __attribute__((const, nothrow, leaf));

// Returns 1 once the block is done, or 0 after that many nanoseconds. A time of 0 polls, and a negative one
// has no limit. The handle still has to be joined.
OFL_API int ofl_wait(void *handle, int64_t nanoseconds);
// Skips the iterations that have not started. The join then returns OFL_CANCELLED.
OFL_API int ofl_cancel(void *handle);

// With a handler, a failure no longer ends the process: the join calls it, and returns the code.
OFL_API void ofl_set_error_handler(void (*handler)(const ofl_error *));

// Overrides the environment variable OFL_<name>, before the first launch.
OFL_API int ofl_set_option(const char *name, const char *value);
// Opens the devices and builds the kernel of every block in the program.
OFL_API int ofl_prepare(void);
OFL_API int ofl_get_stats(ofl_stats *stats);

// Keeps a range on the device between launches. Each side sees the other's writes after an update.
OFL_API int ofl_resident_begin(const void *start, size_t bytes);
OFL_API int ofl_update_device(const void *start, size_t bytes);
OFL_API int ofl_update_host(const void *start, size_t bytes);
OFL_API int ofl_resident_end(const void *start);

// These do nothing: a device always keeps what it has fetched.
OFL_API void ofl_keep_begin(void);
OFL_API void ofl_keep_end(void);

#if !defined __OFFLOAD__ && !defined OFL_BUILDING_LIBRARY
// A function, unlike a macro, lets a caller drop the result without a warning.
static inline int ofl_result(int result) {
    return result;
}

static inline int ofl_no_stats(ofl_stats *stats) {
    __builtin_memset(stats, 0, sizeof *stats);
    stats->device = "serial";
    return OFL_OK;
}

#define ofl_on_device() ofl_result(0)
#define ofl_wait(...) ofl_result(ofl_wait ? ofl_wait(__VA_ARGS__) : 1)
#define ofl_cancel(...) ofl_result(ofl_cancel ? ofl_cancel(__VA_ARGS__) : 0)
#define ofl_set_error_handler(...) (ofl_set_error_handler ? ofl_set_error_handler(__VA_ARGS__) : (void)0)
#define ofl_set_option(...) ofl_result(ofl_set_option ? ofl_set_option(__VA_ARGS__) : 0)
#define ofl_prepare() ofl_result(ofl_prepare ? ofl_prepare() : 0)
#define ofl_get_stats(...) (ofl_get_stats ? ofl_get_stats : ofl_no_stats)(__VA_ARGS__)
#define ofl_resident_begin(...) ofl_result(ofl_resident_begin ? ofl_resident_begin(__VA_ARGS__) : 0)
#define ofl_update_device(...) ofl_result(ofl_update_device ? ofl_update_device(__VA_ARGS__) : 0)
#define ofl_update_host(...) ofl_result(ofl_update_host ? ofl_update_host(__VA_ARGS__) : 0)
#define ofl_resident_end(...) ofl_result(ofl_resident_end ? ofl_resident_end(__VA_ARGS__) : 0)
#define ofl_keep_begin() (ofl_keep_begin ? ofl_keep_begin() : (void)0)
#define ofl_keep_end() (ofl_keep_end ? ofl_keep_end() : (void)0)
#endif

#ifdef __cplusplus
}
#endif

#include <ofl/accessors.h>
#include <ofl/algorithms.h>
#include <ofl/portable.h>
