// The kernels of self_test.c. Each loop has a bound, whatever the host does.

// As in self_test.c.
struct trial {
    ulong address;
    ulong wide_total;
    uint total;
    uint trips;
    uint random;
    uint padding;
    ulong products[64];
    uchar bytes[64];
};

static uint step_randomly(uint random) {
    return random * 1664525 + (random >> 7) + 1;
}

// What generated code leans on: 64-bit arithmetic, addresses as numbers, stores of bytes, atomics and
// barriers.
__kernel void ofl_try_basics(__global struct trial *trial) {
    __local uint shared[64];
    uint lane = get_global_id(0);
    shared[get_local_id(0)] = lane;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint neighbour = shared[(get_local_id(0) + 1) % get_local_size(0)];
    trial->products[lane] = trial->products[lane] * 0x9e3779b97f4a7c15ul / 7 + neighbour;
    *(__global uchar *)((ulong)trial->bytes + lane) = lane + 1;
    atomic_add(&trial->total, lane);
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    atom_add((volatile __global ulong *)&trial->wide_total, (ulong)lane << 31);
#endif
    if (lane != 0)
        return;
    trial->address = (ulong)trial;
    uint trips = 0;
    uint random = 0;
    for (uint wanted = trial->trips; trips < wanted && random != UINT_MAX; trips++)
        random = step_randomly(random);
    trial->trips = trips;
    trial->random = random;
}

// Calls, and looks for the answer at most words[2] times.
__kernel void ofl_try_talking(volatile __global uint *words) {
    words[0] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    for (uint left = words[2]; left && !words[1]; left--)
        continue;
    words[3] = words[1];
    ((volatile __global ulong *)words)[2] = (ulong)words;
}
