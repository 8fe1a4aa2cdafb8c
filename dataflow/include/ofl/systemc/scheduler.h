// What the C++ classes of <systemc> and the scheduler, which is C, know of each other. Models use none of it.
//
// The classes embed these structures, and touch them inline where a call would cost as much as the work. Any
// function here may report an error, and so throw.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define OFL_SC_RARELY(condition) __builtin_expect(!!(condition), 0)

// The standard's message types that the scheduler reports, without SC_ID_ and the last underscore.
// clang-format off
#define OFL_SC_MESSAGES(X) \
    X(ATTEMPT_TO_BIND_CLOCK_TO_OUTPUT) X(BIND_IF_TO_PORT) X(BIND_PORT_TO_PORT) X(CLOCK_HIGH_TIME_ZERO) \
    X(CLOCK_LOW_TIME_ZERO) X(CLOCK_PERIOD_ZERO) X(COMPLETE_BINDING) X(DEFAULT_TIME_UNIT_CHANGED) \
    X(END_MODULE_NOT_CALLED) X(HIER_NAME_INCORRECT) \
    X(DISABLE_WILL_ORPHAN_PROCESS) X(EVENT_LIST_FAILED) X(EXPORT_OUTSIDE_MODULE) X(FIND_EVENT) \
    X(GEN_UNIQUE_NAME) X(GET_IF) \
    X(IEEE_1666_DEPRECATION) X(ILLEGAL_CHARACTERS) X(IMMEDIATE_NOTIFICATION) X(IMMEDIATE_SELF_NOTIFICATION) \
    X(INSERT_EXPORT) X(INSERT_MODULE) X(INSERT_PORT) X(INSERT_PRIM_CHANNEL) X(INSTANCE_EXISTS) \
    X(MORE_THAN_ONE_FIFO_READER) X(MORE_THAN_ONE_FIFO_WRITER) X(MORE_THAN_ONE_SIGNAL_DRIVER) X(NAME_EXISTS) \
    X(NEXT_TRIGGER_NOT_ALLOWED) X(NO_SC_START_ACTIVITY) X(PORT_OUTSIDE_MODULE) X(SET_DEFAULT_TIME_UNIT) \
    X(SET_TIME_RESOLUTION) X(SIMULATION_START_AFTER_ERROR) X(SIMULATION_START_AFTER_STOP) \
    X(SIMULATION_START_UNEXPECTED) X(SIMULATION_STOP_CALLED_TWICE) X(SIMULATION_TIME_OVERFLOW) \
    X(TIME_CONVERSION_FAILED) X(TRACING_ALREADY_INITIALIZED) X(TRACING_CLOSE_EMPTY_FILE) X(TRACING_FOPEN_FAILED) \
    X(TRACING_INVALID_TIMESCALE_UNIT) X(TRACING_OBJECT_IGNORED) X(TRACING_OBJECT_NAME_FILTERED) \
    X(TRACING_REVERSED_TIME) X(TRACING_TIMESCALE_DEFAULT) X(TRACING_TIMESCALE_UNIT) X(TRACING_VCD_DELTA_CYCLE) \
    X(TRACING_VCD_TIME_RESOLUTION) X(WAIT_DURING_UNWINDING) X(WAIT_NOT_ALLOWED) X(WAIT_N_INVALID)
#define OFL_SC_ENUMERATOR(name) OFL_SC_##name,
enum ofl_sc_message { OFL_SC_MESSAGES(OFL_SC_ENUMERATOR) OFL_SC_STOP_NOTE };
// clang-format on

// The values of sc_status. A callback is known by the status in which it is made.
enum ofl_sc_status {
    OFL_SC_PREPARATION =
        0, // only a callback, the last before processes run: ports and channels take short cuts
    OFL_SC_ELABORATION = 0x01,
    OFL_SC_BEFORE_END_OF_ELABORATION = 0x02,
    OFL_SC_END_OF_ELABORATION = 0x04,
    OFL_SC_START_OF_SIMULATION = 0x08,
    OFL_SC_RUNNING = 0x10,
    OFL_SC_PAUSED = 0x20,
    OFL_SC_STOPPED = 0x40,
    OFL_SC_END_OF_SIMULATION = 0x80,
};

// Reasons to leave the quick paths.
enum {
    OFL_SC_WATCH_LAUNCHES = 1,    // the program has offloaded code, in which nothing may wait or write
    OFL_SC_WATCH_USES = 2,        // who uses which channel: for the profile, and among ranks
    OFL_SC_WATCH_ACTIVATIONS = 4, // for the profile and the trace
    OFL_SC_WATCH_CYCLES = 8,      // for the profile and waveforms
    OFL_SC_WATCH_SWITCHES = 16,   // a sanitizer, or a thread that waits while it handles an exception
    OFL_SC_WATCH_ORDER = 32,      // processes are shuffled
    OFL_SC_WATCH_WRITES = OFL_SC_WATCH_LAUNCHES | OFL_SC_WATCH_USES,
};

enum { OFL_SC_READS = 1, OFL_SC_WRITES = 2 };

struct ofl_sc_list {
    void **items;
    uint32_t count;
    uint32_t capacity;
};

// Objects and names

enum ofl_sc_role { OFL_SC_PLAIN, OFL_SC_PORT, OFL_SC_EXPORT, OFL_SC_CHANNEL, OFL_SC_MODULE };

struct ofl_sc_object {
    void *self; // the sc_object
    void *part; // its ofl_sc_port or ofl_sc_channel, an export's interface, or whether a module is still open
    char *name;
    struct ofl_sc_object *parent;
    void *name_counters;
    enum ofl_sc_role role;
    uint32_t index; // among the objects of its role
    uint32_t mark;  // for whoever walks the model
};

enum ofl_sc_name_owner { OFL_SC_NAME_OF_OBJECT, OFL_SC_NAME_OF_EVENT, OFL_SC_NAME_RESERVED };

// Names the object, under the module that is being built or the process that is running.
void ofl_sc_object_begin(struct ofl_sc_object *object, void *self, const char *name);
// Enters it for the callbacks of its role.
void ofl_sc_object_enrol(struct ofl_sc_object *object, enum ofl_sc_role role, void *part, const char *kind);
void ofl_sc_object_end(struct ofl_sc_object *object);
struct ofl_sc_object *ofl_sc_scope(void);
void ofl_sc_scope_push(struct ofl_sc_object *object);
void ofl_sc_scope_pop(void);
// The text lasts until the next call with the same base in the same scope.
const char *ofl_sc_unique_name(const char *base, bool keeps_first);
void *ofl_sc_find(const char *name, enum ofl_sc_name_owner owner);
// These three join the names of `parent`, which may be null, and `name`.
const char *ofl_sc_known_name(const struct ofl_sc_object *parent, const char *name);
bool ofl_sc_reserve_name(const struct ofl_sc_object *parent, const char *name);
bool ofl_sc_release_name(const struct ofl_sc_object *parent, const char *name);

// Events

enum ofl_sc_pending { OFL_SC_NOT_PENDING, OFL_SC_NEXT_DELTA, OFL_SC_TIMED };
#define OFL_SC_NEVER UINT64_MAX

struct ofl_sc_event {
    uint64_t fired_at; // a stamp, or OFL_SC_NEVER
    uint32_t watchers; // the processes in all four lists
    uint32_t index;    // in the list of delta notifications, or in the heap of timed ones
    uint8_t pending;   // an ofl_sc_pending
    bool is_edge;      // it is the start of an ofl_sc_edge
    uint32_t link;     // in the model's graph, counted from 1
    // Each is indexed by whether the process is a thread.
    struct ofl_sc_list sensitive[2];
    struct ofl_sc_list waiting[2];
    struct ofl_sc_process *notifier; // who has to act for it to fire, as far as is known; may dangle
    struct ofl_sc_channel *channel;  // if it is a signal's or a fifo's
    struct ofl_sc_object *owner;
    char *name;
    uint32_t enrolment; // among the events that processes may share, counted from 1
};

// An event of the model's own, which has a name unless it is made without one during simulation.
void ofl_sc_event_name(struct ofl_sc_event *event, void *self, const char *name);
// An event through which `owner`, such as a mutex, ties its users together.
void ofl_sc_event_share(struct ofl_sc_event *event, struct ofl_sc_object *owner);
void ofl_sc_event_end(struct ofl_sc_event *event);
void ofl_sc_event_touch(struct ofl_sc_event *event);
void ofl_sc_notify_now(struct ofl_sc_event *event);
void ofl_sc_notify_after(struct ofl_sc_event *event, uint64_t delay);
void ofl_sc_notify_in_update(struct ofl_sc_event *event);
void ofl_sc_cancel(struct ofl_sc_event *event);

// Processes

enum ofl_sc_process_kind { OFL_SC_METHOD = 1, OFL_SC_THREAD, OFL_SC_CLOCKED_THREAD };

// Where a thread, or the scheduler, goes on.
struct ofl_sc_context {
    void *stack_pointer;
    char *stack;
    size_t stack_bytes;
    void *caught_exceptions;
    unsigned uncaught_exceptions;
    void *fiber; // ThreadSanitizer's
};

struct ofl_sc_process {
    struct ofl_sc_process *next; // in the queue
    void (*run)(void *argument);
    void *argument;
    uint8_t kind;  // an ofl_sc_process_kind
    uint8_t waits; // on what sort of thing
    bool is_queued;
    bool skips_start;
    int32_t active_resets;
    int32_t cycles_left; // of wait(n)
    uint32_t missing;    // events of an `&` list
    struct ofl_sc_event *event;
    struct ofl_sc_edge *edge; // whose static list it is on
    struct ofl_sc_context context;
    struct ofl_sc_list awaited;
    struct ofl_sc_list sensitivity;
    struct ofl_sc_list resets;
    struct ofl_sc_list joins;
    struct ofl_sc_event timeout;
    struct ofl_sc_event *terminated;
    struct ofl_sc_object *object;
    uint32_t references;
    uint32_t index;  // among the live processes
    uint32_t unit;   // in the model's graph
    uint32_t record; // in the profile, counted from 1
    bool is_dynamic;
    bool is_finished;
    bool is_unwinding;
    bool timed_out;
    bool drives_clock;
    bool has_asynchronous_reset;
};

// What sc_join counts down.
struct ofl_sc_join {
    struct ofl_sc_event *event;
    int count;
};

struct ofl_sc_condition {
    struct ofl_sc_event *const *events;
    size_t count;
    enum { OFL_SC_NO_EVENT, OFL_SC_ANY, OFL_SC_ALL } needs;
    bool has_timeout;
    uint64_t timeout;
};

// The caller has set `kind`, `run`, `argument` and `object`, and zeroed the rest.
void ofl_sc_process_begin(struct ofl_sc_process *process);
// After its sensitivity and options are in. It does nothing before simulation.
void ofl_sc_process_launch(struct ofl_sc_process *process);
void ofl_sc_process_release(struct ofl_sc_process *process);
void ofl_sc_make_sensitive(struct ofl_sc_process *process, struct ofl_sc_event *event);
void ofl_sc_join_add(struct ofl_sc_join *join, struct ofl_sc_process *process);
void ofl_sc_join_end(struct ofl_sc_join *join);

// Each returns nonzero if the thread is in reset, and has to unwind.
int ofl_sc_wait_static(void);
int ofl_sc_wait_cycles(int count);
int ofl_sc_wait_event(struct ofl_sc_event *event);
int ofl_sc_wait_fifo(struct ofl_sc_event *event);
int ofl_sc_wait(const struct ofl_sc_condition *condition);
void ofl_sc_next_trigger(const struct ofl_sc_condition *condition);

// Channels

// A growing buffer. One that is only measured counts its size, and holds nothing.
struct ofl_sc_bytes {
    char *data;
    size_t size;
    size_t capacity;
    bool is_measured;
};

struct ofl_sc_cursor {
    const char *at;
    const char *end;
};

void ofl_sc_put(struct ofl_sc_bytes *bytes, const void *data, size_t size);
void ofl_sc_get(struct ofl_sc_cursor *cursor, void *data, size_t size);

// How a channel's values go from one rank to another.
struct ofl_sc_payload {
    size_t size;
    void (*encode)(struct ofl_sc_bytes *to, const void *value);
    void (*decode)(struct ofl_sc_cursor *from, void *value);
    void (*clear)(void *value);
};

enum ofl_sc_channel_kind { OFL_SC_OTHER_CHANNEL, OFL_SC_SIGNAL, OFL_SC_CLOCK, OFL_SC_FIFO };

// What each write touches comes last, and so shares a line of the cache with a signal's values.
struct ofl_sc_channel {
    struct ofl_sc_object *object;
    void *part; // its ofl_sc_signal or ofl_sc_fifo
    // Null if the values have no codec, or the model has derived a class of its own from the channel's.
    const struct ofl_sc_payload *payload;
    struct ofl_sc_object *ports[2]; // the first that reads it, and the first that writes it
    // For a signal: whose reads, and whose writes, need no further check.
    struct ofl_sc_process *last_reader;
    struct ofl_sc_process *allowed_writer;
    struct ofl_sc_channel *next_update; // null unless an update is requested
    void (*update)(void *argument);
    void *argument;
    uint32_t link; // in the model's graph, counted from 1
    uint8_t kind;  // an ofl_sc_channel_kind
    bool fires_always;
};

enum ofl_sc_writers { OFL_SC_ONE_WRITER = 0, OFL_SC_MANY_WRITERS = 1, OFL_SC_UNCHECKED_WRITERS = 3 };

struct ofl_sc_signal {
    enum ofl_sc_writers policy;
    struct ofl_sc_channel *channel;
    void *value;
    void *next_value;
    struct ofl_sc_event *changed;
    struct ofl_sc_event *edges[2]; // falling and rising, for bool and sc_logic
    struct ofl_sc_process *writer;
    uint64_t written_at;
    struct ofl_sc_list resets;
    bool is_traced;
};

// A clock is two of these.
struct ofl_sc_edge {
    struct ofl_sc_event due;
    struct ofl_sc_edge *other;
    uint64_t lasts;
    struct ofl_sc_event *event;
    struct ofl_sc_signal *signal;
    bool level;
    // The processes that wait for nothing but this edge, in the order in which they run. The lists hold while
    // the event has `listed` watchers.
    uint32_t listed;
    uint32_t cycles_until_listing;
    uint32_t method_count;
    struct ofl_sc_call *methods;
    struct ofl_sc_process *first_thread;
    struct ofl_sc_process *last_thread;
};

// Items and room appear in the update phase.
struct ofl_sc_fifo {
    int available;
    int room;
    int read; // in this delta cycle
    int written;
    int read_at;
    int write_at;
    int size;
    struct ofl_sc_channel *channel;
    void *items;
    struct ofl_sc_event *read_event;
    struct ofl_sc_event *written_event;
};

void ofl_sc_channel_end(struct ofl_sc_channel *channel);
// Checks the number of readers and writers.
void ofl_sc_channel_add_port(struct ofl_sc_channel *channel, struct ofl_sc_object *port);
void ofl_sc_signal_end(struct ofl_sc_signal *signal);
void ofl_sc_signal_change_resets(struct ofl_sc_signal *signal);
void ofl_sc_add_reset(struct ofl_sc_process *process, struct ofl_sc_signal *signal, bool level,
                      bool is_asynchronous);
void ofl_sc_clock_begin(struct ofl_sc_edge edges[2], struct ofl_sc_signal *signal, uint64_t period,
                        uint64_t high, uint64_t start, bool rises_first);
void ofl_sc_clock_end(struct ofl_sc_edge edges[2]);
// These two take an ofl_sc_edge and an ofl_sc_fifo.
void ofl_sc_clock_drive(void *argument);
void ofl_sc_fifo_update(void *argument);

// The slow paths of reading and writing.
void ofl_sc_watch_update_request(struct ofl_sc_channel *channel);
void ofl_sc_watch_signal_read(struct ofl_sc_channel *channel);
void ofl_sc_watch_signal_write(struct ofl_sc_signal *signal);
// `access` is OFL_SC_READS or OFL_SC_WRITES. `item` has just been stored, or is about to be taken.
void ofl_sc_watch_fifo_use(struct ofl_sc_fifo *fifo, int access);
void ofl_sc_watch_fifo_item(struct ofl_sc_fifo *fifo, int access, const void *item);
void ofl_sc_watch_fifo_poll(const struct ofl_sc_fifo *fifo);
// Ends the program, since offloaded code does `what`, to `object` unless that is null.
__attribute__((noreturn)) void ofl_sc_refuse_offloaded(const char *what, const struct ofl_sc_object *object);

// Ports

enum ofl_sc_port_policy { OFL_SC_ONE_OR_MORE_BOUND, OFL_SC_ZERO_OR_MORE_BOUND, OFL_SC_ALL_BOUND };

struct ofl_sc_port {
    struct ofl_sc_object *object;
    struct ofl_sc_list interfaces;  // each an sc_interface
    struct ofl_sc_binding *binding; // null once elaboration is over
    int access;
    bool has_children; // other ports are bound to it
    bool is_fifo_port; // an sc_fifo_in or sc_fifo_out
};

void ofl_sc_port_begin(struct ofl_sc_port *port, struct ofl_sc_object *object, int most,
                       enum ofl_sc_port_policy policy);
void ofl_sc_port_end(struct ofl_sc_port *port);
// One of `interface` and `parent` is null.
void ofl_sc_port_bind(struct ofl_sc_port *port, void *interface, struct ofl_sc_port *parent);
int ofl_sc_port_bind_count(const struct ofl_sc_port *port);
// `finder` is an sc_event_finder, or null for the default event.
void ofl_sc_port_make_sensitive(struct ofl_sc_port *port, struct ofl_sc_process *process, void *finder);
void ofl_sc_port_add_reset(struct ofl_sc_port *port, struct ofl_sc_process *process, bool level,
                           bool is_asynchronous);
// Reports an error about a port, an export or a clock.
void ofl_sc_object_error(const struct ofl_sc_object *object, enum ofl_sc_message message, const char *text);

// Time

enum { OFL_SC_TIME_TEXT_BYTES = 48 };

void ofl_sc_format_time(uint64_t time, char text[OFL_SC_TIME_TEXT_BYTES]);
// Returns an sc_time_unit, or -1 after an error.
int ofl_sc_parse_unit(const char *symbol);
void ofl_sc_set_time_resolution(double value, int unit);
void ofl_sc_set_default_time_unit(double value, int unit);

// Waveforms

enum ofl_sc_wave_kind { OFL_SC_UNSIGNED, OFL_SC_SIGNED, OFL_SC_REAL, OFL_SC_TIME, OFL_SC_EVENT, OFL_SC_BITS };

struct ofl_sc_wave {
    enum ofl_sc_wave_kind kind;
    int width;
    const void *object;
    uint64_t (*number)(const void *object);       // for a real, the bits of a double
    void (*bits)(const void *object, char *text); // for OFL_SC_BITS: `width` of "01zx", the highest first
};

struct ofl_sc_vcd *ofl_sc_vcd_open(const char *name);
void ofl_sc_vcd_close(struct ofl_sc_vcd *vcd);
void ofl_sc_vcd_add(struct ofl_sc_vcd *vcd, const char *name, const struct ofl_sc_wave *wave);
void ofl_sc_vcd_comment(struct ofl_sc_vcd *vcd, const char *text);
void ofl_sc_vcd_set_unit(struct ofl_sc_vcd *vcd, double value, int unit);
void ofl_sc_vcd_show_deltas(struct ofl_sc_vcd *vcd, bool shows);

// The memory of ofl::buffer. Null stands for no bytes.

struct ofl_sc_block *ofl_sc_block_take(size_t count, size_t size);
struct ofl_sc_block *ofl_sc_block_share(struct ofl_sc_block *block);
void ofl_sc_block_release(struct ofl_sc_block *block);
const void *ofl_sc_block_read(struct ofl_sc_block *block, bool is_on_device);
// Replaces a block that is shared with a copy.
void *ofl_sc_block_write(struct ofl_sc_block **held, bool is_on_device);

// The run

// What only C++ can do. An `object` is an sc_object, and an `interface` an sc_interface.
struct ofl_sc_language {
    void (*report)(int severity, enum ofl_sc_message message, const char *text, const char *file, int line);
    int (*run_main)(int (*function)(int, char **), int count, char **arguments);
    void (*run_thread)(struct ofl_sc_process *process);
    void (*destroy)(void *object);
    void (*call_back)(void *object, enum ofl_sc_status phase);
    const char *(*kind)(const void *object);
    void (*add_interface)(void *port, void *interface);
    void (*register_port)(void *port, void *interface);
    struct ofl_sc_event *(*find_event)(void *finder, void *interface);
    struct ofl_sc_signal *(*reset_signal)(void *interface);
    struct ofl_sc_object *(*object_of)(void *interface);
    void (*flush_output)(void);
};

struct ofl_sc_queue {
    struct ofl_sc_process *first;
    struct ofl_sc_process **end;
};

struct ofl_sc_kernel {
    struct ofl_sc_process *current;
    struct ofl_sc_channel *updates; // the newest request first, down to OFL_SC_NO_UPDATES
    uint32_t watch;
    uint32_t interrupts;
    uint64_t now;
    uint64_t stamp; // changes with each delta cycle and each step in time
    uint64_t deltas;
    uint64_t deltas_before_now;
    uint64_t activations;
    struct ofl_sc_queue ready[2]; // methods and threads
    struct ofl_sc_process *next_thread;
    enum ofl_sc_status status;
    bool is_elaborated;
    bool is_running; // from the first process to the end of simulation, pauses included
    bool has_started;
    bool has_ended;
    bool stops_at_once;
    bool is_resolution_fixed;
    double ticks_of_unit[6];
    double femtoseconds_of_tick;
    uint64_t default_time_unit;
    struct ofl_sc_process *last_created;
};

#define OFL_SC_NO_UPDATES ((struct ofl_sc_channel *)1)

extern struct ofl_sc_kernel ofl_sc_kernel;

void ofl_sc_install(const struct ofl_sc_language *installed);
// Returns false if a thread has failed.
bool ofl_sc_start(uint64_t duration, bool runs_to_time);
void ofl_sc_stop(void);
void ofl_sc_pause(void);
// An exception has left a process, or sc_main.
void ofl_sc_process_failed(const char *what);
void ofl_sc_main_failed(const char *what);
bool ofl_sc_has_activity_now(void);
// OFL_SC_NEVER if nothing is timed.
uint64_t ofl_sc_next_activity(void);
// Says it once for each text, as Accellera's library does.
void ofl_sc_deprecated(const char *text);
// Adds to the report log of that name.
void ofl_sc_log(const char *name, const char *time, const char *text);

static inline void ofl_sc_request_update(struct ofl_sc_channel *channel) {
    if (channel->next_update)
        return;
    channel->next_update = ofl_sc_kernel.updates;
    ofl_sc_kernel.updates = channel;
}

// For a channel's update. An event that nobody watches need not be queued.
static inline void ofl_sc_announce(struct ofl_sc_event *event) {
    event->fired_at = ofl_sc_kernel.stamp;
    if (event->watchers)
        ofl_sc_notify_in_update(event);
}

// Each returns the item's slot.
static inline int ofl_sc_fifo_count_read(struct ofl_sc_fifo *fifo) {
    int slot = fifo->read_at;
    fifo->read_at = slot + 1 == fifo->size ? 0 : slot + 1;
    fifo->available--;
    fifo->read++;
    return slot;
}

static inline int ofl_sc_fifo_count_write(struct ofl_sc_fifo *fifo) {
    int slot = fifo->write_at;
    fifo->write_at = slot + 1 == fifo->size ? 0 : slot + 1;
    fifo->room--;
    fifo->written++;
    return slot;
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
