// The kernel's text becomes a function that takes its lane's number, so that
// a worker which is already on the device can call it (persistent_workers.c). That also keeps it from POCL's
// passes for work-groups, which in POCL 5 crash on some loops with early exits.
#if OFL_LANE_FUNCTION
OFL_KERNEL;
#if OFL_PERSISTENT_WORKERS
// OpenCL C cannot take a function's address, but it can take that of a variable with the same symbol.
extern __constant char ofl_run_lane_code __asm__("ofl_run_lane");
#endif

__kernel void ofl_kernel(OFL_KERNEL_PARAMETERS) {
    if (ofl_in_launch->groups == 0) {
#if OFL_PERSISTENT_WORKERS
        if (ofl_in_launch->notify)
            ofl_call_native(ofl_in_launch->notify, ofl_in_launch->server, 0);
#endif
        return;
    }
#if OFL_PERSISTENT_WORKERS
    ofl_in_launch->run_lane = (ulong)&ofl_run_lane_code;
#endif
    ofl_run_lane(ofl_in_launch, ofl_in_mailbox, ofl_in_partials, ofl_in_stacks, ofl_in_table, ofl_in_frames,
                 ofl_in_spill, get_global_id(0));
}
#endif
