// Copies the stacks of calling lanes between the device and the addresses that their locals appear to have.
//
// A thread that was given a local's address may write it between two calls, so after the first copy only the
// bytes that the lane changed are stored. A work-group's variables are at the start of its first lane's
// stack, where other lanes may be changing them too, so only the bytes that the host changed go back.

#include "libofl/execute/stack_copies.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/sizes.h"

#include <string.h>

// Offsets, which are the same in the device's buffer, in the host's range and in its twin.
struct extent {
    size_t begin;
    size_t end;
};

enum arrival_kind { ARRIVAL_WHOLE, ARRIVAL_CHANGES };
enum { MOST_ARRIVALS = 256 };

struct arrival {
    enum arrival_kind kind;
    size_t offset;
    const char *staged;
    size_t bytes;
};

struct arrivals {
    struct execution *execution;
    size_t count;
    struct arrival items[MOST_ARRIVALS];
};

static size_t lane_of(const struct execution *execution, const struct call *call) {
    return call->request - cells_of(execution) - OFL_MISS_CELLS;
}

static struct call *first_of_group(const struct execution *execution, struct call *call) {
    return call - lane_of(execution, call) % execution->plan.group_size;
}

static struct extent group_variables(const struct execution *execution, const struct call *call) {
    const struct kernel_traits *traits = &execution->run->program->kernel.traits;
    size_t first_lane = round_down(lane_of(execution, call), execution->plan.group_size);
    size_t begin = first_lane * execution->plan.lane_stack_bytes + OFL_LANE_STATE_BYTES;
    return (struct extent){begin, begin + (traits->is_grouped ? traits->stack_bytes : 0)};
}

static struct extent own_stack(const struct execution *execution, const struct call *call) {
    size_t stack = lane_of(execution, call) * execution->plan.lane_stack_bytes;
    size_t begin = larger(stack + OFL_LANE_STATE_BYTES, group_variables(execution, call).end);
    size_t top = round_up(call->request->extent - execution->launch->locals, sizeof(uint64_t));
    return (struct extent){begin, clamp(top, begin, stack + execution->plan.lane_stack_bytes)};
}

static char *twin_at(const struct execution *execution, size_t offset) {
    return execution->resources->locals + execution->launch->locals_bytes + offset;
}

static void deliver(struct arrivals *arrivals) {
    struct execution *execution = arrivals->execution;
    channel_finish(&execution->resources->channel);
    for (const struct arrival *item = arrivals->items; item < arrivals->items + arrivals->count; item++) {
        char *locals = execution->resources->locals + item->offset;
        if (item->kind == ARRIVAL_CHANGES)
            store_changes(locals, item->staged, twin_at(execution, item->offset), item->bytes);
        else
            memcpy(locals, item->staged, item->bytes);
        memcpy(twin_at(execution, item->offset), item->staged, item->bytes);
        execution->run->counters.bytes_to_host += item->bytes;
    }
    arrivals->count = 0;
}

static void receive(struct arrivals *arrivals, struct extent extent, enum arrival_kind kind) {
    struct run_resources *resources = arrivals->execution->resources;
    for (size_t at = extent.begin; at < extent.end; at += CHANNEL_BYTES) {
        size_t bytes = smaller(extent.end - at, CHANNEL_BYTES);
        if (arrivals->count == MOST_ARRIVALS || !channel_has_room(&resources->channel, bytes))
            deliver(arrivals);
        const char *staged = channel_receive(&resources->channel, &resources->stacks, at, bytes);
        arrivals->items[arrivals->count++] = (struct arrival){kind, at, staged, bytes};
    }
}

static void receive_own(struct arrivals *arrivals, struct call *call, struct extent stack) {
    size_t middle = clamp(call->copied_end, stack.begin, stack.end);
    receive(arrivals, (struct extent){stack.begin, middle}, ARRIVAL_CHANGES);
    receive(arrivals, (struct extent){middle, stack.end}, ARRIVAL_WHOLE);
    call->copied_end = larger(call->copied_end, stack.end);
}

void locals_to_host(struct execution *execution, struct call *calls) {
    struct arrivals arrivals = {.execution = execution};
    uint32_t batch = ++execution->call_batches;
    for (struct call *call = calls; call; call = call->next) {
        struct call *first = first_of_group(execution, call);
        if (first->group_batch != batch)
            receive(&arrivals, group_variables(execution, call),
                    first->group_batch ? ARRIVAL_CHANGES : ARRIVAL_WHOLE);
        first->group_batch = batch;
        receive_own(&arrivals, call, own_stack(execution, call));
    }
    deliver(&arrivals);
    channel_check(&execution->resources->channel, &execution->run->failure);
}

static void send(struct execution *execution, size_t offset, const char *from, size_t bytes) {
    channel_send(&execution->resources->channel, &execution->resources->stacks, offset, from, bytes);
    execution->run->counters.bytes_to_device += bytes;
}

// Each byte is read once, since another call may be writing it.
static void send_changes(struct execution *execution, struct extent extent) {
    const volatile char *locals = execution->resources->locals;
    char *twin = twin_at(execution, 0);
    for (size_t at = extent.begin; at < extent.end; at++) {
        size_t begin = at;
        for (char byte; at < extent.end && (byte = locals[at]) != twin[at]; at++)
            twin[at] = byte;
        if (at > begin)
            send(execution, begin, twin + begin, at - begin);
    }
}

void locals_to_device(struct execution *execution, struct call *calls) {
    uint32_t batch = ++execution->call_batches;
    for (struct call *call = calls; call; call = call->next) {
        struct call *first = first_of_group(execution, call);
        if (first->group_batch != batch)
            send_changes(execution, group_variables(execution, call));
        first->group_batch = batch;
        struct extent stack = own_stack(execution, call);
        size_t bytes = stack.end - stack.begin;
        send(execution, stack.begin,
             memcpy(twin_at(execution, stack.begin), execution->resources->locals + stack.begin, bytes),
             bytes);
    }
    channel_check(&execution->resources->channel, &execution->run->failure);
}

void stacks_to_host(struct execution *execution, struct call *calls) {
    struct arrivals arrivals = {.execution = execution};
    size_t lane_bytes = execution->plan.lane_stack_bytes;
    for (struct call *call = calls; call; call = call->next) {
        size_t stack = lane_of(execution, call) * lane_bytes;
        size_t begin = stack + OFL_LANE_STATE_BYTES;
        size_t end = larger(call->copied_end, begin + execution->run->program->kernel.traits.stack_bytes);
        size_t word = call->request->address - execution->launch->locals;
        end = round_up(word - stack < lane_bytes ? larger(end, word + call->request->extent) : end,
                       sizeof(uint64_t));
        receive_own(&arrivals, call, (struct extent){begin, smaller(end, stack + lane_bytes)});
    }
    deliver(&arrivals);
}

void stacks_to_device(struct execution *execution, const struct call *calls) {
    for (const struct call *call = calls; call; call = call->next) {
        size_t begin = lane_of(execution, call) * execution->plan.lane_stack_bytes + OFL_LANE_STATE_BYTES;
        send_changes(execution, (struct extent){begin, call->copied_end});
    }
    channel_check(&execution->resources->channel, &execution->run->failure);
}
