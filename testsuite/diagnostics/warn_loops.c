// Loops that race on a scalar, wait for the host, or get only one work-group.
// test-run: -O0
// test-run: -O2
// test-run: -O0 -xc++
// test-run: -O2 -xc++
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MANY = 1 << 20 };
struct totals {
    int count;
};

int values[MANY], last;
static __thread unsigned state;
pthread_mutex_t mutex;

static unsigned draw(void) {
    return state = state * 5 + 1; // expect-warning: writes thread-local 'state'
}

static void note(int value) {
    static __thread int scratch;
    scratch = value;
    scratch += value;
    static __thread struct totals own;
    own.count = value;
    own.count++;
    static __thread int calls;
    calls++;
}

static void add_to(long *total, int value) {
    *total += value; // expect-warning: writes 'sum'
}

void races(int n, struct totals *totals) {
    long sum = 0;
    __offload_for (int i = 0; i < n; i++) // expect-note: add '__reduce\(\+: sum\)'
        sum += values[i];                 // expect-warning: every iteration .* writes 'sum' .*-warn-shared-write
    __offload_for (int i = 0; i < n; i++) // expect-note: add '__private\(state\)'
        values[i] = draw();               // expect-note: 'draw' is called here
    __offload_for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            last = j;    // expect-warning: writes 'last'
        totals->count++; // expect-warning: writes the same 'count'
        add_to(&sum, i);
    }
}

long inner_reduction(int n) {
    long sum = 0;
    __offload_for (int y = 0; y < n; y++) { // expect-note: the same '__reduce' clause
        int row = values[y];
        __offload_for (int x = 0; x < n; x++) __reduce(+ : sum, row) // expect-warning: outer .* reduces into 'sum'
            sum += x, row += x;
        values[y] = row + (int)sum;
    }
    return sum;
}

long count_nodes(int children) {
    long count = 1;
    __offload_for (int i = 0; i < children; i++) __reduce(+ : count)
        count += count_nodes(i);
    return count;
}

void no_races(int n) {
    long sum = 0;
    int found = 0;
    int scratch = 0;
    __offload_for (int i = 0; i < n; i++) __reduce(+ : sum) __private(state, scratch) {
        int own = 0;
        own += i;
        sum += draw();
        scratch = own;
        note(own);
        if (values[i] == 7)
            found = i;
        for (int j = 0; j < n; j++)
            if (values[j] == i)
                last = i;
        __atomic_fetch_add(&last, 1, __ATOMIC_RELAXED);
    }
    __offload_for (int i = 0; i < n; i++) {
        pthread_mutex_lock(&mutex);
        sum += i;
        pthread_mutex_unlock(&mutex);
    }
    __blockingoffload { sum = 0; }
}

static int jitter(void) {
    return rand() % 3; // expect-warning: 'rand' runs on the host.*-warn-host-call
}

void host_calls(int n) {
    __offload_for (int i = 0; i < n; i++) { // expect-note: use a generator
        values[i] = jitter();               // expect-note: 'jitter' is called here
        if (values[i] < 0) {
            fprintf(stderr, "%d\n", i);
            exit(1);
        }
    }
    __blockingoffload { last = rand(); }
}

void groups(void) {
    __blockingoffload {
        int scale = last; // expect-warning: confines a loop of 1048576 iterations .*-warn-single-group
        __offload_for (int i = 0; i < MANY; i++) // expect-note: has the whole device
            values[i] *= scale;
    }
    __blockingoffload {
        __offload_for (int i = 0; i < MANY; i++)
            values[i]++;
    }
    __blockingoffload {
        int scale = last;
        __offload_for (int i = 0; i < 64; i++)
            values[i] *= scale;
    }
}
