// What every kernel has, whatever its cache: the context, values and failures.
//
// docs/internals/kernel_interface.md says what each name means, and prelude.c defines the OFL_ switches.

#define OFL_NO_CHUNK (~0ul)

#if OFL_GROUPS
#define OFL_GROUP_SPACE __local
#else
#define OFL_GROUP_SPACE __private
#endif

#if OFL_LAUNCH_IS_COPIED
#define OFL_LAUNCH_SPACE __private
#else
#define OFL_LAUNCH_SPACE __global
#endif

// Drivers turn the arithmetic of pointers in a loop into steps, but not that of numbers.
#if OFL_DIRECT || OFL_LOOKUP_FREE
typedef __global char *ofl_pointer;
#else
typedef ulong ofl_pointer;
#endif

// The kernel's parameters, and what the lanes of a work-group share.
struct ofl_group {
    __global struct ofl_launch *launch;
    __global struct ofl_mailbox *mailbox;
    __global ulong *partials;
    __global char *stacks;
    __global uint2 *table;
    __global char *frames;
    __global char *spill;
#if OFL_HAS_PROBES
    __global ulong *probe; // null unless the profile samples this group
#endif
#if OFL_LEAN
    __global char *locals; // as in ofl_context
    ulong lane_stack_bytes;
    uint first_local_line;
    uint local_lines;
#endif
#if OFL_GROUPS
    uint chunk;
    ulong cells[OFL_MOST_WARPS];
#endif
    OFL_GROUP_MEMBERS
};

struct ofl_lane_state {
    int error_number;
    uint stopped;
    ofl_pointer exception;
    uint number;
#if OFL_LEAN
    uint volatile_loads; // in this iteration
    ulong iteration;
#endif
    OFL_STATE_MEMBERS
};

// All that a cold path needs. It is small because it stays in registers throughout the kernel.
typedef struct {
    OFL_GROUP_SPACE struct ofl_group *group;
    __global struct ofl_lane_state *state;
#if !OFL_LEAN
    ulong iteration;
#endif
    OFL_LANE_MEMBERS
} ofl_lane;

typedef struct {
    ofl_lane lane;
    const OFL_LAUNCH_SPACE struct ofl_launch *launch; // only for what does not change
#if !OFL_DIRECT
    __global char *locals; // plus a local address gives the place on the device
#endif
#if OFL_INLINE_LOOKUPS || OFL_LOOKUP_FREE
    const __global uint2 *table;
    __global char *frames;
#endif
#if OFL_SCRATCH_LINES
    __local struct ofl_scratch *scratch;
#endif
    OFL_CONTEXT_MEMBERS
} ofl_context;

// What is passed to a function that is not inlined. A GPU's compiler copies a struct through memory, and a
// large kernel has no registers to spare, so a *lean* one passes its group alone and works the rest out
// again.
#if OFL_LEAN
typedef __local struct ofl_group *ofl_lane_handle;
typedef ofl_lane_handle ofl_context_handle;
#define ofl_handle_of(lane) (lane).group
#define ofl_handle_of_context(cx) (cx).lane.group
#ifndef ofl_iteration
#define ofl_iteration(lane) (lane).state->iteration
#endif

OFL_INLINE ofl_lane ofl_lane_of(ofl_lane_handle group) {
    __global char *stack = group->stacks + (uint)get_global_id(0) * group->lane_stack_bytes;
    return (ofl_lane){group, (__global struct ofl_lane_state *)stack, OFL_LANE_MEMBERS_IN(group)};
}

OFL_INLINE ofl_context ofl_context_of(ofl_context_handle group) {
    return (ofl_context){ofl_lane_of(group), group->launch, group->locals,
                         group->table,       group->frames, OFL_CONTEXT_MEMBERS_IN(group)};
}
#else
typedef ofl_lane ofl_lane_handle;
typedef ofl_context ofl_context_handle;
#define ofl_handle_of(lane) (lane)
#define ofl_handle_of_context(cx) (cx)
#define ofl_iteration(lane) (lane).iteration
#define ofl_lane_of(handle) (handle)
#define ofl_context_of(handle) (handle)
#endif

#define OFL_CONTEXT ofl_handle_of_context(cx)

#define ofl_cell(lane, number) \
    ((volatile __global struct ofl_request *)((lane).group->mailbox + 1) + (number))

OFL_NESTED void ofl_fail(ofl_lane lane, uint fault, uint site, ulong detail) {
    __global struct ofl_launch *launch = lane.group->launch;
    if (!(atomic_or(&launch->progress.ended_groups, OFL_FAILED) & OFL_FAILED)) {
        volatile __global struct ofl_mailbox *mailbox = lane.group->mailbox;
        mailbox->site = site;
        mailbox->detail = detail;
        mailbox->iteration = ofl_iteration(lane);
        mailbox->fault = fault;
    }
#if OFL_HOST_CALLS
    if (fault == OFL_FAULT_EXCEPTION) {
        volatile __global struct ofl_request *cell = ofl_cell(lane, OFL_MISS_CELLS + ofl_lane_number(lane));
        cell->kind = OFL_REQUEST_THROWN;
        cell->exception = detail;
        cell->values[0] = ofl_iteration(lane);
        ofl_post_cell(lane, cell);
    }
#endif
    // An exception has unwound its iteration, so the others can safely finish theirs.
    atomic_max(&launch->stop, (uint)(fault == OFL_FAULT_EXCEPTION ? OFL_STOP_PAUSE : OFL_STOP_HALT));
    ofl_stop(lane);
}

#if OFL_LOOKUP_FREE
#define ofl_fail_in_kernel ofl_fail
#else
OFL_OUTLINE void ofl_fail_in_kernel(ofl_lane_handle handle, uint fault, uint site, ulong detail) {
    ofl_fail(ofl_lane_of(handle), fault, site, detail);
}
#endif

// Both words at once.
#define ofl_stops(launch) OFL_LIVE(ulong, (launch)->stop)
#define ofl_is_halted(launch) (ofl_stops(launch) & OFL_STOP_HALT * 0x100000001ul)

// For the macros of accesses. If they declared these, a check that left their scope would cost a hit a second
// branch.
#define OFL_TEMPORARIES  \
    ulong ofl_at;        \
    bool ofl_has_missed; \
    __global char *ofl_found

#define OFL_CHECK()                  \
    do {                             \
        if (ofl_is_stopped(cx.lane)) \
            goto OFL_EXIT;           \
    } while (0)
#define OFL_FAIL(fault, site, detail)                                             \
    do {                                                                          \
        if ((fault) == OFL_FAULT_EXCEPTION)                                       \
            OFL_CACHE_SYNCHRONIZE();                                              \
        ofl_fail_in_kernel(ofl_handle_of(cx.lane), fault, site, (ulong)(detail)); \
        OFL_NEVER_RETURNS();                                                      \
    } while (0)
// For an access that may be part of a wait for another lane, which would never end if that lane had failed.
// The test comes last, so that its load and the access take their time together. A kernel with no
// lookups never waits, and a lane that suspends is not resumed after a failure.
#if OFL_LOOKUP_FREE || OFL_SUSPENDS
#define OFL_MAY_WAIT(may_wait, access) access
#else
#define OFL_MAY_WAIT(may_wait, access)                               \
    do {                                                             \
        bool ofl_must_stop = (may_wait) && ofl_is_halted(cx.launch); \
        access;                                                      \
        if (OFL_UNLIKELY(ofl_must_stop)) {                           \
            ofl_stop(cx.lane);                                       \
            goto stop;                                               \
        }                                                            \
    } while (0)
#endif

#define ofl_value(cx, k) (((const OFL_LAUNCH_SPACE ulong *)((cx).launch + 1))[k])
#define ofl_count(cx, dimension) ((cx).launch->counts[dimension])
#define ofl_chain(cx) ((ofl_pointer)(cx).launch->chain)
#define ofl_slot(cx, k) ((ofl_pointer)ofl_value(cx, k))
#define ofl_argument(cx, k) ofl_value(cx, OFL_SLOTS + OFL_DOMAINS + (k))

OFL_INLINE uint ofl_domain_find(ofl_context cx, uint domain, ofl_pointer function) {
    ulong table = ofl_value(cx, OFL_SLOTS + domain);
    for (uint probe = OFL_DOMAIN_HASH((ulong)function);; probe++) {
        ulong entry = ofl_value(cx, (table >> 32) + (probe & (uint)table));
        if (entry == 0)
            return UINT_MAX;
        if (entry >> OFL_DOMAIN_POSITION_BITS == (ulong)function)
            return (uint)entry & ((1 << OFL_DOMAIN_POSITION_BITS) - 1);
    }
}

#if OFL_DIRECT
#define ofl_errno_address(cx) ((ofl_pointer)(cx).lane.state)
#else
#define ofl_errno_address(cx) ((ofl_pointer)((ulong)(cx).lane.state - (ulong)(cx).locals))
#endif
#define ofl_lane_index(cx) ((ulong)ofl_lane_number((cx).lane))
#define ofl_stack_base(cx) (ofl_errno_address(cx) + OFL_LANE_STATE_BYTES)
#define ofl_stack_limit(cx) (ofl_errno_address(cx) + (cx).launch->lane_stack_bytes)

// Only a host call can raise an exception.
#define ofl_exception(cx) (OFL_HOST_CALLS ? (cx).lane.state->exception : (ofl_pointer)0)
#define ofl_set_exception(cx, value) ((cx).lane.state->exception = (value))

#if OFL_LEAN && !OFL_SUSPENDS
#define OFL_SET_ITERATION(i) (cx.lane.state->iteration = (i), cx.lane.state->volatile_loads = 0)
#elif !OFL_LEAN
#define OFL_SET_ITERATION(i) (cx.lane.iteration = (i))
#endif

#if OFL_HAS_PROBES
#define OFL_PROBE(site) ofl_store_probe(cx.lane.group->probe, site)
#define OFL_END_PROBES() (cx.lane.group->probe ? OFL_LIVE(ulong, *cx.lane.group->probe) = 0 : 0)
#else
#define OFL_END_PROBES() (void)0
#endif

// Every lane of a group stores the same values, so none has to wait for another. OpenCL counts that as a
// race, so where lanes suspend the first alone stores them, and a barrier follows.
OFL_INLINE void ofl_begin(ofl_context *cx, OFL_KERNEL_PARAMETERS, OFL_GROUP_SPACE struct ofl_group *group,
                          ulong lane) {
    bool fills_group = !OFL_SUSPENDS || get_local_id(0) == 0;
    if (fills_group) {
        group->launch = ofl_in_launch;
        group->mailbox = ofl_in_mailbox;
        group->partials = ofl_in_partials;
        group->stacks = ofl_in_stacks;
        group->table = ofl_in_table;
        group->frames = ofl_in_frames;
        group->spill = ofl_in_spill;
    }

    cx->lane.group = group;
    cx->lane.state = (__global struct ofl_lane_state *)(ofl_in_stacks + lane * cx->launch->lane_stack_bytes);
#if OFL_HOST_CALLS || OFL_STOPS_BY_MARK
    if (!ofl_is_resumed(cx->launch))
        *cx->lane.state = (struct ofl_lane_state){.number = lane};
#endif
    ofl_iteration(cx->lane) = 0;
#if OFL_GROUPS
    if (get_local_id(0) == 0)
        group->chunk = 0;
#endif
#if !OFL_DIRECT
    cx->locals = ofl_in_stacks - cx->launch->locals;
#endif
#if OFL_HAS_PROBES
#if OFL_GROUPS
    lane = get_group_id(0);
#endif
    group->probe = cx->launch->is_sampled && lane < OFL_PROBES ? &ofl_in_mailbox->probes[lane] : 0;
#endif
#if OFL_LEAN
    if (fills_group) {
        group->locals = cx->locals;
        group->lane_stack_bytes = cx->launch->lane_stack_bytes;
        group->first_local_line = cx->launch->locals >> OFL_LINE_BITS;
        group->local_lines = (cx->launch->locals_bytes + OFL_LINE_BYTES - 1) >> OFL_LINE_BITS;
    }
#endif
#if OFL_INLINE_LOOKUPS || OFL_LOOKUP_FREE
    cx->table = ofl_in_table;
    cx->frames = ofl_in_frames;
#endif
}

#if OFL_LAUNCH_IS_COPIED
struct ofl_copied_launch {
    struct ofl_launch launch;
    ulong values[OFL_SLOTS + OFL_ARGUMENTS + 1];
};
#define OFL_OWN_LAUNCH (&ofl_in_copy.launch)
#else
#define OFL_OWN_LAUNCH ofl_in_launch
#endif

#define OFL_DECLARE_CONTEXT()                       \
    OFL_GROUP_SPACE struct ofl_group ofl_own_group; \
    ofl_context cx
#define OFL_START_CONTEXT(own_launch)                                                           \
    cx.launch = own_launch;                                                                     \
    ofl_begin(&cx, ofl_in_launch, ofl_in_mailbox, ofl_in_partials, ofl_in_stacks, ofl_in_table, \
              ofl_in_frames, ofl_in_spill, &ofl_own_group, OFL_OWN_LANE)
// A kernel with deferred sums has another.
#define OFL_BEGIN_SUMS() (void)0
#ifndef OFL_KERNEL_BEGIN
#define OFL_KERNEL_BEGIN()             \
    OFL_DECLARE_CONTEXT();             \
    OFL_BEGIN_SUMS();                  \
    OFL_START_CONTEXT(OFL_OWN_LAUNCH); \
    OFL_CACHE_BEGIN()
#define OFL_KERNEL_END() \
    OFL_CACHE_END();     \
    OFL_END_PROBES();    \
    OFL_END_LANE(cx)
#endif
