// The optimisations of NVIDIA's back end act unless they are turned off. What the host decides needs no GPU.
#include "libofl/execute/backends.h"
#include "libofl/execute/nvidia/persistent_kernel.h"
#include "tap.h"

static struct arena arena;

static const char *options_for(uint32_t disabled, uint32_t most_registers) {
    const struct kernel kernel = {.traits.size = KERNEL_LARGE};
    const struct run_settings settings = {.disabled = disabled};
    const struct kernel_variant variant = {
        .kernel = &kernel, .settings = &settings, .most_registers = most_registers};
    return nvidia_backend.build_options(&arena, &variant);
}

static const char *options_for_small(bool has_inner_loop) {
    const struct kernel kernel = {.traits = {.size = KERNEL_SMALL, .has_inner_loop = has_inner_loop}};
    const struct run_settings settings = {0};
    const struct kernel_variant variant = {
        .kernel = &kernel, .settings = &settings, .cache = OFFLOAD_CACHE_PAGED};
    return nvidia_backend.build_options(&arena, &variant);
}

// Whether the last of some short slices, each straight after the one before, gets a kernel that will stay.
static bool opens_after(int slices, uint32_t disabled) {
    static char commands[1024];
    struct persistent_kernel persistent = {
        .commands = {.memory = (cl_mem)commands, .host = commands, .bytes = sizeof commands}};
    struct nvidia_program own = {.persistent_kernel = (cl_kernel)&own};
    struct executor_program executor = {.backend_state = &own};
    struct program program = {.executor = &executor};
    const struct run_settings settings = {.disabled = disabled};
    const struct device device = {.compute_units = 1};
    struct run run = {.program = &program, .settings = &settings};
    struct run_resources resources = {.has_clear_progress = true, .backend_state = &persistent};
    struct ofl_launch launch = {.groups = 1};
    struct execution execution = {
        .run = &run, .device = &device, .plan.group_size = 64, .resources = &resources, .launch = &launch};
    for (int i = 0; i < slices; i++) {
        persistent.began_at = persistent.ended_at = NEVER;
        persistent_kernel_offer(&execution);
    }
    return persistent.is_open;
}

int main(void) {
    tap_ok(strstr(options_for(0, 0), "maxrregcount"), "a large kernel's registers are limited");
    tap_same_text(options_for(0, 48), " -cl-nv-maxrregcount=48", "a trial can set another limit");
    tap_same_text(options_for(OPTIMISATION_REGISTER_CAPS, 48), "", "limits can be turned off");
    tap_same_text(options_for_small(false), " -cl-nv-maxrregcount=32", "a small kernel gets few");
    tap_same_text(options_for_small(true), " -cl-nv-maxrregcount=64", "but not if it has a loop");
    tap_ok(!opens_after(1, 0), "one slice gets the plain kernel");
    tap_ok(opens_after(2, 0), "a second gets the persistent one");
    tap_ok(!opens_after(2, OPTIMISATION_PERSISTENT_KERNEL), "unless that is turned off");
    arena_release(&arena);
    return tap_done();
}
