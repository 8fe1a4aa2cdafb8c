// Requests to the host: a lane fills a cell, posts its number, and waits for the answer.

#if !OFL_SUSPENDS
// How long a lane has waited without a sign of the host.
typedef struct {
    uint rounds;
    uint heartbeat;
} ofl_patience;

// One round of a wait. Stops the lane if the host has gone.
OFL_INLINE void ofl_linger(ofl_lane lane, ofl_patience *patience) {
#if OFL_NATIVE
    ofl_call_native(lane.group->launch->notify, lane.group->launch->server, OFL_NOTICE_WAITING);
#elif OFL_GPU
    uint rounds = ++patience->rounds;
    ofl_sleep(rounds);
    if (rounds % 1024)
        return;
    uint heartbeat = OFL_LIVE(uint, lane.group->mailbox->heartbeat);
    if (heartbeat == OFL_HEARTBEAT_ENDED || rounds > OFL_PATIENCE)
        ofl_fail(lane, OFL_FAULT_NO_HOST, 0, 0);
    if (heartbeat != patience->heartbeat)
        *patience = (ofl_patience){1024, heartbeat};
#endif
}

OFL_INLINE uint ofl_ask(ofl_lane lane, uint number) {
    __global struct ofl_launch *launch = lane.group->launch;
    volatile __global struct ofl_request *cell = ofl_cell(lane, number);
    cell->answer = OFL_ANSWER_NONE;
#if !(OFL_NATIVE && OFL_DIRECT)
    ofl_fence_with_host();
    ofl_cell(lane, atomic_inc(&launch->progress.posted) % launch->cell_count)->ring = number + 1;
#endif
#if OFL_NATIVE
    ofl_call_native(launch->notify, launch->server, (ulong)cell);
#endif
    ofl_patience patience = {0, 0};
    uint answer;
    while ((answer = cell->answer) == OFL_ANSWER_NONE && !ofl_is_stopped(lane))
        ofl_linger(lane, &patience);
    ofl_fence_with_host();
    return answer;
}
#endif

// Stops the lane if the answer says so.
OFL_INLINE void ofl_heed(ofl_lane lane, uint answer, uint site, ulong address) {
    if (answer == OFL_ANSWER_HALT)
        ofl_stop(lane);
    else if (answer > OFL_ANSWER_HALT)
        ofl_fail(lane, answer, site, address);
}

#if OFL_HOST_CALLS
#define ofl_values_in(lane, area) \
    ((__global ulong *)((lane).group->stacks + ((area) - (lane).group->launch->locals)))

// The first operands and the result can travel in the cell, which saves malloc and free a copy of the stack.
OFL_INLINE void ofl_describe_call(ofl_lane lane, volatile __global struct ofl_request *cell, uint call,
                                  ulong target, ulong area, ulong top) {
    cell->kind = OFL_REQUEST_CALL + call;
    cell->target = target;
    cell->address = area;
    cell->extent = top;
    cell->error_number = lane.state->error_number;
#if !OFL_DIRECT
    __global ulong *values = ofl_values_in(lane, area);
    cell->values[0] = values[2];
    cell->values[1] = values[4];
#endif
}

OFL_OUTLINE void ofl_host_call(ofl_lane_handle handle, uint call, ulong target, ulong area, ulong top,
                               uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    uint number = OFL_MISS_CELLS + ofl_lane_number(lane);
    volatile __global struct ofl_request *cell = ofl_cell(lane, number);
    if (!ofl_has_answer(lane))
        ofl_describe_call(lane, cell, call, target, area, top);
    uint answer = ofl_ask(lane, number);
    ofl_heed(lane, answer, site, area);
    if (ofl_is_stopped(lane))
        return;
#if !OFL_DIRECT
    if (answer == OFL_ANSWER_VALUE)
        ofl_values_in(lane, area)[0] = cell->values[0];
#endif
    lane.state->error_number = cell->error_number;
    if (cell->exception)
        lane.state->exception = (ofl_pointer)cell->exception;
}

#define OFL_HOST_CALL(call, target, area, top, site)                                                     \
    do {                                                                                                 \
        OFL_CACHE_SYNCHRONIZE();                                                                         \
        ofl_host_call(ofl_handle_of(cx.lane), call, (ulong)(target), (ulong)(area), (ulong)(top), site); \
        OFL_CHECK();                                                                                     \
    } while (0)
// A software cache has a better way.
#define OFL_HEAP_CALL(call, target, area, top, role, site) OFL_HOST_CALL(call, target, area, top, site)
#endif
