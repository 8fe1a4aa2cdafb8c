// Each malformed block, header, clause and jump has an error of its own.
// clang-format off
#include <ofl.h>

void f(void);
int global;

void headers(int *a, int n) {
    __offload_for (int i = 0; i < n) a[i] = 0;               // expect-error: expected a start, a test and a step
    __offload_for (int i : a) a[i] = 0;                      // expect-error: expected a start, a test and a step
    __offload_for (;;) a[0] = 0;                             // expect-error: the step of a parallel loop must be
    __offload_for (int i = 1; i < n; i <<= 1) a[i] = 0;      // expect-error: the step of a parallel loop must be
    __offload_for (int i = 0; i < n; i++, f()) a[i] = 0;     // expect-error: the step of a parallel loop must be
    __offload_for (int i = 0; i < n; i = 2 - i) a[i] = 0;    // expect-error: the step of a parallel loop must be
    __offload_for (int i = 0; i == n; i++) a[i] = 0;         // expect-error: must compare 'i' with a bound
    __offload_for (int i = 0; i < n && *a; i++) a[i] = 0;    // expect-error: must compare 'i' with a bound
    __offload_for (int i = 0; i * i < n; i++) a[i] = 0;      // expect-error: must compare 'i' with a bound
    __offload_for (int i = 0; i < a[i]; i++) a[i] = 0;       // expect-error: cannot depend on the counter 'i'
    __offload_for (int i = 1; i < n; i += i) a[i] = 0;       // expect-error: cannot depend on the counter 'i'
    __offload_for (int i = 0, j = 0; i < n; i++, j += i) {}  // expect-error: cannot depend on the counter 'i'
    __offload_for (int i = n; i-- > 0; i--) a[i] = 0;        // expect-error: both in the test and in the step
    __offload_for { a[0] = 0; }                              // expect-error: expected '\(' after '__offload_for'
}

void clauses(int n) {
    __blockingoffload __cache(fast) {}                       // expect-error: expected a cache: 'direct'
    __blockingoffload __cache(paged) __cache(assoc) {}       // expect-error: more than one '__cache'
    __blockingoffload __cache {}                             // expect-error: expected '\(' after '__cache'
    __blockingoffload __private(n) {}                        // expect-error: '__private' applies only to
    __blockingoffload(n + 1) {}                              // expect-error: expected the name of a variable
    __blockingoffload(n, n) {}                               // expect-error: 'n' is listed twice
    __blockingoffload [f, ] {}                               // expect-error: expected a function on each side
    __blockingoffload n++;                                   // expect-error: expected '\{' to begin the block
    __offload_for (int i = 0; i < 2; i++) __private() {}     // expect-error: expected the name of a variable
    __offload_for (int i = 0; i < 2; i++) __private(i) {}    // expect-error: 'i' is the counter
    __offload_for (int i = 0; i < 2; i++) __reduce(/: n) {}  // expect-error: expected an operator
    __offload_for (int i = 0; i < 2; i++) __reduce(+: 1) {}  // expect-error: expected a variable
    __offload_for (int i = 0; i < 2; i++) __reduce(+: a[i]) {} // expect-error: 'i' is the counter
    __offload_for (int i = 0; i < 2; i++) __reduce(+: a[0:n]) {} // expect-error: takes no array section
    __offload_for (int i = 0; i < 2; i++) __reduce(+: a[n], a[n]) {} // expect-error: 'a\[n\]' is listed twice
    __offload_for (int i = 0; i < 2; i++) __reduce(+ n) {}   // expect-error: expected ':' and a variable after '\+'
    __offload_for (int i = 0; i < 2; i++) __private(n) __reduce(+: n) {} // expect-error: 'n' is listed twice
}

void jumps(int n) {
    while (n) {
        __blockingoffload {                                  // expect-note: 'return' ends the block
            if (n) continue;                                 // expect-error: 'continue' cannot leave an offload block
            if (n) break;                                    // expect-error: 'break' cannot leave an offload block
            if (n) goto out;                                 // expect-error: the label 'out' is not in it
            int twice(int x) { return 2 * x; }
            return twice(n);                                 // expect-error: 'return' in an offload block cannot have a value
        }
        __offload_for (int i = 0; i < n; i++) {              // expect-note: 'continue' ends one
            switch (i) { case 0: break; }
            global = ({ if (i) break; 1; });                 // expect-error: 'break' cannot leave a parallel loop
        }
        __offload_for (int i = 0; i < n; i++)
            __offload_for (int j = 0; j < n; j++) break;     // expect-error: 'break' cannot leave a parallel loop
    }
out:;
}

int returns(int n) {
    ofl_handle_t handle;
    __offload_for (int i = 0; i < n; i++) {                  // expect-note: 'continue' ends one
        int twice(int x) { return 2 * x; }
        __blockingoffload { return; }
        if (twice(i) == 2) return;                           // expect-error: 'return' cannot leave a parallel loop
    }
    __offload_for (int i = 0; i < n; i++)                    // expect-note: store the value in a variable
        global = ({ if (i) return i; 1; });                  // expect-error: 'return' cannot leave a parallel loop
    handle = __offload {
        __offload_for (int i = 0; i < n; i++)                // expect-note: from an inner loop, 'goto'
            while (i) { return; }                            // expect-error: 'return' cannot leave a parallel loop
    };
    OFL_BLOCKING_OFFLOAD { if (n) return; }                  // expect-error: 'return' cannot leave an 'OFL_\*' block
    OFL_OFFLOAD(handle) OFL_PARAMETERS(n) { return; };       // expect-error: 'return' cannot leave an 'OFL_\*' block
    return OFL_JOIN(handle);
}
