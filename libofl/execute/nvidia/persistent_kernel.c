// The host's half of persistent_kernel.cl. Each slice has a sequence number. The host writes a command for
// it, and the kernel answers that it has taken it or has closed.

#include "libofl/execute/nvidia/persistent_kernel.h"
#include "libofl/base/sizes.h"

#include <string.h>

#define LONGEST_GAP (30 * MICROSECOND)
#define LONGEST_SLICE (150 * MICROSECOND)
// Other kernels get their chance this often.
#define LONGEST_LIFE (2 * MILLISECOND)
#define LONGEST_SPIN MILLISECOND

enum {
    // All groups must be on the device at once. If they are not, the kernel closes before its slice ends.
    MOST_LANES_A_UNIT = 1024,
    MOST_UNUSED_IN_A_ROW = 4,
    // The first group copies the command, and a small one would be slow to.
    SMALLEST_GROUP = 32,
};

static struct ofl_commands *commands_of(const struct persistent_kernel *persistent) {
    return (struct ofl_commands *)persistent->commands.host;
}

// Remembers the slice for the next, and returns whether the last one's kernel could run it.
static bool repeats_last_slice(const struct execution *execution) {
    struct run_resources *resources = execution->resources;
    struct persistent_kernel *persistent = resources->backend_state;
    const cl_mem buffers[] = {resources->launch.memory, resources->mailbox.memory, resources->partials.memory,
                              resources->stacks.memory};
    bool repeats = persistent->program == execution->run->program &&
                   persistent->groups == execution->launch->groups &&
                   persistent->group_size == execution->plan.group_size &&
                   memcmp(persistent->buffers, buffers, sizeof buffers) == 0;
    persistent->program = execution->run->program;
    persistent->groups = execution->launch->groups;
    persistent->group_size = execution->plan.group_size;
    memcpy(persistent->buffers, buffers, sizeof buffers);
    return repeats;
}

static bool suits_persistent_kernel(const struct execution *execution) {
    const struct nvidia_program *program = execution->run->program->executor->backend_state;
    const struct persistent_kernel *persistent = execution->resources->backend_state;
    return program->persistent_kernel &&
           !(execution->run->settings->disabled & OPTIMISATION_PERSISTENT_KERNEL) &&
           program->unused_in_a_row < MOST_UNUSED_IN_A_ROW && execution->resources->has_clear_progress &&
           persistent->group_size >= SMALLEST_GROUP &&
           persistent->groups * persistent->group_size <=
               execution->device->compute_units * MOST_LANES_A_UNIT &&
           persistent->ended_at - persistent->began_at < LONGEST_SLICE;
}

// The kernel may have lost the device to another process, or died.
static bool is_command_taken(const struct execution *execution) {
    const struct persistent_kernel *persistent = execution->resources->backend_state;
    struct ofl_commands *commands = commands_of(persistent);
    memcpy(commands + 1, execution->launch, execution->launch_bytes);
    __atomic_store_n(&commands->command, OFL_TAKEN(persistent->sequence), __ATOMIC_RELEASE);
    int64_t end = clock_now() + LONGEST_SPIN;
    while (__atomic_load_n(&commands->answer, __ATOMIC_ACQUIRE) < OFL_TAKEN(persistent->sequence) &&
           clock_now() < end)
        __builtin_ia32_pause();
    if (__atomic_load_n(&commands->answer, __ATOMIC_ACQUIRE) < OFL_TAKEN(persistent->sequence))
        clFinish(execution->resources->queue);
    uint64_t answer = __atomic_load_n(&commands->answer, __ATOMIC_ACQUIRE);
    return OFL_WAS_TAKEN(answer, persistent->sequence);
}

bool persistent_kernel_offer(struct execution *execution) {
    struct persistent_kernel *persistent = execution->resources->backend_state;
    struct nvidia_program *program = execution->run->program->executor->backend_state;
    int64_t now = clock_now();
    bool is_wanted = repeats_last_slice(execution) && suits_persistent_kernel(execution) &&
                     now - persistent->ended_at < LONGEST_GAP;
    persistent->began_at = now;
    execution->launch->sequence = ++persistent->sequence;
    if (persistent->is_open && is_wanted && now - persistent->opened_at < LONGEST_LIFE) {
        bool is_taken = is_command_taken(execution);
        program->unused_in_a_row = is_taken ? 0 : program->unused_in_a_row + 1;
        if (is_taken)
            return true;
    } else if (persistent->is_open) {
        __atomic_store_n(&commands_of(persistent)->command, OFL_CLOSED(persistent->sequence),
                         __ATOMIC_RELEASE);
    }
    struct failure ignored = {0};
    persistent->is_open =
        is_wanted && buffer_reserve(&persistent->commands, execution->device, BUFFER_SHARED,
                                    sizeof(struct ofl_commands) + execution->launch_bytes, &ignored);
    persistent->opened_at = now;
    return false;
}

void persistent_kernel_close(struct persistent_kernel *persistent) {
    persistent->sequence++;
    if (persistent->is_open)
        __atomic_store_n(&commands_of(persistent)->command, OFL_CLOSED(persistent->sequence),
                         __ATOMIC_RELEASE);
    persistent->is_open = false;
    persistent->program = NULL;
}
