// Holds the device's writes back until the host touches them.
//
//   holding.c     which pages a launch's end takes from the host, and the pager's other calls
//   holder.c      the two threads, and the queue between them
//   held_pages.c  taking a page, and giving it back
//   io_calls.c    the library calls that hand pages to Linux
//
// A *held* page is missing from the process, and its frame has the only copy. Touching it is a fault, which
// userfaultfd reports. One thread only reads such reports, since munmap waits for that, perhaps with one of
// the driver's locks held. The other acts on them, and it alone changes what is held. Neither may touch
// anything that could be held, so they use no memory from the program's heap.
#pragma once

#include "cache/paged/lazy/address_set.h"
#include "cache/paged/state.h"

enum { MOST_MESSAGES = 1 << 14, MOST_RUNS_A_MESSAGE = 1024, MOST_PINS = 256, PARKING_BYTES = 2 << 20 };

enum message_kind {
    MESSAGE_NONE,
    MESSAGE_FAULT,
    // What has happened to the mappings. These go before any other.
    MESSAGE_UNMAPPED,
    MESSAGE_DROPPED,
    MESSAGE_MOVED,
    // What another thread asks for.
    MESSAGE_TAKE,    // `runs`
    MESSAGE_RETURN,  // what is held between the addresses
    MESSAGE_RELEASE, // the same, and Linux stops reporting them
};

struct message {
    enum message_kind kind;
    uint64_t begin;
    uint64_t end;
    uint64_t to; // of a move
};

struct page_run {
    uint64_t begin;
    uint64_t end;
    uint64_t heap_begin; // of the heap or the part of an arena that it lies in, or 0
};

// Memory that a system call is about to use. A slot is free if `begin` is 0.
struct pin {
    _Atomic uint64_t begin;
    _Atomic uint64_t end;
};

// One for the process, and so for one pager.
struct holder {
    struct pager *pager;
    int faults;
    uint32_t depth; // of forks, in the process that it belongs to
    uint64_t heap_begin;
    uint64_t heap_end; // when pages were last taken
    bool holds_heap;   // and threads' arenas
    atomic_bool has_held_arenas;
    void *_Atomic own_blocks[2]; // one from the arena of each thread
    const void *driver;          // some of its code, if a transfer needs it
    atomic_uint pauses;          // while nothing may be taken
    atomic_uint heap_pauses;     // likewise, of the heap
    atomic_uint launches;
    _Atomic uint64_t returned_bytes;
    _Atomic uint64_t returning_time;
    struct pin pins[MOST_PINS];

    // While this is held, no change to the mappings is read, and so Linux refuses to move pages if there is
    // one.
    pthread_mutex_t queue_lock;
    struct message messages[MOST_MESSAGES];
    atomic_uint posted;
    atomic_uint changes; // among them, not yet acted on
    struct event_count asked;
    struct event_count done; // its signals count the messages

    // The second thread's own, but for reading.
    uint32_t *frames; // of each line that has had held pages, plus one
    struct address_set reported;
    struct page_run runs[MOST_RUNS_A_MESSAGE];
    uint32_t run_count;
    char *parking;
    uint64_t parked_bytes; // at its start, which are no longer needed
    struct channel channel;
    uint64_t ahead; // where the pages of the last fault ended, and how many bytes they were
    uint64_t ahead_bytes;
};

// holder.c

// Null in a process, or a child, that has none.
struct holder *current_holder(void);
bool start_holder(struct holder *holder);
// Returns once it has been acted on.
void ask_holder(struct holder *holder, struct message message);
// Waits for all that Linux has reported so far.
void await_holder(struct holder *holder);
// For the second thread. It then holds the queue's lock, with no change left to act on.
void lock_out_changes(struct holder *holder);
_Noreturn void give_up_holding(const char *reason);

// held_pages.c

void act_on_message(struct holder *holder, const struct message *message);
void put_off_holding(const struct holder *holder, struct frame *frame);
// Any thread may ask these. The second is whether any line among the addresses has had pages held.
bool is_held(const struct holder *holder, uint64_t address);
bool was_ever_held(const struct holder *holder, uint64_t begin, uint64_t end);

// io_calls.c

// For every object that is loaded now. Returns false if the C library's calls cannot be reached.
bool redirect_io_calls(const struct holder *holder);
// Whether a call under way is using some of these bytes.
bool is_pinned(const struct holder *holder, uint64_t begin, uint64_t end);
