// ofl_draw_block of cache/paged/lane_heap.cl, for a lane that cannot wait for a batch. It keeps its ticket in
// its state, and starts again in each burst until the batch has come.

// A batch's address is published in halves. Each has a bit that shows it to be there.
#define OFL_HIGH_HALF_IS_THERE 0x80000000u

// Batch k has 2^k blocks. Returns 0 if the host could not give one, or the lane has stopped.
OFL_OUTLINE ulong ofl_draw_block(ofl_lane_handle handle, uint call, uint size_class, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    __global struct ofl_lane_state *state = lane.state;
    volatile __global struct ofl_pool *pool = (volatile __global struct ofl_pool *)ofl_place(
        lane, lane.group->launch->heap + size_class * sizeof(struct ofl_pool), 1, 4, site);
    if (ofl_is_stopped(lane) || (!state->ticket && ofl_peek(&pool->tickets) >> (OFL_BATCHES - 1)))
        return 0;
    if (!state->ticket)
        state->ticket = atomic_inc(&pool->tickets) + 1;
    uint batch = 31 - clz(state->ticket);
    uint position = state->ticket - (1u << batch);
    if (position == 0 && !state->batch) {
        uint number = OFL_MISS_CELLS + ofl_lane_number(lane);
        volatile __global struct ofl_request *cell = ofl_cell(lane, number);
        cell->kind = OFL_REQUEST_CALL + call;
        cell->extent = 0;
        cell->values[0] = size_class;
        cell->values[1] = state->ticket;
        ofl_ask(lane, number);
        return 0;
    }
    volatile __global uint *halves = (volatile __global uint *)&pool->batches[batch];
    uint low = atomic_or(halves, (uint)state->batch) | (uint)state->batch;
    uint high = state->batch ? state->batch >> 32 | OFL_HIGH_HALF_IS_THERE : 0;
    high |= atomic_or(halves + 1, high);
    if (!low || !high) {
        ofl_suspend(lane, OFL_READY);
        return 0;
    }
    ulong blocks = upsample(high & ~OFL_HIGH_HALF_IS_THERE, low) - 1;
    ulong block = blocks ? ofl_heap_word(handle, blocks + 8ul * position, site) : 0;
    if (block && !ofl_is_stopped(lane))
        ofl_store(handle, blocks + 8ul * position, 0, 8, site);
    if (ofl_is_stopped(lane))
        return 0;
    state->ticket = state->batch = 0;
    return block;
}
