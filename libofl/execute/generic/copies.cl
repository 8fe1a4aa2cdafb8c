// Copies and fills that can stop between two pages and go on in a later burst. `carried` counts what is done.

// Returns whether the lane may go on to move so many bytes.
OFL_INLINE bool ofl_pay_for_bytes(ofl_lane lane, uint bytes) {
    if (lane.own->fuel < 0)
        ofl_suspend(lane, OFL_READY);
    lane.own->fuel -= bytes;
    return !ofl_is_stopped(lane);
}

OFL_OUTLINE void ofl_copy_by_pages(ofl_lane_handle handle, ulong to, ulong from, ulong bytes, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    bool forwards = to - from >= bytes;
    for (ulong left; (left = bytes - lane.own->carried);) {
        ulong edge = forwards ? bytes - left : left - 1;
        uint room = forwards ? min(ofl_page_left(to + edge), ofl_page_left(from + edge))
                             : min((to + edge) % OFL_PAGE_BYTES, (from + edge) % OFL_PAGE_BYTES) + 1;
        uint part = min((ulong)room, left);
        ulong at = forwards ? edge : left - part;
        if (!ofl_pay_for_bytes(lane, part))
            return;
        __global char *source = ofl_place(lane, from + at, 0, part, site);
        __global char *target = ofl_is_stopped(lane) ? 0 : ofl_place(lane, to + at, 1, part, site);
        if (ofl_is_stopped(lane))
            return;
        ofl_move(target, source, part, forwards);
        lane.own->carried += part;
    }
    lane.own->carried = 0;
}

OFL_OUTLINE void ofl_fill_by_pages(ofl_lane_handle handle, ulong to, uchar byte, ulong bytes, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    for (ulong done; (done = lane.own->carried) < bytes;) {
        uint part = min((ulong)ofl_page_left(to + done), bytes - done);
        if (ofl_pay_for_bytes(lane, part))
            ofl_fill(handle, to + done, byte, part, site);
        if (ofl_is_stopped(lane))
            return;
        lane.own->carried += part;
    }
    lane.own->carried = 0;
}

#undef OFL_COPY
#undef OFL_FILL
#define OFL_COPY(to, from, bytes, site) \
    OFL_BYPASS(ofl_copy_by_pages(ofl_handle_of(cx.lane), to, from, bytes, site))
#define OFL_FILL(to, byte, bytes, site) \
    OFL_BYPASS(ofl_fill_by_pages(ofl_handle_of(cx.lane), to, byte, bytes, site))
