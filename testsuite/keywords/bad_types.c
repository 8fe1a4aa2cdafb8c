// Counters, bounds, steps and clause variables whose types do not fit.
// clang-format off
int global;

void loops(int *a, int n) {
    __offload_for (float x = 0; x < 1; x++) a[0] = 0;        // expect-error: must be an integer or a pointer, not 'float'
    __offload_for (int i = 0; i != 2.5; i++) a[i] = 0;       // expect-error: cannot count to a bound of type 'double'
    __offload_for (int i = 0; i < n; i += 0.5) a[i] = 0;     // expect-error: must be an integer of at most 64 bits
    __offload_for (int *p = a; (char *)p < (char *)a; p++) {} // expect-error: cannot convert a counter of type 'int \*' to 'char \*'
    __offload_for (int i = 0; i < n; i += 0) a[i] = 0;       // expect-error: the step of the loop is zero
    __offload_for (int i = 0; i < n; i--) a[i] = 0;          // expect-error: leads away from its bound
}

void clauses(int n, float real, int *pointer, _Complex float turn, const int fixed) {
    char buffer[n];
    struct { int a, b; } pair;
    __blockingoffload(buffer) {}                             // expect-error: must have a constant size
    __blockingoffload(loops) {}                              // expect-error: must be a variable, not a function
    __offload_for (int i = 0; i < n; i++) __private(loops) {} // expect-error: must be a variable, not a function
    __blockingoffload [&global] {}                           // expect-error: a domain can list only functions
    __offload_for (int i = 0; i < n; i++) __reduce(+: pointer) {} // expect-error: type 'int \*', which is no number or array
    __offload_for (int i = 0; i < n; i++) __reduce(min: turn) {} // expect-error: which has no order
    __offload_for (int i = 0; i < n; i++) __reduce(+: pair) pair.a++; // expect-error: reduce each of its members
    __offload_for (int i = 0; i < n; i++) __reduce(+: absent) {} // expect-error: 'absent' undeclared
    __offload_for (int i = 0; i < n; i++) __reduce(^: real) {}  // expect-error: a bitwise reduction needs an integer
    __offload_for (int i = 0; i < n; i++) __reduce(+: fixed) {} // expect-error: cannot reduce into a constant
}

int not_a_function __outer_call;                             // expect-error: '__outer_call' applies only to functions
