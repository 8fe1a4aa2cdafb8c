// An interpreter for the IR as `link` leaves it. It keeps its own stack of frames, and counts its steps.
#include "plugin/compiler/dry_run/dry_run.h"

#include "plugin/compiler/dry_run/arithmetic.h"
#include "plugin/compiler/dry_run/memory.h"
#include "plugin/compiler/passes/lower/arithmetic.h"
#include "plugin/compiler/passes/passes.h"

#include <string.h>

enum {
    // No iteration starts after the first number of steps, which take some tens of milliseconds.
    ENOUGH_STEPS = 2000000,
    MOST_STEPS = 20000000,
    MOST_ITERATIONS = 256,
    DEEPEST_CALL = 512,
    HEAP_HEADER = 64, // holds a block's size
};

struct frame {
    const struct ir_function *function;
    const struct ir_value *next;
    dry_value *values; // by id
    uint32_t capacity;
    uint32_t source; // its position in the request, or for a function that `link` made, its caller's
    uint64_t stack;  // as it was at the call
};

struct machine {
    struct module *module;
    const struct dry_run *work;
    const uint64_t *relocations;
    struct dry_memory memory;
    uint32_t *sources;        // by function id: the position in the request, plus one
    LIST(uint32_t) * callees; // by position in the request
    compile_edge_list *reached;
    struct frame *frames;
    uint32_t depth;
    LIST(dry_value) incoming;
    uint64_t stack;
    uint64_t heap;
    uint64_t steps;
};

static dry_value value_of(const struct machine *machine, const struct frame *frame,
                          const struct ir_value *value) {
    if (value->opcode == IR_CONSTANT)
        return (dry_value)value->bits[1] << 64 | value->bits[0];
    if (value->opcode == IR_RELOCATION)
        return machine->relocations[value->index];
    return value->opcode == IR_UNDEFINED ? 0 : frame->values[value->id];
}

static uint64_t take(uint64_t *top, uint64_t bytes, uint64_t alignment) {
    uint64_t address = round_up(*top, alignment ? alignment : 1);
    *top = address + (uint32_t)bytes;
    return address;
}

static void note_call(struct machine *machine, uint32_t caller, uint32_t callee) {
    for (uint32_t i = 0; i < machine->callees[caller].count; i++)
        if (machine->callees[caller].items[i] == callee)
            return;
    LIST_PUSH(machine->module->arena, machine->callees[caller], callee);
    LIST_PUSH(machine->module->arena, *machine->reached, {caller, callee});
}

// The caller sets the parameters.
static struct frame *push_frame(struct machine *machine, const struct ir_function *function) {
    struct frame *frame = &machine->frames[machine->depth];
    if (frame->capacity < function->value_count) {
        frame->capacity = 2 * function->value_count;
        frame->values = ARENA_NEW(machine->module->arena, dry_value, frame->capacity);
    }
    uint32_t own = machine->sources[function->id];
    uint32_t caller = machine->depth++ ? frame[-1].source : COMPILE_NONE;
    if (own && caller != COMPILE_NONE)
        note_call(machine, caller, own - 1);
    frame->function = function;
    frame->next = function->first->first;
    frame->source = own ? own - 1 : caller;
    frame->stack = machine->stack;
    for (uint32_t i = 0; i < function->slots.count; i++) {
        const struct ir_value *slot = function->slots.items[i];
        frame->values[slot->id] = take(&machine->stack, slot->size, slot->alignment);
    }
    return frame;
}

static void pop_frame(struct machine *machine, dry_value result) {
    struct frame *frame = &machine->frames[--machine->depth];
    machine->stack = frame->stack;
    if (machine->depth)
        frame[-1].values[frame[-1].next->previous->id] = result;
}

static void jump(struct machine *machine, struct frame *frame, const struct ir_value *end,
                 uint32_t successor) {
    const struct ir_block *target = end->blocks[successor];
    machine->incoming.count = 0;
    IR_FOR_PHIS (phi, target)
        LIST_PUSH(machine->module->arena, machine->incoming,
                  value_of(machine, frame, ir_incoming(phi, end->block)));
    frame->next = target->first;
    for (uint32_t i = 0; i < machine->incoming.count; i++, frame->next = frame->next->next)
        frame->values[frame->next->id] = machine->incoming.items[i];
}

static uint32_t case_for(const struct ir_value *choice, dry_value value) {
    for (uint32_t i = 1; i < choice->block_count; i++)
        if (choice->cases[i - 1].low <= value && value <= choice->cases[i - 1].high)
            return i;
    return 0;
}

static dry_value allocate(struct machine *machine, uint64_t old, uint64_t bytes) {
    uint64_t block = take(&machine->heap, HEAP_HEADER + bytes, HEAP_HEADER) + HEAP_HEADER;
    uint64_t kept = bytes;
    dry_write(&machine->memory, block - HEAP_HEADER, &bytes, sizeof bytes);
    if (old >= DRY_HEAP)
        dry_read(&machine->memory, &kept, old - HEAP_HEADER, sizeof kept);
    if (old)
        dry_copy(&machine->memory, block, old, kept < bytes ? kept : bytes);
    return block;
}

// Only allocation is followed. Any other call gives 0, which most functions give for success.
static dry_value call_host(struct machine *machine, const char *name, const dry_value *operands) {
    if (!name)
        return 0;
    if (!strcmp(name, "malloc") || !strncmp(name, "_Znwm", 5) || !strncmp(name, "_Znam", 5) ||
        !strcmp(name, "__cxa_allocate_exception"))
        return allocate(machine, 0, (uint64_t)operands[1]);
    if (!strcmp(name, "calloc"))
        return allocate(machine, 0, (uint64_t)(operands[1] * operands[2]));
    if (!strcmp(name, "realloc"))
        return allocate(machine, (uint64_t)operands[1], (uint64_t)operands[2]);
    if (!strcmp(name, "aligned_alloc") || !strcmp(name, "memalign"))
        return allocate(machine, 0, (uint64_t)operands[2]);
    if (strcmp(name, "posix_memalign") == 0) {
        dry_value block = allocate(machine, 0, (uint64_t)operands[3]);
        dry_write(&machine->memory, (uint64_t)operands[1], &block, sizeof(uint64_t));
    }
    return 0;
}

static dry_value call_runtime(struct machine *machine, const struct ir_value *call,
                              const dry_value *operands) {
    const struct module *module = machine->module;
    if (is_runtime(call, RUNTIME_DOMAIN_FIND)) {
        const struct kernel_domain *domain = &module->kernel->domains.items[(uint32_t)operands[0]];
        uint32_t position = 0;
        while (position < domain->relocation_count &&
               machine->relocations[domain->relocations[position]] != operands[1])
            position++;
        return position;
    }
    if (is_runtime(call, RUNTIME_ARGUMENT)) {
        uint64_t word = 0;
        uint64_t at = (uint64_t)operands[0] * sizeof word;
        uint64_t left = module->request->parameter_bytes - at;
        memcpy(&word, (const char *)machine->work->parameters + at, left < sizeof word ? left : sizeof word);
        return word;
    }
    if (is_runtime(call, RUNTIME_CHAIN))
        return machine->work->chain;
    return is_runtime(call, RUNTIME_ERRNO_ADDRESS) ? DRY_STACK : operands[0];
}

static dry_value access_memory(struct machine *machine, const struct ir_value *access,
                               const dry_value *operands) {
    struct dry_memory *memory = &machine->memory;
    uint64_t address = (uint64_t)operands[0];
    enum ir_type type = access->opcode == IR_STORE ? access->operands[1]->type : access->type;
    dry_value old = 0;
    if (access->opcode != IR_STORE)
        dry_read(memory, &old, address, ir_type_size(type));
    if (access->opcode == IR_LOAD || (access->opcode == IR_COMPARE_EXCHANGE && old != operands[1]))
        return old;
    dry_value stored = access->opcode == IR_ATOMIC_UPDATE ? dry_update(access->index, old, operands[1])
                                                          : operands[access->operand_count - 1];
    dry_write(memory, address, &stored, ir_type_size(type));
    return old;
}

static dry_value perform(struct machine *machine, const struct ir_value *instruction,
                         const dry_value *operands) {
    switch (instruction->opcode) {
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC_UPDATE:
    case IR_COMPARE_EXCHANGE:
        return access_memory(machine, instruction, operands);
    case IR_COPY:
        dry_copy(&machine->memory, (uint64_t)operands[0], (uint64_t)operands[1], (uint64_t)operands[2]);
        machine->steps += (uint32_t)operands[2] / 256;
        return 0;
    case IR_FILL:
        dry_fill(&machine->memory, (uint64_t)operands[0], (uint8_t)operands[1], (uint64_t)operands[2]);
        machine->steps += (uint32_t)operands[2] / 256;
        return 0;
    case IR_ALLOCATE:
        return take(&machine->stack, (uint64_t)operands[0], instruction->alignment);
    case IR_STACK_SAVE:
        return machine->stack;
    case IR_STACK_RESTORE:
        machine->stack = (uint64_t)operands[0];
        return 0;
    case IR_HOST_CALL:
        return call_host(machine, instruction->name, operands);
    case IR_RUNTIME:
        return call_runtime(machine, instruction, operands);
    default:
        return instruction->opcode <= IR_INTRINSIC ? dry_compute(instruction, operands) : 0;
    }
}

static void step(struct machine *machine) {
    struct frame *frame = &machine->frames[machine->depth - 1];
    const struct ir_value *instruction = frame->next;
    frame->next = instruction->next;
    if (instruction->opcode == IR_INVOKE) {
        struct frame *callee = push_frame(machine, instruction->callee);
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            callee->values[instruction->callee->parameters.items[i]->id] =
                value_of(machine, frame, instruction->operands[i]);
        return;
    }
    dry_value operands[MOST_DRY_OPERANDS + 1] = {0}; // and a host call's target
    for (uint32_t i = 0; i < instruction->operand_count && i <= MOST_DRY_OPERANDS; i++)
        operands[i] = value_of(machine, frame, instruction->operands[i]);
    if (instruction->next)
        frame->values[instruction->id] = perform(machine, instruction, operands);
    else if (instruction->opcode == IR_RETURN)
        pop_frame(machine, operands[0]);
    else if (instruction->opcode == IR_SWITCH)
        jump(machine, frame, instruction, case_for(instruction, operands[0]));
    else if (instruction->block_count)
        jump(machine, frame, instruction, instruction->opcode == IR_BRANCH && !operands[0]);
    else
        machine->depth = 0; // a failure, or the code after a throw
}

// Null arguments stand for none.
static void run(struct machine *machine, const struct ir_function *function, const void *arguments,
                uint32_t argument_count) {
    machine->depth = 0;
    machine->stack = DRY_STACK + sizeof(dry_value); // after errno
    machine->memory.has_failed = false;
    struct frame *frame = push_frame(machine, function);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const struct ir_value *parameter = function->parameters.items[i];
        dry_value *value = &frame->values[parameter->id];
        *value = i < argument_count ? 0 : take(&machine->stack, sizeof *value, sizeof *value);
        if (i < argument_count)
            memcpy(value, (const char *)arguments + i * sizeof *value, ir_type_size(parameter->type));
    }
    while (machine->depth && machine->depth < DEEPEST_CALL && !machine->memory.has_failed &&
           machine->steps++ < MOST_STEPS)
        step(machine);
}

// After the first iteration, which often sets things up, the multiples of the golden ratio spread the samples
// evenly however few there is time for.
static void run_iterations(struct machine *machine) {
    const uint64_t *counts = machine->work->counts;
    uint64_t total = counts[0] * counts[1] * counts[2];
    for (uint64_t k = 0; k < total && k < MOST_ITERATIONS && machine->steps < ENOUGH_STEPS; k++) {
        uint64_t spread = (uint64_t)((dry_value)(k * UINT64_C(0x9e3779b97f4a7c15)) * total >> 64);
        uint64_t number = total <= MOST_ITERATIONS ? k : spread;
        const dry_value indices[] = {number % counts[0], number / counts[0] % counts[1],
                                     number / counts[0] / counts[1]};
        run(machine, machine->module->root, indices, 3);
    }
}

// A lane's lasting variables have no memory before its kernel runs.
static const uint64_t *bind_relocations(struct machine *machine) {
    const struct compile_request *request = machine->module->request;
    uint64_t *relocations = arena_copy(machine->module->arena, machine->work->relocations,
                                       request->relocation_count * sizeof *relocations);
    for (uint32_t i = 0; i < request->lane_variable_count; i++)
        if (request->lane_variables[i].storage == LANE_MEMORY_LASTING)
            relocations[request->lane_variables[i].relocation] =
                (uint64_t)allocate(machine, 0, request->lane_variables[i].size);
    return relocations;
}

// A block that is no loop may do each thing once, so that a later kernel would come too late.
static bool is_large(const struct module *module) {
    uint64_t size = program_size(module);
    return size > (uint64_t)LARGEST_WHOLE_PROGRAM * (module->options->is_loop ? 1 : 4);
}

bool dry_run(struct arena *arena, const struct compile_request *request, const struct dry_run *work,
             compile_edge_list *reached) {
    struct compile_result result = {0};
    struct module module = {.arena = arena,
                            .request = request,
                            .options = &request->options,
                            .result = &result,
                            .kernel = &result.kernel};
    struct ir_function *const *linked = link_whole_program(&module);
    if (result.problems.count || !is_large(&module))
        return false;
    wrap_entry(&module);
    IR_FOR_FUNCTIONS (function, &module)
        replace_math_calls(function);

    struct machine machine = {
        .module = &module, .work = work, .memory = {arena, work}, .reached = reached, .heap = DRY_HEAP};
    machine.relocations = bind_relocations(&machine);
    machine.frames = ARENA_NEW(arena, struct frame, DEEPEST_CALL);
    machine.callees = arena_allocate(arena, request->function_count * sizeof *machine.callees);
    machine.sources = ARENA_NEW(arena, uint32_t, module.functions.count);
    for (uint32_t i = 0; i < request->function_count; i++)
        if (linked[i])
            machine.sources[linked[i]->id] = i + 1;
    if (!work->operands)
        run_iterations(&machine);
    else if (linked[work->function])
        run(&machine, linked[work->function], work->operands, work->operand_count);
    return true;
}
