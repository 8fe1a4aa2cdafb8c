// malloc, free, new and delete with no word to the host, most of the time. lane_heap.h in libofl/execute has
// the host's half.
//
// Every block is one of glibc's, so either side may free it. A lane keeps those that it frees in a list for
// each size class, which outlasts the launch. When that is empty it draws a ticket for a block of a batch,
// and the lane with a batch's first ticket asks the host for all of it.
//
// A lane that is suspended starts its call again. So each step's last store is its only lasting one, and the
// lane counts the steps that it has done.

enum { OFL_HAS_TAKEN = 1, OFL_HAS_COPIED };

#define ofl_heap_word(handle, address, site) ofl_load(handle, address, 8, site)
#define ofl_list_of(lane, size_class)                       \
    ((lane).group->launch->heap + sizeof(struct ofl_heap) + \
     8 * ((ulong)(size_class) * (lane).group->launch->heap_lanes + ofl_lane_number(lane)))

// The largest class that a block of so many usable bytes, at least 24, can serve.
OFL_INLINE uint ofl_class_within(uint bytes) {
    uint units = (bytes - 8) / 16;
    uint shift = units < 8 ? 0 : 29 - clz(units);
    return 4 * shift + (units >> shift) - 1;
}

// What glibc's header says that the block holds; or 0 if it has no class, or is a mapping of its own.
OFL_INLINE uint ofl_usable_bytes(ofl_lane_handle handle, ulong block, uint site) {
    ulong header = block % 16 ? 0 : ofl_heap_word(handle, block - 8, site);
    ulong bytes = (header & ~7ul) - 8;
    return header & 2 || bytes < OFL_CLASS_BYTES(0) || bytes >= OFL_CLASS_BYTES(OFL_SIZE_CLASSES) ? 0 : bytes;
}

#if OFL_SUSPENDS
OFL_OUTLINE ulong ofl_draw_block(ofl_lane_handle handle, uint call, uint size_class, uint site);
#else
// Batch k has 2^k blocks. Returns 0 if the host could not give one.
OFL_OUTLINE ulong ofl_draw_block(ofl_lane_handle handle, uint call, uint size_class, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    ulong pool = lane.group->launch->heap + size_class * sizeof(struct ofl_pool);
    volatile __global struct ofl_pool *place =
        (volatile __global struct ofl_pool *)ofl_place(lane, pool, 1, 4, site);
    if (ofl_is_stopped(lane) || place->tickets >> (OFL_BATCHES - 1))
        return 0;
    uint ticket = atomic_inc(&place->tickets) + 1;
    uint batch = 31 - clz(ticket);
    if (ticket == 1u << batch) {
        uint number = OFL_MISS_CELLS + ofl_lane_number(lane);
        volatile __global struct ofl_request *cell = ofl_cell(lane, number);
        cell->kind = OFL_REQUEST_CALL + call;
        cell->extent = 0;
        cell->values[0] = size_class;
        cell->values[1] = ticket;
        ofl_heed(lane, ofl_ask(lane, number), site, 0);
        if (ofl_is_stopped(lane))
            return 0;
        place->batches[batch] = cell->values[0] | 1;
    }
    ulong blocks;
    for (ofl_patience patience = {0, 0}; !(blocks = place->batches[batch]); ofl_linger(lane, &patience)) {
        if (ofl_is_halted(lane.group->launch))
            ofl_stop(lane);
        if (ofl_is_stopped(lane))
            return 0;
    }
    ofl_fence();
    if (blocks == 1)
        return 0;
    ulong entry = blocks - 1 + 8ul * (ticket - (1u << batch));
    ulong block = ofl_heap_word(handle, entry, site);
    if (!ofl_is_stopped(lane))
        ofl_store(handle, entry, 0, 8, site);
    return block;
}
#endif

// Returns 0 if the host has to be asked.
OFL_OUTLINE ulong ofl_take_block(ofl_lane_handle handle, uint call, ulong bytes, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    if (bytes > OFL_CLASS_BYTES(OFL_SIZE_CLASSES - 1))
        return 0;
    uint size_class = bytes <= OFL_CLASS_BYTES(0) ? 0 : ofl_class_within(bytes - 1) + 1;
    ulong list = ofl_list_of(lane, size_class);
    ulong block = ofl_heap_word(handle, list, site);
    ulong rest = block > OFL_LIST_IS_WANTED && !ofl_is_stopped(lane) ? ofl_heap_word(handle, block, site) : 0;
    if (!ofl_is_stopped(lane) && block != OFL_LIST_IS_WANTED)
        ofl_store(handle, list, max(rest, (ulong)OFL_LIST_IS_WANTED), 8, site);
    if (ofl_is_stopped(lane))
        return 0;
    return block > OFL_LIST_IS_WANTED ? block : ofl_draw_block(handle, call, size_class, site);
}

// Returns false if the host has to be asked. A block in a list starts with a struct ofl_spare_block.
OFL_OUTLINE bool ofl_keep_block(ofl_lane_handle handle, ulong block, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    uint bytes = ofl_usable_bytes(handle, block, site);
    if (!bytes || ofl_is_stopped(lane))
        return false;
    ulong list = ofl_list_of(lane, ofl_class_within(bytes));
    ulong next = ofl_heap_word(handle, list, site);
    ulong total = next ? 0 : OFL_KEPT_BYTES;
    if (next > OFL_LIST_IS_WANTED && !ofl_is_stopped(lane))
        total = ofl_heap_word(handle, next + 8, site);
    total += bytes;
    if (total > OFL_MOST_SPARE_BYTES)
        return false;
    ulong flag = lane.group->launch->heap + OFL_SIZE_CLASSES * sizeof(struct ofl_pool);
    if (total > OFL_KEPT_BYTES && !ofl_is_stopped(lane))
        ofl_store(handle, flag, 1, 8, site);
    const ulong2 words[] = {(ulong2)(block, next), (ulong2)(block + 8, total), (ulong2)(list, block)};
#pragma unroll
    for (uint k = 0; k < 3; k++)
        if (!ofl_is_stopped(lane))
            ofl_store(handle, words[k].x, words[k].y, 8, site);
    return true;
}

// Returns false if the host has to be asked. `values` are the call's result and operands.
OFL_INLINE bool ofl_resize_block(ofl_lane_handle handle, uint call, __global ulong *values, uint *steps,
                                 uint site) {
    ulong old = values[2];
    ulong bytes = values[4];
    uint had = old ? ofl_usable_bytes(handle, old, site) : 0;
    if ((old && (!had || !bytes)) || ofl_is_stopped(ofl_lane_of(handle)))
        return false;
    if (*steps < OFL_HAS_TAKEN)
        values[0] = bytes <= had && had <= 2 * bytes + OFL_CLASS_BYTES(0) && old
                        ? old
                        : ofl_take_block(handle, call, bytes, site);
    if (!old || !values[0] || values[0] == old)
        return values[0] != 0;
    if (*steps < OFL_HAS_COPIED) {
        ofl_copy(handle, values[0], old, min((ulong)had, bytes), site);
        *steps = ofl_is_stopped(ofl_lane_of(handle)) ? OFL_HAS_TAKEN : OFL_HAS_COPIED;
    }
    if (*steps < OFL_HAS_COPIED || ofl_keep_block(handle, old, site) || ofl_is_stopped(ofl_lane_of(handle)))
        return true;
    // The list is full, so the host moves the block after all. The new one's list has just had room for it.
    ofl_keep_block(handle, values[0], site);
    return false;
}

OFL_OUTLINE void ofl_heap_call(ofl_lane_handle handle, uint call_and_role, ulong target, ulong area,
                               ulong top, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    __global ulong *values = ofl_values_in(lane, area);
    uint call = call_and_role / OFL_HEAP_ROLES;
    ofl_take_batch(lane, site);
    if (ofl_is_stopped(lane))
        return;
    uint steps = ofl_steps_done(lane);
    uint role =
        lane.group->launch->heap && !ofl_has_answer(lane) ? call_and_role % OFL_HEAP_ROLES : OFL_HEAP_NONE;
    bool is_done = false;
    if (role == OFL_HEAP_FREE) {
        is_done = !values[2] || ofl_keep_block(handle, values[2], site);
    } else if (role == OFL_HEAP_ALLOCATE) {
        is_done = (values[0] = ofl_take_block(handle, call, values[2], site)) != 0;
    } else if (role == OFL_HEAP_RESIZE) {
        is_done = ofl_resize_block(handle, call, values, &steps, site);
    } else if (role == OFL_HEAP_CLEAR && (values[2] | values[4]) >> 32 == 0) {
        is_done = steps || (values[0] = ofl_take_block(handle, call, values[2] * values[4], site));
        steps = is_done ? OFL_HAS_TAKEN : 0;
        if (is_done)
            ofl_fill(handle, values[0], 0, values[2] * values[4], site);
    }
    ofl_keep_steps(lane, ofl_is_stopped(lane) ? steps : 0);
    if (!is_done && !ofl_is_stopped(lane))
        ofl_host_call(handle, call, target, area, top, site);
}

#undef OFL_HEAP_CALL
#define OFL_HEAP_CALL(call, target, area, top, role, site) \
    OFL_BYPASS(ofl_heap_call(ofl_handle_of(cx.lane), (call)*OFL_HEAP_ROLES + (role), target, area, top, site))
