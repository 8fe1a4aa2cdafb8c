// Host threads, loops and host calls all run the same random mix of atomics, locks and plain data, and
// nothing is lost or torn.
//
// test-flags: -pthread
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_CACHE=assoc SEED=2
// test-run: -O2 OFL_BACKEND=generic SEED=3
#include "expect.h"

#include <ofl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

enum {
    THREADS = 3,
    ROUNDS = 24,
    STEPS = 150,
    ALL_STEPS = THREADS * ROUNDS * STEPS,
    ACCOUNTS = 3,
    FAR = 20000
};
enum kind { TAKE_TICKET, TRANSFER, TRANSFER_UNDER_MUTEX, PUSH, ADD, FLIP, KINDS };

struct node {
    struct node *next;
    uint32_t value;
};

struct account {
    atomic_flag lock;
    long here;
    char gap[FAR];
    long there; // the opposite of `here`, whenever the lock is free
};

static struct {
    atomic_int next_ticket;
    atomic_short small_sum;
    atomic_uchar bits;
    _Atomic uint64_t large_sum;
    struct node *_Atomic top;
    atomic_int errors;
    pthread_mutex_t mutex;
    long under_mutex;
    struct account accounts[ACCOUNTS];
    char tickets[ALL_STEPS];
    struct node nodes[ALL_STEPS];
} world = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static uint32_t seed;

static uint32_t hash(uint32_t number) {
    number = (number + seed * 77777) * 2654435761u;
    return (number ^ number >> 15) * 2246822519u >> 8;
}

// Most steps are plain updates, which lanes make on their own copies if they can.
static enum kind kind_of(uint32_t value) {
    return value % 16 < KINDS ? value % 16 : ADD + value % 2;
}

static void transfer(struct account *account, long amount) {
    while (atomic_flag_test_and_set_explicit(&account->lock, memory_order_acquire))
        continue;
    if (account->here + account->there)
        world.errors++;
    account->here += amount;
    account->there -= amount;
    atomic_flag_clear_explicit(&account->lock, memory_order_release);
}

static void push(struct node *node, uint32_t value) {
    node->value = value;
    node->next = world.top;
    do {
        if (node->next && node->next->value != hash(node->next - world.nodes))
            world.errors++;
    } while (!atomic_compare_exchange_weak(&world.top, &node->next, node));
}

static void step(uint32_t number) {
    uint32_t value = hash(number);
    switch (kind_of(value)) {
    case TAKE_TICKET:
        world.tickets[atomic_fetch_add_explicit(&world.next_ticket, 1, memory_order_relaxed)]++;
        break;
    case TRANSFER:
        transfer(&world.accounts[value / KINDS % ACCOUNTS], value);
        break;
    case TRANSFER_UNDER_MUTEX:
        if (number / STEPS % 4)
            break;
        pthread_mutex_lock(&world.mutex);
        world.under_mutex += value;
        pthread_mutex_unlock(&world.mutex);
        break;
    case PUSH:
        push(&world.nodes[number], value);
        break;
    case ADD:
        world.small_sum += (short)value;
        world.large_sum += (uint64_t)value << 20;
        break;
    default:
        world.bits ^= (unsigned char)(value >> 4);
    }
}

__outer_call static void step_on_host(uint32_t number) {
    step(number);
}

// Every so many steps are host calls, if `calls_apart` is not 0.
static void run_steps(uint32_t first, uint32_t count, uint32_t calls_apart) {
    __offload_for (uint32_t number = first; number < first + count; number++)
        if (calls_apart && number % calls_apart == 0)
            step_on_host(number);
        else
            step(number);
}

static void *work(void *argument) {
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t first = ((uint32_t)(uintptr_t)argument * ROUNDS + round) * STEPS;
        uint32_t way = hash(first + ALL_STEPS) % 5;
        for (uint32_t number = first; way == 0 && number < first + STEPS; number++, usleep(1))
            step(number);
        if (way)
            run_steps(first, STEPS, way == 1 ? 20 : 0);
    }
    return NULL;
}

int main(void) {
    seed = getenv("SEED") ? strtoul(getenv("SEED"), NULL, 10) : 1;
    pthread_t threads[THREADS];
    for (uintptr_t k = 0; k < THREADS; k++)
        EXPECT(pthread_create(&threads[k], NULL, work, (void *)k) == 0);
    for (int k = 0; k < THREADS; k++)
        EXPECT(pthread_join(threads[k], NULL) == 0);

    // Each step is undone, so that nothing should be left.
    for (uint32_t number = 0; number < ALL_STEPS; number++) {
        uint32_t value = hash(number);
        enum kind kind = kind_of(value);
        if (kind == TAKE_TICKET)
            EXPECT(world.next_ticket > 0 && world.tickets[--world.next_ticket] == 1);
        if (kind == TRANSFER)
            transfer(&world.accounts[value / KINDS % ACCOUNTS], -(long)value);
        world.under_mutex -= kind == TRANSFER_UNDER_MUTEX && number / STEPS % 4 == 0 ? value : 0;
        if (kind == PUSH) {
            EXPECT(world.top && world.top->value == hash(world.top - world.nodes));
            world.top = world.top->next;
        }
        world.small_sum -= (short)(kind == ADD ? value : 0);
        world.large_sum -= kind == ADD ? (uint64_t)value << 20 : 0;
        world.bits ^= (unsigned char)(kind == FLIP ? value >> 4 : 0);
    }
    EXPECT(!world.errors && !world.next_ticket && !world.top && !world.under_mutex);
    EXPECT(!world.small_sum && !world.large_sum && !world.bits);
    for (int k = 0; k < ACCOUNTS; k++)
        EXPECT(!world.accounts[k].here && !world.accounts[k].there);
}
