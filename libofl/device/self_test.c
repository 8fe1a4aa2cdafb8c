// Builds self_test.cl, runs its two kernels, and compares what they leave with what they should.
#include "libofl/device/self_test.h"

#include "libofl/base/futex.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"
#include "libofl/device/devices.h"
#include "libofl/device/own_programs.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

extern const char embedded_libofl_device_self_test_cl[];

enum {
    LANES = 64,
    // Mesa's software device ends any loop after 65,535.
    TRIPS = 70000,
    // Each is about a quarter of a second: a GPU reads across a bus.
    LOOKS_OF_A_GPU = 1 << 17,
    LOOKS_OF_A_CPU = 1 << 29,
    MOST_TALKS = 3,
};

// As in self_test.cl.
struct trial {
    uint64_t address;
    uint64_t wide_total;
    uint32_t total;
    uint32_t trips;
    uint32_t random;
    uint32_t padding;
    uint64_t products[LANES];
    uint8_t bytes[LANES];
};

struct talk {
    _Atomic uint32_t call;
    _Atomic uint32_t answer;
    uint32_t looks;
    uint32_t heard;
    uint64_t address;
};

struct tester {
    const struct device *device;
    struct verdict *verdict;
    struct failure failure;
    cl_program program;
    cl_mem memory; // for the kernel that is to run
    atomic_bool has_ended;
};

static bool run(struct tester *tester, const char *name, size_t lanes, size_t group_size) {
    cl_command_queue queue = tester->device->transfers;
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(tester->program, name, &status);
    if (status == CL_SUCCESS)
        status = clSetKernelArg(kernel, 0, sizeof(cl_mem), &tester->memory);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &lanes, &group_size, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clFinish(queue);
    if (kernel)
        clReleaseKernel(kernel);
    return check_status(&tester->failure, status, "run a small kernel");
}

static uint64_t first_product(uint32_t lane) {
    return (uint64_t)lane << 40 | 12345;
}

static bool run_basics(struct tester *tester, struct trial *trial, size_t group_size) {
    const struct device *device = tester->device;
    *trial = (struct trial){.trips = TRIPS};
    for (uint32_t lane = 0; lane < LANES; lane++)
        trial->products[lane] = first_product(lane);
    cl_int status = CL_SUCCESS;
    tester->memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof *trial,
                                    trial, &status);
    if (!check_status(&tester->failure, status, "create a buffer"))
        return false;
    if (run(tester, "ofl_try_basics", LANES, group_size))
        check_status(&tester->failure,
                     clEnqueueReadBuffer(device->transfers, tester->memory, CL_TRUE, 0, sizeof *trial, trial,
                                         0, NULL, NULL),
                     "read a buffer");
    clReleaseMemObject(tester->memory);
    return !tester->failure.code;
}

// Null if nothing is wrong.
static const char *fault_in(const struct trial *trial, uint32_t group_size) {
    if (!trial->address)
        return "a kernel that the driver reported as done had not run";
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t neighbour = lane - lane % group_size + (lane + 1) % group_size;
        if (trial->products[lane] != first_product(lane) * UINT64_C(0x9e3779b97f4a7c15) / 7 + neighbour)
            return "64-bit arithmetic or a barrier gave a wrong result";
        if (trial->bytes[lane] != lane + 1)
            return "a store of one byte was lost";
    }
    uint32_t random = 0;
    for (uint32_t trip = 0; trip < smaller(trial->trips, TRIPS); trip++)
        random = random * 1664525 + (random >> 7) + 1;
    if (trial->random != random || trial->trips < TRIPS / 2)
        return "a loop gave a wrong result";
    return trial->total == LANES * (LANES - 1) / 2 ? NULL : "an atomic addition was lost";
}

static void test_basics(struct tester *tester) {
    struct verdict *verdict = tester->verdict;
    uint32_t group_size = smaller(LANES / 2, power_of_two_below(tester->device->largest_group));
    struct trial trial;
    tester->program =
        build_own_program(tester->device, embedded_libofl_device_self_test_cl, &tester->failure);
    if (!tester->program || !run_basics(tester, &trial, group_size))
        return;
    const char *fault = fault_in(&trial, group_size);
    snprintf(verdict->fault, sizeof verdict->fault, "%s", fault ? fault : "");
    verdict->features |= fault ? 0 : FEATURE_OPENCL_1_2;
    if (device_has_extension(tester->device, "cl_khr_int64_base_atomics") &&
        trial.wide_total == (uint64_t)trial.total << 31)
        verdict->features |= FEATURE_WIDE_ATOMICS;
    verdict->longest_loop = trial.trips < TRIPS ? trial.trips : 0;
}

// Some drivers run a kernel only inside the call that waits for it.
static void run_talking(void *argument) {
    struct tester *tester = argument;
    run(tester, "ofl_try_talking", 1, 1);
    tester->has_ended = true;
}

// Returns false if the kernel's call came, but too late: the host may have been kept from answering.
static bool talk_once(struct tester *tester, struct talk *talk) {
    talk->call = talk->answer = talk->heard = 0;
    talk->looks = tester->device->is_gpu ? LOOKS_OF_A_GPU : LOOKS_OF_A_CPU;
    tester->has_ended = false;
    if (!start_task(run_talking, tester))
        return false;
    while (!tester->has_ended) {
        if (talk->call)
            talk->answer = 1;
        sched_yield();
    }
    tester->verdict->features |= talk->heard ? FEATURE_LIVE_MEMORY : 0;
    tester->verdict->features |= talk->heard && talk->address == (uintptr_t)talk ? FEATURE_HOST_ADDRESSES : 0;
    return talk->heard || !talk->call;
}

static bool test_talking(struct tester *tester) {
    struct buffer buffer = {0};
    if (!buffer_reserve(&buffer, tester->device, BUFFER_SHARED, sizeof(struct talk), &tester->failure))
        return false;
    tester->memory = buffer.memory;
    bool is_sure = false;
    for (uint32_t k = 0; k < MOST_TALKS && !is_sure; k++)
        is_sure = talk_once(tester, (struct talk *)buffer.host);
    buffer_release(&buffer);
    return is_sure;
}

bool self_test(const struct device *device, struct verdict *verdict) {
    *verdict = (struct verdict){0};
    struct tester tester = {.device = device, .verdict = verdict};
    test_basics(&tester);
    if (tester.failure.code)
        snprintf(verdict->fault, sizeof verdict->fault, "%.150s", tester.failure.message);
    bool may_talk = verdict->features & FEATURE_OPENCL_1_2 && device_can(device, LIVE_HOST_MEMORY);
    bool is_sure = !may_talk || test_talking(&tester);
    if (tester.program)
        clReleaseProgram(tester.program);
    return is_sure && !tester.failure.code;
}
