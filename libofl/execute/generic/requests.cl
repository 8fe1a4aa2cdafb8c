// Requests of a lane that cannot wait. It leaves one in the mailbox and suspends; the host serves it once the
// burst has ended, and the lane then runs the same statement again.
//
// A word that holds the burst's number is taken, so nothing has to be cleared between bursts.

#define ofl_burst(lane) (&(lane).group->launch->burst)

// Sets bits of the burst's outcome. Returns whether the lane is the first of its group to set one of them.
OFL_INLINE bool ofl_report(ofl_lane lane, uint outcome) {
    bool is_first = outcome & ~atomic_or(&lane.group->told.outcome, outcome);
    if (is_first)
        atomic_or(&ofl_burst(lane)->outcome, outcome);
    return is_first;
}

#if !OFL_LOOKUP_FREE
// Only the first lane to miss a line tells the host. So does only the first of two lines with one hash, and
// the other has its turn in the next burst.
OFL_INLINE void ofl_post_miss(ofl_lane lane, uint kind, ulong address, ulong bytes, uint site) {
    uint hash = ((uint)(address >> OFL_LINE_BITS) * 2 + (kind == OFL_REQUEST_WRITE)) % OFL_MISS_CELLS;
    if (atomic_xchg(&lane.group->told.misses[hash / 2 % OFL_RECENT_MISSES], hash + 1) == hash + 1 ||
        atomic_xchg(&ofl_cell(lane, hash)->ring, ofl_burst(lane)->number) == ofl_burst(lane)->number)
        return;
    volatile __global struct ofl_request *cell = ofl_cell(lane, atomic_inc(&ofl_burst(lane)->misses));
    cell->kind = kind;
    cell->address = address;
    cell->extent = bytes;
    cell->target = site;
    cell->values[1] = ofl_iteration(lane);
}

// The miss is posted once the lane has left its functions. With no atomic operation in it, the path that
// every access may take costs its callers few registers.
OFL_INLINE void ofl_suspend_for_miss(ofl_lane lane, ulong address, uint is_write, uint bytes, uint site) {
    lane.state->miss = (struct ofl_lane_miss){address, ofl_iteration(lane), site, bytes, is_write};
    ofl_suspend(lane, OFL_MISSING);
}

OFL_INLINE void ofl_post_own_miss(ofl_lane lane) {
    struct ofl_lane_miss miss = lane.state->miss;
    ofl_iteration(lane) = miss.iteration;
    ofl_suspend(lane, OFL_READY);
    if (miss.address >> OFL_ADDRESS_BITS)
        ofl_fail(lane, miss.is_write ? OFL_FAULT_WRITE : OFL_FAULT_READ, miss.site, miss.address);
    else
        ofl_post_miss(lane, miss.is_write ? OFL_REQUEST_WRITE : OFL_REQUEST_READ, miss.address, miss.bytes,
                      miss.site);
}

// 0 if there is none.
OFL_INLINE ulong ofl_memo(ofl_lane lane, ulong key) {
    const __global struct ofl_memo *memos =
        (const __global struct ofl_memo *)ofl_cell(lane, lane.group->launch->cell_count);
    for (uint low = 0, high = ofl_burst(lane)->memo_count; low < high;) {
        uint middle = (low + high) / 2;
        if (memos[middle].key == key)
            return memos[middle].value;
        if (memos[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

// `number` is the lane's own cell.
OFL_INLINE uint ofl_ask(ofl_lane lane, uint number) {
    volatile __global struct ofl_request *cell = ofl_cell(lane, number);
    if (lane.own->has_answer) {
        lane.own->has_answer = false;
        return cell->answer;
    }
    cell->answer = OFL_ANSWER_NONE;
    ofl_post_cell(lane, cell);
    ofl_suspend(lane, OFL_CALLING);
    return OFL_ANSWER_NONE;
}
#endif

// For a lane that has asked for a batch of blocks, in heap_tickets.cl. It must take the answer before it can
// miss.
#define ofl_take_batch(lane, site)                                         \
    if (ofl_has_answer(lane) && (lane).state->ticket) {                    \
        uint ofl_own_cell = OFL_MISS_CELLS + ofl_lane_number(lane);        \
        ofl_heed(lane, ofl_ask(lane, ofl_own_cell), site, 0);              \
        (lane).state->batch = ofl_cell(lane, ofl_own_cell)->values[0] | 1; \
    }
