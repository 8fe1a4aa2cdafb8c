// Between launches the host changes, reads, frees and remaps memory at random, and a model follows along.
// Each launch must see all of that, and the host all that each launch wrote.
//
// test-flags: -pthread -D_GNU_SOURCE
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy SEED=3
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy NO_PRIVILEGE=1 OFL_CACHE_SIZE=3M SEED=4
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy OLD_LINUX=1 SEED=5
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=eager OLD_LINUX=1 OFL_CACHE_SIZE=3M SEED=2
#include "expect.h"
#include "restricted_linux.h"

#include <ofl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    WORDS_A_PAGE = PAGE / sizeof(uint32_t),
    PAGES = 160,
    WORDS = PAGES * WORDS_A_PAGE,
    BYTES = PAGES * PAGE,
    USE = PROT_READ | PROT_WRITE,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS,
};
enum kind { MAPPED, ALSO_MAPPED, ALLOCATED, ALSO_ALLOCATED, STATIC, SHARED, KINDS };

struct region {
    uint32_t *words;
    uint32_t *model;
};

// Some words of a region.
struct part {
    uint32_t *words;
    uint32_t *model;
    uint32_t count;
};

static struct region regions[KINDS];
static uint32_t static_words[WORDS];
static int shared_file;
static uint64_t state;

static uint32_t below(uint32_t limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static struct part part_of(enum kind kind, uint32_t count) {
    uint32_t first = below(WORDS - count + 1);
    return (struct part){regions[kind].words + first, regions[kind].model + first, count};
}

static struct part small_part(void) {
    return part_of(below(KINDS), 1 + below(below(2) ? 8 : 3 * WORDS_A_PAGE));
}

static void scribble(struct part part) {
    for (uint32_t k = 0, value = below(1000); k < part.count; k++)
        part.words[k] = part.model[k] = value + k;
}

static void scribble_all_over(enum kind kind) {
    for (uint32_t left = 20 + below(200); left; left--)
        scribble(part_of(kind, 1 + below(40)));
}

static void *scribble_on_thread(void *part) {
    scribble(*(struct part *)part);
    return NULL;
}

static bool agrees(struct part part) {
    return memcmp(part.words, part.model, part.count * sizeof *part.words) == 0;
}

static void pass_through_pipe(void) {
    struct part from = small_part();
    struct part to = part_of(below(KINDS), from.count);
    ssize_t bytes = from.count * sizeof *from.words;
    int ends[2];
    EXPECT(pipe(ends) == 0 && write(ends[1], from.words, bytes) == bytes &&
           read(ends[0], to.words, bytes) == bytes);
    memmove(to.model, from.model, bytes);
    EXPECT(close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void drop_pages(void) {
    struct region *region = &regions[below(2)];
    uint32_t first = below(PAGES) * WORDS_A_PAGE;
    size_t bytes = (size_t)(1 + below(PAGES - first / WORDS_A_PAGE)) * PAGE;
    if (below(2))
        EXPECT(madvise(region->words + first, bytes, MADV_DONTNEED) == 0);
    else
        EXPECT(mmap(region->words + first, bytes, USE, ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    memset(region->model + first, 0, bytes);
}

// A page that the device has moves to the address of another that it has.
static void move_page(void) {
    uint32_t from = below(PAGES) * WORDS_A_PAGE;
    uint32_t to = below(PAGES) * WORDS_A_PAGE;
    struct region *source = &regions[MAPPED];
    struct region *target = &regions[ALSO_MAPPED];
    EXPECT(mremap(source->words + from, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target->words + to) !=
           MAP_FAILED);
    EXPECT(mmap(source->words + from, PAGE, USE, ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    memcpy(target->model + to, source->model + from, PAGE);
    memset(source->model + from, 0, PAGE);
}

static void reallocate(void) {
    struct region *region = &regions[ALLOCATED + below(2)];
    if (below(2)) {
        region->words = realloc(region->words, BYTES + (size_t)below(4) * BYTES / 3);
        return;
    }
    free(region->words);
    region->words = calloc(BYTES + below(100), 1);
    memset(region->model, 0, BYTES);
}

static void write_behind_mapping(void) {
    uint32_t at = below(WORDS);
    regions[SHARED].model[at] = below(1000);
    EXPECT(pwrite(shared_file, &regions[SHARED].model[at], sizeof(uint32_t), at * sizeof(uint32_t)) > 0);
}

static void look_from_child(void) {
    struct part part = part_of(below(KINDS), WORDS / 2);
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(!agrees(part));
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void act_on_host(void) {
    struct part part = small_part();
    pthread_t thread;
    uint32_t choice = below(100);
    if (choice < 30)
        scribble(part);
    else if (choice < 36)
        scribble_all_over(below(KINDS));
    else if (choice < 60)
        EXPECT(agrees(part));
    else if (choice < 65)
        scribble(part_of(below(KINDS), WORDS));
    else if (choice < 70)
        EXPECT(pthread_create(&thread, NULL, scribble_on_thread, &part) == 0 &&
               pthread_join(thread, NULL) == 0);
    else if (choice < 80)
        pass_through_pipe();
    else if (choice < 86)
        drop_pages();
    else if (choice < 91)
        move_page();
    else if (choice < 95)
        reallocate();
    else if (choice < 99)
        write_behind_mapping();
    else
        look_from_child();
}

static void add(struct part to, struct part from, uint32_t mask) {
    uint32_t *target = to.words;
    const uint32_t *source = from.words;
    uint32_t count = to.count;
    __offload_for (uint32_t k = 0; k < count; k++)
        target[k] += (source[k] & mask) == 0;
    for (uint32_t k = 0; k < count; k++)
        to.model[k] += (from.model[k] & mask) == 0;
}

static void overwrite(struct part to, uint32_t value) {
    uint32_t *target = to.words;
    long count = to.count;
    __offload_for (long k = 0; k < count; k++)
        target[k] = value;
    for (long k = 0; k < count; k++)
        to.model[k] = value;
}

// Only the device can tell these addresses.
static void gather(struct part to, const struct region *from, uint32_t stride) {
    struct region ends[] = {{to.words, to.model}, *from};
    uint32_t count = to.count / stride;
    __offload_for (uint32_t k = 0; k < count; k++)
        ends[k >> 30].words[k * stride] ^= ends[1].words[(ends[1].words[k] + k * 97) % WORDS];
    for (uint32_t k = 0; k < count; k++)
        to.model[k * stride] ^= from->model[(from->model[k] + k * 97) % WORDS];
}

static void check_sum(struct part part) {
    const uint32_t *words = part.words;
    uint32_t count = part.count;
    uint32_t sum = 0;
    __offload_for (uint32_t k = 0; k < count; k++)
        __reduce(+ : sum) sum += words[k] * (k | 1);
    for (uint32_t k = 0; k < count; k++)
        sum -= part.model[k] * (k | 1);
    EXPECT(sum == 0);
}

static inline uint32_t follow(const uint32_t *words, uint64_t count, uint32_t value) {
    for (int step = 0; step < 3; step++)
        value += words[(uint32_t)(value * 2654435761U) * count >> 32] + 1;
    return value;
}

// The pages that earlier launches have fetched need no lookup, and the rest do.
static void check_indexed_sum(struct part part) {
    const uint32_t *words = part.words;
    uint64_t count = part.count;
    uint32_t sum = 0;
    __offload_for (uint32_t k = 0; k < 2000; k++)
        __reduce(+ : sum) sum += follow(words, count, k);
    for (uint32_t k = 0; k < 2000; k++)
        sum -= follow(part.model, count, k);
    EXPECT(sum == 0);
}

__outer_call static void triple(uint32_t *word) {
    *word *= 3;
}

static void call_host(struct part part) {
    __offload_handle_t handle = __offload(part) {
        part.words[0]++;
        triple(&part.words[0]);
        part.words[part.count - 1] += part.words[0];
    };
    EXPECT(__offload_join(handle) == OFL_OK);
    part.model[0] = (part.model[0] + 1) * 3;
    part.model[part.count - 1] += part.model[0];
}

static void launch(void) {
    enum kind kind = below(KINDS);
    enum kind other = (kind + 1 + below(KINDS - 1)) % KINDS;
    struct part part = part_of(kind, below(2) ? WORDS : 1 + below(WORDS));
    uint32_t choice = below(10);
    if (choice < 2)
        add(part, part_of(other, part.count), below(2) ? 1 : 1023);
    else if (choice < 3)
        overwrite(part, below(4));
    else if (choice < 5)
        gather(part, &regions[other], 50 + below(3000));
    else if (choice < 9)
        (choice < 7 ? check_sum : check_indexed_sum)(part);
    else
        call_host(small_part());
}

// Updates every word of a part, which lets a loop do without its twins.
static void scale(struct part part) {
    uint32_t *words = part.words;
    long count = part.count;
    __offload_for (long k = 0; k < count; k++)
        words[k] = words[k] * 3 + 1;
    for (long k = 0; k < count; k++)
        part.model[k] = part.model[k] * 3 + 1;
}

// The cache adapts to what happens again and again, and must be right when that stops.
static void form_habit(void) {
    enum kind kind = below(KINDS);
    struct part part = part_of(kind, WORDS - below(2) * below(WORDS / 3));
    struct part other = part_of((kind + 1) % KINDS, part.count);
    uint32_t choice = below(6);
    uint32_t stride = 50 + below(3000);
    bool rewrites = below(3);
    for (uint32_t left = 2 + below(6); left; left--) {
        if (rewrites)
            scribble(part);
        if (below(4) == 0)
            scribble(small_part());
        if (choice == 0)
            scale(part);
        else if (choice == 1)
            add(part, other, 1);
        else if (choice == 2)
            gather(other, &regions[kind], stride);
        else if (choice == 3)
            gather(part, &regions[(kind + 1) % KINDS], stride);
        else
            (choice == 4 ? check_sum : check_indexed_sum)(part);
    }
}

int main(void) {
    restrict_linux();
    state = getenv("SEED") ? strtoull(getenv("SEED"), NULL, 10) : 1;
    shared_file = memfd_create("shared", 0);
    EXPECT(ftruncate(shared_file, BYTES) == 0);
    regions[MAPPED].words = mmap(NULL, BYTES, USE, ANONYMOUS, -1, 0);
    regions[ALSO_MAPPED].words = mmap(NULL, BYTES, USE, ANONYMOUS, -1, 0);
    regions[ALLOCATED].words = calloc(BYTES, 1);
    regions[ALSO_ALLOCATED].words = calloc(BYTES, 1);
    regions[STATIC].words = static_words;
    regions[SHARED].words = mmap(NULL, BYTES, USE, MAP_SHARED, shared_file, 0);
    for (int kind = 0; kind < KINDS; kind++)
        regions[kind].model = calloc(BYTES, 1);

    for (int frame = 0; frame < 700; frame++) {
        for (uint32_t acts = below(4); acts; acts--)
            act_on_host();
        (below(8) ? launch : form_habit)();
    }
    for (int kind = 0; kind < KINDS; kind++)
        EXPECT(agrees(part_of(kind, WORDS)));
}
