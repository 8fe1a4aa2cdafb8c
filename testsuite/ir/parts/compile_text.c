// Compiles IR text as libofl would a block, and prints the IR after each pass and then the kernel.
//
//   compile_text FILE cpu|gpu [OPTION=NUMBER|reduction=WORD|no-PASS]...
//
// The first function is the entry. A symbol that names another function is linked to it, and a function with
// a key is in the domain. A thread-local symbol becomes a variable of each lane's. If PASS is not an optional
// one, nothing is printed.
#include "plugin/compiler/compile.h"
#include "plugin/compiler/ir/forms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARAMETER_BYTES = 32 };

static struct arena arena;
static ir_string_list relocations;
static LIST(struct lane_variable) lane_variables;
static LIST(uint32_t) reductions;

static _Noreturn void give_up(const char *what, const char *detail) {
    fprintf(stderr, "%s: %s\n", what, detail);
    exit(EXIT_FAILURE);
}

static struct compile_options options_for(const char *device) {
    struct compile_options options = {.is_loop = 1, .dimensions = 1, .defers_sums = 1, .verify = 1};
    bool is_gpu = strcmp(device, "gpu") == 0;
    options.has_warps = options.fills_groups = options.maps_ranges = options.finds_ranges = is_gpu;
    options.shares_memory = options.runs_host_code = !is_gpu;
    options.vector_lanes = is_gpu ? 1 : 16;
    options.scratch_bytes = is_gpu ? 32768 : 0;
    options.assumptions = ASSUME_MANY_ITERATIONS | (is_gpu ? ASSUME_HOST_LOADS | ASSUME_NO_LOOKUPS : 0);
    return options;
}

static void set_option(struct compile_options *options, const char *word) {
#define OPTION(name)                                                \
    if (strncmp(word, #name "=", strlen(#name "=")) == 0) {         \
        options->name = strtoul(word + strlen(#name "="), NULL, 0); \
        return;                                                     \
    }
    OPTION(check_only)
    OPTION(assumptions)
    OPTION(finds_ranges)
    OPTION(float_mode)
    OPTION(has_probes)
    OPTION(heeds_weights)
    OPTION(lacks_double)
    OPTION(lacks_subnormals)
    OPTION(rounds_loosely)
    OPTION(suspends)
    OPTION(vector_lanes)
    if (strncmp(word, "reduction=", strlen("reduction=")) == 0) {
        LIST_PUSH(&arena, reductions, strtoul(word + strlen("reduction="), NULL, 0));
        return;
    }
    for (uint32_t i = 0; compile_optional_pass(i); i++) {
        if (strcmp(word, arena_format(&arena, "no-%s", compile_optional_pass(i))) == 0) {
            options->disabled_passes |= UINT64_C(1) << i;
            return;
        }
    }
    if (strncmp(word, "no-", strlen("no-")) == 0)
        exit(EXIT_SUCCESS);
    give_up("unknown option", word);
}

static uint32_t relocation_of(const char *name) {
    for (uint32_t i = 0; i < relocations.count; i++)
        if (strcmp(relocations.items[i], name) == 0)
            return i;
    LIST_PUSH(&arena, relocations, name);
    return relocations.count - 1;
}

static struct compile_symbol link_symbol(const ir_function_list *functions, const struct ir_symbol *symbol) {
    struct compile_symbol linked = {relocation_of(symbol->name), COMPILE_NONE, .readable_bytes = 8};
    for (uint32_t i = 0; i < functions->count; i++)
        if (strcmp(functions->items[i]->name, symbol->name) == 0)
            linked.function = i;
    if (symbol->kind == IR_SYMBOL_THREAD_LOCAL) {
        struct lane_variable variable = {
            4, 4, 4, linked.relocation, relocation_of("changed"), LANE_MEMORY_STACK};
        LIST_PUSH(&arena, lane_variables, variable);
    }
    return linked;
}

static struct compile_function link_function(const ir_function_list *functions,
                                             const struct ir_function *function) {
    const char *fault = ir_verify(function);
    if (fault)
        give_up(function->name, fault);
    struct text code = {0};
    ir_encode(&arena, &code, function);
    struct compile_symbol *symbols = ARENA_NEW(&arena, struct compile_symbol, function->symbols.count);
    for (uint32_t i = 0; i < function->symbols.count; i++)
        symbols[i] = link_symbol(functions, &function->symbols.items[i]);
    return (struct compile_function){
        (const uint8_t *)code.bytes, code.length, symbols, function->symbols.count,
        .domain_relocation = function->keys.count ? relocation_of(function->name) : COMPILE_NONE};
}

static ir_function_list read_functions(const char *path) {
    static char *text; // the IR points into it
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0 || fclose(file))
        give_up("cannot read", path);
    ir_function_list functions = {0};
    const char *fault = ir_parse(&arena, text, &functions);
    if (fault)
        give_up(path, fault);
    return functions;
}

int main(int argc, char **argv) {
    if (argc < 3)
        give_up("usage", "compile_text FILE cpu|gpu [OPTION=NUMBER|no-PASS]...");
    struct compile_request request = {
        .parameter_bytes = PARAMETER_BYTES, .options = options_for(argv[2]), .dump_after = "all"};
    for (int i = 3; i < argc; i++)
        set_option(&request.options, argv[i]);
    ir_function_list functions = read_functions(argv[1]);
    struct compile_function *linked = ARENA_NEW(&arena, struct compile_function, functions.count);
    struct text input = {0};
    for (uint32_t i = 0; i < functions.count; i++) {
        linked[i] = link_function(&functions, functions.items[i]);
        ir_print(&arena, &input, functions.items[i]);
    }
    request.functions = linked;
    request.reductions = reductions.items;
    request.reduction_count = reductions.count;
    request.function_count = functions.count;
    request.relocation_count = relocations.count;
    request.lane_variables = lane_variables.items;
    request.lane_variable_count = lane_variables.count;

    struct compile_result result;
    if (!compile_kernel(&arena, &request, &result))
        give_up(argv[1], "out of memory");
    printf("; after parsing\n%s%s; after emitting\n", input.bytes, result.dump.bytes);
    for (uint32_t i = 0; i < result.problems.count; i++)
        printf("problem: %s\n", result.problems.items[i].message);
    fputs(result.kernel.source ? result.kernel.source : "", stdout);
    return 0;
}
