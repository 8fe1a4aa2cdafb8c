// The memory that the host half and the device half share. Both compile this file.
#ifndef OFL_CACHE_LAYOUT_H
#define OFL_CACHE_LAYOUT_H

#ifdef __OPENCL_C_VERSION__
#define uint32_t uint
#define uint64_t ulong
#else
#include <stdint.h>
#endif

enum {
    OFL_MOST_WARPS = 32,        // in a work-group
    OFL_TILE_ROWS = 8,          // see ofl_cell_of
    OFL_LANE_STATE_BYTES = 256, // at the start of each lane's stack
    OFL_STAGING_OFFSET = 96,    // in them, of the buffer for accesses whose lookup failed
    OFL_DOMAIN_POSITION_BITS = 17,
    OFL_RECORDS_A_ROW = 32, // suspended lanes whose saved words are interleaved

    // A line has one frame and one entry in each table. Its pages are fetched and protected one by one.
    OFL_PAGE_BITS = 12,
    OFL_PAGE_BYTES = 1 << OFL_PAGE_BITS,
    OFL_LINE_BITS = 15,
    OFL_LINE_BYTES = 1 << OFL_LINE_BITS,
    OFL_LINE_PAGES = OFL_LINE_BYTES / OFL_PAGE_BYTES,
    OFL_ADDRESS_BITS = 47,

    // The mailbox starts with this many cells for misses. A cell for each lane's host calls follows.
    OFL_MISS_CELLS = 4096,
    OFL_HINTS = 16,
    OFL_PROBES = 32,
    OFL_WINDOWS = 16,
    OFL_RANGES = 32,
};

// A table entry has the line's number in its low half. The high half has a bit for each page that may be
// used, one for the next line's first page if that follows in the frames, and then the frame. A frame in the
// spill buffer has its pages in another place, so that it never hits.
enum {
    OFL_ENTRY_SPILLED = 1 << 31,
    OFL_ENTRY_FRAME_SHIFT = 9,
    OFL_ENTRY_SPILLED_PAGES_SHIFT = 23,
};

// The distance between the table entries that a line may have. It is odd, so it visits them all.
#define OFL_PROBE_STEP(line) ((uint32_t)(line)*2654435761u >> 9 | 1)
#define OFL_DOMAIN_HASH(address) ((uint32_t)((address)*0x9e3779b97f4a7c15ul >> 40))

enum ofl_stop {
    OFL_STOP_NONE,
    OFL_STOP_PAUSE, // start no more chunks
    OFL_STOP_HALT,  // a lane has failed: do not wait for it
};

// The faults of the device's runtime, which follow those of enum kernel_fault.
enum ofl_fault {
    OFL_FAULT_READ = 64,
    OFL_FAULT_WRITE,
    OFL_FAULT_READ_ONLY,
    OFL_FAULT_MISALIGNED_ATOMIC,
    OFL_FAULT_CACHE_FULL,
    OFL_FAULT_STALE,
    OFL_FAULT_NO_HOST,
};

enum { OFL_FAILED = 1 << 30 };

// What a host call does, if lane_heap.cl can do it too.
enum ofl_heap_role {
    OFL_HEAP_NONE,
    OFL_HEAP_ALLOCATE, // (bytes)
    OFL_HEAP_CLEAR,    // (count, bytes), as calloc
    OFL_HEAP_RESIZE,   // (block, bytes), as realloc
    OFL_HEAP_FREE,     // (block)
    OFL_HEAP_ROLES = 8,
};

enum {
    OFL_SIZE_CLASSES = 40,
    OFL_BATCHES = 31,
    OFL_LIST_IS_WANTED = 1,          // ends the list of a lane that has asked for a block of its class
    OFL_KEPT_BYTES = 48 << 10,       // by such a list, after the launch
    OFL_MOST_SPARE_BYTES = 16 << 20, // in any list
};

// Four classes to each doubling, from 24 bytes to just over 32 KiB. Each is what some chunk of glibc's holds.
#define OFL_CLASS_BYTES(size_class)                 \
    (8 + 16 * ((size_class) < 7 ? (size_class) + 1u \
                                : (4u + ((size_class) + 1) % 4) << (((size_class) + 1) / 4 - 1)))

struct ofl_spare_block {
    uint64_t next;
    uint64_t total_bytes; // of the list from here on; more by OFL_KEPT_BYTES if it is not wanted
};

struct ofl_pool {
    uint32_t tickets;
    uint32_t unused;
    uint64_t
        batches[OFL_BATCHES]; // 0 until it has come, and then the address of its blocks' addresses, plus one
};

// In host memory. For each class, the head of each lane's list follows.
struct ofl_heap {
    struct ofl_pool pools[OFL_SIZE_CLASSES];
    uint64_t has_spare_blocks; // some list holds more than OFL_KEPT_BYTES
};

// What lanes count.
struct ofl_progress {
    uint32_t tickets;      // for chunks, after each group's first
    uint32_t ended_groups; // or OFL_FAILED. One atomic adds to this and reads the tickets.
    uint32_t posted;       // requests
    uint32_t unused;
    uint64_t scratch_hits;
    uint64_t scratch_misses;
    uint64_t padding[4];
};

enum ofl_burst_outcome {
    OFL_BURST_HAS_RUN = 1 << 0,
    OFL_BURST_HAS_READY_LANES = 1 << 1, // they need nothing but another burst, once the misses are served
    OFL_BURST_FOUND_BUFFERS_MOVED = 1 << 2,
    OFL_BURST_HAS_POLLED_IN_VAIN = 1 << 3,
    OFL_BURST_RAN_OUT_OF_FUEL = 1 << 4,
    OFL_BURST_HAS_DIVERTED_LANES = 1 << 5, // from the fast path
};

// One of the kernels that make up a slice whose lanes suspend.
struct ofl_burst {
    uint32_t number; // never 0, and not that of the last burst with this mailbox
    uint32_t fuel;
    uint32_t is_resumed;   // it is not the slice's first
    uint32_t record_count; // after the lanes' stacks; the groups' arrays follow
    uint32_t memo_count;
    uint32_t first_runner; // lanes outside these two are held back
    uint32_t end_of_runners;
    uint32_t is_solo;        // so are those of other groups that have answers
    uint64_t stacks_address; // as the first burst found them
    uint64_t frames_address;

    // What its lanes report.
    uint32_t outcome;
    uint32_t misses;       // in the first so many cells
    uint32_t first_caller; // only the lanes between these two may have posted their own cells
    uint32_t end_of_callers;
    uint32_t first_ready; // while some are held back; in a solo burst, any of the next such group
    uint32_t releasers;   // lanes that suspended to release their stores
    uint32_t last_releaser;
    uint32_t asking_groups; // whose first lanes have missed, made a call, or been diverted
    uint32_t unused;
    uint32_t has_lost_places; // from the host: the cache has been emptied, or has grown, during the slice
};

// An answer that the host keeps for lanes that suspend.
struct ofl_memo {
    uint64_t key;
    uint64_t value;
};

// The entry to use for a load of this very address, and how far away the cache has this page.
#define OFL_KEY_OF_ENTRY(address) ((address)*2)
#define OFL_KEY_OF_DISTANCE(address) (((address) >> OFL_PAGE_BITS) * 2 + 1)

// A resident range, or some pages that a view can read, whose frames are in a row.
struct ofl_window {
    uint64_t begin;
    uint64_t end;
    uint64_t writable_end; // `end`, or 0 until a store has missed in it
    uint64_t distance;     // from an address to its offset in the frames
};

// One slice of a run, in device memory. Its values follow: the slots, the domains' sizes and positions, the
// copied parameters, and the domains' tables.
struct ofl_launch {
    uint64_t begin; // not an array: Oclgrind would take the values for elements past its end
    uint64_t end;
    uint64_t counts[3];
    uint64_t chunk_size;
    uint64_t chain;
    uint64_t locals; // the local address of the first lane's stack
    uint64_t locals_bytes;
    uint64_t lane_stack_bytes;
    // Host addresses, for devices that can use them.
    uint64_t cancelled;
    uint64_t notify;
    uint64_t server;
    uint64_t libm;
    uint32_t chunk_count;
    uint32_t partial_words; // for each chunk
    uint32_t cell_count;
    uint32_t groups; // with 0, the kernel at most calls `notify`: see persistent_workers.cl
    uint32_t window_count;
    uint32_t preloaded_ranges; // a bit for each
    uint64_t run_lane;         // set by a kernel that suits persistent workers
    // For ofl_cell_of.
    uint64_t width_reciprocal; // UINT64_MAX / counts[0]
    uint32_t first_tiled_row;
    uint32_t tiled_rows;
    uint32_t rotation;   // of the lanes of a group among the iterations of a round
    uint32_t is_sampled; // the first groups write their probes
    uint64_t is_queued;  // the host does not watch for its end
    // For a persistent kernel.
    uint64_t sequence;
    uint64_t decision;
    uint64_t spare;
    // For lane_heap.cl, or direct.cl. The address is 0 if lanes must leave all to the host.
    uint64_t heap;
    uint64_t heap_lanes;
    uint64_t unused[5];

    // What changes has lines of the processor's cache to itself.
    struct ofl_progress progress;
    uint32_t stop;      // an ofl_stop, from the lanes
    uint32_t host_stop; // another, from the host
    struct ofl_burst burst;

    struct ofl_window windows[OFL_WINDOWS];
    uint64_t distances[OFL_RANGES]; // of the preloaded ranges
};

// What may become of a slice that is offered to a persistent kernel. Both grow with its number.
#define OFL_TAKEN(sequence) (2 * (sequence))
#define OFL_CLOSED(sequence) (2 * (sequence) + 1)
// No later slice is decided unless this one was taken.
#define OFL_WAS_TAKEN(decision, sequence) \
    ((decision) >= OFL_TAKEN(sequence) && (decision) != OFL_CLOSED(sequence))

// In host memory that the device sees live. The launch of the last command follows.
struct ofl_commands {
    uint64_t command;
    uint64_t padding[7];
    uint64_t answer;
    uint64_t more_padding[7];
};

enum ofl_update {
    ofl_update_exchange,
    ofl_update_add,
    ofl_update_sub,
    ofl_update_and,
    ofl_update_or,
    ofl_update_xor,
    ofl_update_nand,
    ofl_update_compare, // an exchange, if the old value is the expected one
    ofl_update_load,    // only in a request; with no bytes, it is a fence
};
enum { OFL_RESULT_IS_UNUSED = 16, OFL_GATE_COUNTS = 16384, OFL_KNOWN_WORDS = 64 };

// After a view's tables and claims: see cache/paged/shared_words.cl.
struct ofl_gate {
    uint32_t is_closed[16];           // only the first counts
    uint32_t inside[OFL_GATE_COUNTS]; // lanes, spread out so that they do not queue for one part of the cache
    uint64_t known[OFL_KNOWN_WORDS];
};

#define OFL_KNOWN_PLACE(address) (OFL_DOMAIN_HASH(address) % OFL_KNOWN_WORDS)
// For one address, each value has a mark of its own.
#define OFL_KNOWN_MARK(address, value) ((address)*0x9e3779b97f4a7c15ul ^ (value))

enum ofl_request_kind {
    OFL_REQUEST_READ,
    OFL_REQUEST_WRITE,
    OFL_REQUEST_AHEAD,  // from a lane that suspends: `extent` lines will be wanted
    OFL_REQUEST_WORD,   // `target` is the update, `values` its operand and the expected value
    OFL_REQUEST_THROWN, // never posted: the exception left iteration values[0]
    OFL_REQUEST_CALL,   // plus the call's number
};

// What a native lane may tell the host in place of a request.
enum ofl_notice {
    OFL_NOTICE_WAITING, // for another lane's request
    OFL_NOTICE_HINT,
};

// Any other answer is an ofl_fault.
enum ofl_answer {
    OFL_ANSWER_NONE,
    OFL_ANSWER_DONE,
    OFL_ANSWER_VALUE,     // values[0] is the call's result, or the entry to use for this one access
    OFL_ANSWER_ELSEWHERE, // the memory is mapped twice, and is cached under the address in values[0]
    OFL_ANSWER_HALT,
};

struct ofl_request {
    uint32_t answer;
    uint32_t kind;
    uint64_t address; // of the access, or of the call's area
    uint64_t extent;  // the bytes of the access, or the top of the stack
    uint64_t target;
    uint64_t values[2]; // the call's first operands
    uint64_t exception;
    int error_number;
    // These words make a ring, which has nothing to do with their cells. Lanes post a cell's number plus one.
    uint32_t ring;
};

enum { OFL_HEARTBEAT_ENDED = 0x7fffffff };

// In host memory that the device sees live. The cells follow.
struct ofl_mailbox {
    uint32_t heartbeat;
    uint32_t fault;
    uint64_t detail;
    uint64_t iteration;
    uint32_t site;
    uint32_t ended; // once all groups have ended well, the number of tickets drawn plus one; see ofl_end
    uint32_t padding[8];
    uint64_t hints[OFL_HINTS];   // each 0, or a count of lines and then the number of the first
    uint64_t probes[OFL_PROBES]; // each 0, or a bit for each active lane and then a site
};

#endif
