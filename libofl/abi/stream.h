// The calls that a [[spar::ToStream]] loop becomes. Like libofl/abi/abi.h, this only grows.
//
// The loop itself is the source, and all of these but one are called on its thread. It constructs each item
// in a place that the stream gives it, and the stream passes that item through the stages.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Runs a stage on `count` items, which is 1 unless it takes batches. Returns 0 if later stages are to skip
// them.
typedef int offload_stage(void *closure, void *const *items, size_t count);

enum offload_stage_flag {
    OFFLOAD_STAGE_TAKES_BATCHES = 1 << 0,
    OFFLOAD_STAGE_ON_EACH_CORE = 1 << 1, // in place of the number of replicas
    OFFLOAD_STAGE_GATHERS = 1 << 2,      // if it has several replicas: see __offload_stream_gather
    OFFLOAD_STAGE_HOLDS_SOURCE = 1 << 3, // each item goes through all the stages before the next is made
};

// Each stage is five more arguments: `uint32_t flags, int64_t replicas, offload_stage *run, const void
// *closure, size_t closure_bytes`. The closure is copied. `destroy` is a `void (*)(void *item)`. Returns null
// after it has reported an error.
void *__offload_stream_open(const char *file, uint32_t line, size_t item_bytes, size_t item_alignment,
                            void *destroy, int64_t batch_size, uint32_t stage_count, ...);

enum offload_use_flag {
    OFFLOAD_USE_READS = 0,
    OFFLOAD_USE_WRITES = 1 << 0,
    OFFLOAD_USE_CALLS = 1 << 1,         // a function whose text the plugin has not seen
    OFFLOAD_USE_IS_REPLICATED = 1 << 2, // its part has several items at once
    OFFLOAD_USE_IS_LOCKED = 1 << 3,     // its part takes a lock, or it is atomic
    OFFLOAD_USE_CALLS_BY_KEY = 1 << 4,  // through a pointer; the address is that of the call's key
    OFFLOAD_USE_IS_KEPT = 1 << 5, // the address is that of a function which was given the object's, earlier
    OFFLOAD_USE_PART_SHIFT = 8,   // the source is 0
};

// These stand for addresses that the C library keeps to itself.
enum offload_library_state { OFFLOAD_STATE_OF_OUTPUT = 1, OFFLOAD_STATE_OF_INPUT, OFFLOAD_STATE_OF_RANDOM };

// Before the stream opens: whether those functions make its parts share a global that one of them writes.
// Each use is two more arguments: `uint32_t flags, const void *variable_or_function`.
int __offload_stream_shares_globals(const char *file, uint32_t line, uint32_t use_count, ...);

// Has `retire`, a `void (*)(void *item)`, called for each item after `destroy`: in order, on the loop's
// thread. The stream may be null.
void __offload_stream_retire_with(void *handle, void *retire);

// Waits for room, and gives the place for the next item. Returns null if the stream is null or has stopped.
void *__offload_stream_reserve(void *handle);
// Sends the item that has been constructed there.
void __offload_stream_commit(void *handle);

typedef void offload_gathered_launch(void *const *loops, size_t count);

// A stage calls this with its `items` to run a Pure loop. It returns once `launch`, an
// offload_gathered_launch, has been called for `loop`. If the stage gathers, that is along with the loops of
// the batch's other items.
void __offload_stream_gather(const void *items, void *loop, void *launch);

// Waits for the items that were sent, frees the stream, and rethrows the exception of the earliest that had
// one.
void __offload_stream_close(void *handle);

#ifdef __cplusplus
}
#endif
