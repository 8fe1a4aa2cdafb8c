// Lays out what follows a struct ofl_launch: slots, domains, copied parameters, and the domains' hash tables.

#include "libofl/base/sizes.h"
#include "libofl/execute/executor.h"

#include <string.h>

// A table is at most a quarter full, so that a lookup seldom takes a second probe however large the domain.
static uint64_t table_size(const struct kernel_domain *domain) {
    return power_of_two_above(4 * (uint64_t)domain->relocation_count);
}

static uint64_t first_table(const struct run *run) {
    const struct kernel *kernel = &run->program->kernel;
    return kernel->slots.count + kernel->domains.count + divide_up(run->parameter_bytes, sizeof(uint64_t));
}

// It has a word to spare, as struct ofl_copied_launch does.
size_t launch_bytes(const struct run *run) {
    const struct kernel *kernel = &run->program->kernel;
    uint64_t values = first_table(run);
    for (uint32_t k = 0; k < kernel->domains.count; k++)
        values += table_size(&kernel->domains.items[k]);
    return sizeof(struct ofl_launch) + (values + 1) * sizeof(uint64_t);
}

// If two functions have one address, the first is found. A weak function that is missing has none.
static void fill_table(uint64_t *table, const struct kernel_domain *domain, const uint64_t *relocations) {
    uint64_t size = table_size(domain);
    memset(table, 0, size * sizeof *table);
    for (uint32_t position = 0; position < domain->relocation_count; position++) {
        uint64_t address = relocations[domain->relocations[position]];
        uint32_t probe = OFL_DOMAIN_HASH(address);
        while (table[probe & (size - 1)])
            probe++;
        if (address)
            table[probe & (size - 1)] = address << OFL_DOMAIN_POSITION_BITS | position;
    }
}

void write_values(const struct run *run, struct ofl_launch *launch) {
    const struct kernel *kernel = &run->program->kernel;
    uint64_t *values = (uint64_t *)(launch + 1);
    for (uint32_t k = 0; k < kernel->slots.count; k++)
        values[k] = run->relocations[kernel->slots.items[k]];

    uint64_t *domains = values + kernel->slots.count;
    uint64_t table = first_table(run);
    for (uint32_t k = 0; k < kernel->domains.count; k++) {
        const struct kernel_domain *domain = &kernel->domains.items[k];
        domains[k] = table << 32 | (table_size(domain) - 1);
        fill_table(values + table, domain, run->relocations);
        table += table_size(domain);
    }
    if (run->parameter_bytes)
        memcpy(domains + kernel->domains.count, run->parameters, run->parameter_bytes);
}
