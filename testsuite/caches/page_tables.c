// A large array that has long been unchanged, and then loses pages, page tables or its tracking between
// launches.
//
// test-flags: -D_GNU_SOURCE
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy NO_PRIVILEGE=1
#include "expect.h"
#include "restricted_linux.h"

#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, TABLE = 512 * PAGE, TABLES = 6, BYTES = TABLES * TABLE, STEP = 64 };
enum { USE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
enum change { STORE, DROP_PAGE, DROP_TABLE, MAP_ANEW, MOVE, RIVAL_TRACKER, CHANGES };

static long sum_by_range(const char *bytes, long count) {
    long sum = 0;
    __offload_for (long k = 0; k < count; k++)
        __reduce(+ : sum) sum += bytes[k];
    return sum;
}

// The second index depends on the data, so the kernel has lookups.
static long sum_by_lookups(const char *bytes, long count) {
    long sum = 0;
    __offload_for (long k = 0; k < count / STEP; k++)
        __reduce(+ : sum) sum += bytes[k * STEP] ? bytes[k * STEP + (long)bytes[k * STEP] / 100] : 0;
    return sum * STEP;
}

// As a program that watches its own writes does, in the mode that the runtime uses. Older Linux has none.
static void protect_with_own_tracker(char *table) {
    enum { PROTECTS_ASYNCHRONOUSLY = 1 << 15 };
    int faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    struct uffdio_range range = {(uintptr_t)table, TABLE};
    if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API, PROTECTS_ASYNCHRONOUSLY, 0}) != 0)
        return;
    EXPECT(ioctl(faults, UFFDIO_REGISTER, &(struct uffdio_register){range, UFFDIO_REGISTER_MODE_WP, 0}) == 0);
    EXPECT(ioctl(faults, UFFDIO_WRITEPROTECT,
                 &(struct uffdio_writeprotect){range, UFFDIO_WRITEPROTECT_MODE_WP}) == 0);
}

// The table holds twos, and the rest ones. Returns by how much the sum falls, and touches no page that it has
// emptied.
static long make_change(enum change change, char *table, char *other) {
    switch (change) {
    case STORE:
        memset(table + 77 * PAGE, 0, STEP);
        return 2 * STEP;
    case DROP_PAGE:
        EXPECT(madvise(table + 300 * PAGE, PAGE, MADV_DONTNEED) == 0);
        return 2 * PAGE;
    case DROP_TABLE:
        EXPECT(madvise(table, TABLE, MADV_DONTNEED) == 0);
        return 2 * TABLE;
    case MAP_ANEW:
        EXPECT(mmap(table, TABLE, USE, ANONYMOUS | MAP_FIXED, -1, 0) == table);
        return 2 * TABLE;
    case RIVAL_TRACKER:
        EXPECT(mmap(table, TABLE, USE, ANONYMOUS | MAP_FIXED, -1, 0) == table);
        memset(table, 1, TABLE);
        protect_with_own_tracker(table);
        return TABLE;
    default:
        EXPECT(mremap(table, TABLE, TABLE, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, other) == other);
        return TABLE;
    }
}

// The array starts and ends in the middle of a table. A huge page leaves none behind when it is dropped.
static void check(long (*sum)(const char *, long), enum change change, int table, int advice) {
    char *mapped = mmap(NULL, BYTES + 3 * TABLE, USE, ANONYMOUS, -1, 0);
    char *tables = mapped + -(uintptr_t)mapped % (2 * TABLE);
    char *bytes = tables + TABLE / 2;
    long count = BYTES - TABLE;
    madvise(tables, BYTES, advice);
    memset(tables, 1, BYTES);
    memset(tables + (long)table * TABLE, 2, TABLE);
    for (int launch = 0; launch < 4; launch++)
        EXPECT(sum(bytes, count) == count + TABLE);
    long lost = make_change(change, tables + (long)table * TABLE, tables + TABLE);
    EXPECT(sum(bytes, count) == count + TABLE - lost);
    EXPECT(munmap(mapped, BYTES + 3 * TABLE) == 0);
}

int main(void) {
    restrict_linux();
    for (enum change change = STORE; change < CHANGES; change++) {
        for (int table = 2; table < TABLES - 1; table++) {
            check(sum_by_range, change, table, MADV_HUGEPAGE);
            check(sum_by_lookups, change, table, table == 2 ? MADV_HUGEPAGE : MADV_NORMAL);
        }
    }
    return 0;
}
