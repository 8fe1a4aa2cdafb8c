// The scan, for C and C++, with any associative operation. The order of operands is kept, so the first of its
// two passes is also the reduction for operations that __reduce does not have.
//
//   pass 1: totals[part] = the items of that part, combined
//   pass 2: each part combines the totals before it, goes through its items again, and writes
//
// No part waits for another, since OpenCL does not promise that both run. One kernel makes both passes, which
// halves the builds. Include scan_plan.h, define these, then include this file:
//
//   OFL_SCAN_TEMPLATE                      what starts a definition: a template's head, or `static`
//   OFL_SCAN_NAME(name)                    the name that a function gets
//   OFL_SCAN_JOB                           a struct with what the hooks need, and the VALUE `initial`
//   OFL_SCAN_COPY_JOB(job, shared)         declares an iteration's copy of it, and `job` to point to that
//   OFL_SCAN_VALUE                         the type that is combined
//   OFL_SCAN_IF_TILED                      stands before a statement that needs VALUE to be plain bytes
//   OFL_SCAN_HAS_OUTPUT                    a constant: false for a reduction, which has no second pass
//   OFL_SCAN_READ(job, index)              an item
//   OFL_SCAN_COMBINE(job, left, right)     both are lvalues
//   OFL_SCAN_WRITE(job, index, value)
#pragma GCC system_header

// `count` is not 0.
OFL_SCAN_TEMPLATE OFL_ALWAYS_INLINE OFL_SCAN_VALUE OFL_SCAN_NAME(fold)(OFL_SCAN_JOB *job
                                                                       __attribute__((unused)),
                                                                       OFL_SCAN_VALUE *values,
                                                                       uint32_t count) {
    OFL_SCAN_VALUE total = values[0];
    for (uint32_t k = 1; k < count; k++) {
        OFL_SCAN_VALUE value = values[k];
        total = OFL_SCAN_COMBINE(job, total, value);
    }
    return total;
}

// Scans the first `count` of `most` values in place, and gives the last. `most` is a constant, so that the
// loop is unrolled.
OFL_SCAN_TEMPLATE OFL_ALWAYS_INLINE OFL_SCAN_VALUE OFL_SCAN_NAME(scan_run)(OFL_SCAN_JOB *job
                                                                           __attribute__((unused)),
                                                                           OFL_SCAN_VALUE *values,
                                                                           uint32_t count, uint32_t most) {
    OFL_SCAN_VALUE total = values[0];
    for (uint32_t k = 1; k < most; k++) {
        if (k < count) {
            OFL_SCAN_VALUE value = values[k];
            values[k] = total = OFL_SCAN_COMBINE(job, total, value);
        }
    }
    return total;
}

// A tile is scanned on three levels: each lane's run of items, each row of lanes, and the rows. What came
// before it is combined into its first item.
OFL_SCAN_TEMPLATE void OFL_SCAN_NAME(scan_tiles)(OFL_SCAN_JOB *shared_job, struct ofl_scan_plan plan,
                                                 OFL_SCAN_VALUE *shared_totals, enum ofl_scan_pass asked) {
    enum { ofl_run = OFL_ITEMS_A_LANE(sizeof(OFL_SCAN_VALUE), OFL_SCAN_TILE_BYTES) };
    const size_t count = plan.count;
    const size_t span = plan.span;
    const size_t tiles_each = plan.tiles_each;
    __offload_for (size_t group = 0; group < plan.parts; group++) {
        // What every iteration reads becomes an argument of the kernel.
        OFL_SCAN_COPY_JOB(job, shared_job);
        const enum ofl_scan_pass pass = OFL_SCAN_HAS_OUTPUT ? asked : OFL_SCAN_TOTALS;
        OFL_SCAN_VALUE *totals = shared_totals;
        const OFL_SCAN_VALUE initial = job->initial;
        const uint32_t has_initial = plan.has_initial;
        OFL_SCAN_VALUE tile[1 + ofl_run * OFL_TILE_LANES]; // the items follow what came before them
        OFL_SCAN_VALUE lanes[OFL_TILE_LANES + OFL_SCAN_ROWS];
        OFL_SCAN_VALUE rows[OFL_SCAN_ROWS];
        OFL_SCAN_VALUE through_row[OFL_SCAN_ROWS];
        const size_t first = group * tiles_each * span;
        const size_t end = ofl_smaller(first + tiles_each * span, count);
        const uint32_t places = (uint32_t)span;

        const uint32_t earlier = pass == OFL_SCAN_TOTALS ? 0 : (uint32_t)group + has_initial;
        const uint32_t row_bits = 32 - (uint32_t)__builtin_clz(earlier / OFL_SCAN_ROWS | 1);
        __offload_for (uint32_t k = 0; k < earlier; k++) {
            if (k < has_initial)
                tile[k] = initial;
            else
                tile[k] = totals[ofl_bounded_index(k - has_initial, (uint32_t)group)];
        }
        __offload_for (uint32_t row = 0; row < OFL_SCAN_ROWS; row++) {
            uint32_t begin = row << row_bits;
            if (begin < earlier)
                rows[row] = OFL_SCAN_NAME(fold)(job, tile + begin,
                                                (uint32_t)ofl_smaller(earlier - begin, 1U << row_bits));
        }
        __offload_for (uint32_t only = 0; only < (uint32_t)(earlier != 0); only++)
            through_row[OFL_SCAN_ROWS - 1] = OFL_SCAN_NAME(fold)(job, rows, ((earlier - 1) >> row_bits) + 1);

        for (size_t step = 0; step < tiles_each; step++) {
            const size_t start = first + step * span;
            const size_t limit = ofl_smaller(start + span, end);
            const uint32_t filled = start < limit ? (uint32_t)(limit - start) : 0;
            const uint32_t used_lanes = (filled + ofl_run - 1) / ofl_run;
            const uint32_t used_rows = (used_lanes + OFL_SCAN_ROWS - 1) / OFL_SCAN_ROWS;
            const int has_carry = earlier != 0 || step != 0;
            const size_t last_round = start + (size_t)(ofl_run - 1) * OFL_TILE_LANES;

            __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                // One test of a lane's last item mostly does for all. The host can bound the others only if
                // they are counted back from that.
                const size_t last = last_round + lane;
                if (last < limit) {
                    OFL_SCAN_VALUE items[ofl_run];
                    for (uint32_t k = 0; k < ofl_run; k++) {
                        size_t back = (size_t)(ofl_run - 1 - k) * OFL_TILE_LANES;
                        size_t index = last - back;
                        items[k] = OFL_SCAN_READ(job, index);
                    }
                    for (uint32_t k = 0; k < ofl_run; k++)
                        tile[1 + lane + (size_t)k * OFL_TILE_LANES] = items[k];
                } else {
                    for (uint32_t place = lane; place < places; place += OFL_TILE_LANES) {
                        size_t index = start + place;
                        if (index < limit)
                            tile[1 + place] = OFL_SCAN_READ(job, index);
                    }
                }
                if (lane == 0 && has_carry && filled) {
                    OFL_SCAN_VALUE carry = tile[0] = through_row[OFL_SCAN_ROWS - 1];
                    OFL_SCAN_VALUE item = tile[1];
                    tile[1] = OFL_SCAN_COMBINE(job, carry, item);
                }
            }
            __offload_for (uint32_t lane = 0; lane < used_lanes; lane++)
                lanes[ofl_padded_lane(lane)] =
                    OFL_SCAN_NAME(scan_run)(job, tile + 1 + lane * ofl_run, filled - lane * ofl_run, ofl_run);
            __offload_for (uint32_t row = 0; row < used_rows; row++)
                rows[row] = OFL_SCAN_NAME(scan_run)(job, lanes + ofl_padded_lane(row * OFL_SCAN_ROWS),
                                                    used_lanes - row * OFL_SCAN_ROWS, OFL_SCAN_ROWS);
            __offload_for (uint32_t row = 0; row < (filled ? (uint32_t)OFL_SCAN_ROWS : 0); row++)
                through_row[row] = OFL_SCAN_NAME(fold)(job, rows, row < used_rows ? row + 1 : used_rows);
            if (pass == OFL_SCAN_TOTALS)
                continue;

            __offload_for (uint32_t lane = 0; lane < used_lanes; lane++) {
                if (lane == 0)
                    continue;
                uint32_t row = (lane - 1) / OFL_SCAN_ROWS;
                OFL_SCAN_VALUE before = lanes[ofl_padded_lane(lane - 1)];
                if (row > 0) {
                    OFL_SCAN_VALUE above = through_row[row - 1];
                    before = OFL_SCAN_COMBINE(job, above, before);
                }
                OFL_SCAN_VALUE *run = tile + 1 + lane * ofl_run;
                for (uint32_t k = 0; k < ofl_run; k++) {
                    if (k < filled - lane * ofl_run) {
                        OFL_SCAN_VALUE own = run[k];
                        run[k] = OFL_SCAN_COMBINE(job, before, own);
                    }
                }
            }
            __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                const uint32_t shift = pass == OFL_SCAN_INCLUSIVE;
                const size_t last = last_round + lane;
                if (last < limit) {
                    for (uint32_t k = 0; k < ofl_run; k++) {
                        size_t back = (size_t)(ofl_run - 1 - k) * OFL_TILE_LANES;
                        size_t index = last - back;
                        OFL_SCAN_VALUE result = tile[shift + lane + (size_t)k * OFL_TILE_LANES];
                        OFL_SCAN_WRITE(job, index, result);
                    }
                    continue;
                }
                for (uint32_t place = lane; place < places; place += OFL_TILE_LANES) {
                    size_t index = start + place;
                    if (index < limit) {
                        OFL_SCAN_VALUE result = tile[shift + place];
                        OFL_SCAN_WRITE(job, index, result);
                    }
                }
            }
        }
        if (pass == OFL_SCAN_TOTALS)
            totals[group] = through_row[OFL_SCAN_ROWS - 1];
    }
}

// Scans the chunk's items for as long as a whole batch is left. A CPU does so little for each that a test
// would show in the time.
#define OFL_SCAN_ITEMS(batch, shown)                                  \
    for (; index + (batch) <= end; index += (batch)) {                \
        for (size_t k = 0; k < (batch); k++) {                        \
            OFL_SCAN_VALUE item = OFL_SCAN_READ(job, index + k);      \
            OFL_SCAN_VALUE next = OFL_SCAN_COMBINE(job, total, item); \
            OFL_SCAN_VALUE result = (shown);                          \
            OFL_SCAN_WRITE(job, index + k, result);                   \
            total = next;                                             \
        }                                                             \
    }

// For the second pass, a chunk's total has been replaced with all that comes before it.
OFL_SCAN_TEMPLATE void OFL_SCAN_NAME(scan_chunks)(OFL_SCAN_JOB *shared_job, struct ofl_scan_plan plan,
                                                  OFL_SCAN_VALUE *totals, enum ofl_scan_pass asked) {
    const size_t count = plan.count;
    const size_t span = plan.span;
    const int has_initial = plan.has_initial;
    __offload_for (size_t chunk = 0; chunk < plan.parts; chunk++) {
        OFL_SCAN_COPY_JOB(job, shared_job);
        const enum ofl_scan_pass pass = OFL_SCAN_HAS_OUTPUT ? asked : OFL_SCAN_TOTALS;
        const size_t first = chunk * span;
        const size_t end = ofl_smaller(first + span, count);
        const int has_carry = pass != OFL_SCAN_TOTALS && (chunk != 0 || has_initial);
        OFL_SCAN_VALUE total = has_carry ? totals[chunk] : OFL_SCAN_READ(job, first);
        if (pass == OFL_SCAN_TOTALS) {
            size_t index = first + 1;
            OFL_SCAN_IF_TILED if (count >= OFL_LEAST_FOR_RUNS && end - first >= OFL_RUNS_AT_ONCE) {
                const size_t length = (end - first) / OFL_RUNS_AT_ONCE;
                OFL_SCAN_VALUE runs[OFL_RUNS_AT_ONCE];
                runs[0] = total;
                for (uint32_t k = 1; k < OFL_RUNS_AT_ONCE; k++)
                    runs[k] = OFL_SCAN_READ(job, first + k * length);
                for (; index < first + length; index++) {
                    for (uint32_t k = 0; k < OFL_RUNS_AT_ONCE; k++) {
                        OFL_SCAN_VALUE item = OFL_SCAN_READ(job, index + k * length);
                        runs[k] = OFL_SCAN_COMBINE(job, runs[k], item);
                    }
                }
                total = OFL_SCAN_NAME(fold)(job, runs, OFL_RUNS_AT_ONCE);
                index = first + OFL_RUNS_AT_ONCE * length;
            }
            for (; index < end; index++) {
                OFL_SCAN_VALUE item = OFL_SCAN_READ(job, index);
                total = OFL_SCAN_COMBINE(job, total, item);
            }
            totals[chunk] = total;
            continue;
        }
        if (!has_carry)
            OFL_SCAN_WRITE(job, first, total);
        size_t index = first + !has_carry;
        if (pass == OFL_SCAN_INCLUSIVE)
            OFL_SCAN_ITEMS(OFL_SCAN_BATCH, next)
        else
            OFL_SCAN_ITEMS(OFL_SCAN_BATCH, total)
        OFL_SCAN_ITEMS(1, pass == OFL_SCAN_INCLUSIVE ? next : total)
    }
}

// `totals` is a workspace with a value for each part. The first pass may be left out if there is one part.
OFL_SCAN_TEMPLATE void OFL_SCAN_NAME(scan_pass)(OFL_SCAN_JOB *job, struct ofl_scan_plan plan,
                                                OFL_SCAN_VALUE *totals, enum ofl_scan_pass pass) {
    OFL_SCAN_IF_TILED if (plan.tiles_each) {
        OFL_SCAN_NAME(scan_tiles)(job, plan, totals, pass);
        return;
    }
    if (pass != OFL_SCAN_TOTALS) {
        OFL_SCAN_VALUE before = job->initial;
        for (size_t chunk = 0; chunk + 1 < plan.parts; chunk++) {
            OFL_SCAN_VALUE own = totals[chunk];
            totals[chunk] = before;
            before = chunk != 0 || plan.has_initial ? OFL_SCAN_COMBINE(job, before, own) : own;
        }
        totals[plan.parts - 1] = before;
    }
    OFL_SCAN_NAME(scan_chunks)(job, plan, totals, pass);
}

#undef OFL_SCAN_TEMPLATE
#undef OFL_SCAN_NAME
#undef OFL_SCAN_JOB
#undef OFL_SCAN_COPY_JOB
#undef OFL_SCAN_VALUE
#undef OFL_SCAN_IF_TILED
#undef OFL_SCAN_HAS_OUTPUT
#undef OFL_SCAN_ITEMS
#undef OFL_SCAN_READ
#undef OFL_SCAN_COMBINE
#undef OFL_SCAN_WRITE
