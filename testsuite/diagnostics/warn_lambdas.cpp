// A race in a lambda that a function of the user's own runs as a parallel loop.
// test-run: -O0
template <class Body>
void parallel_for(int count, const Body &body) {
    __offload_for (int i = 0; i < count; i++) // expect-note: all its iterations call the one lambda
        body(i);
}

int races(const int *values, int count) {
    int sum = 0;
    parallel_for(count, [&](int i) { sum += values[i]; }); // expect-warning: every iteration .* writes 'sum'
    return sum;
}

template <class Body>
void repeat(int count, Body body) {
    for (int i = 0; i < count; i++)
        body(i);
}

int no_races(int *values, int count) {
    int found = 0;
    parallel_for(count, [&](int i) {
        int own = 0;
        repeat(i, [&](int k) { own += k; });
        values[i] = own;
        if (own == 10)
            found = i;
    });
    return found;
}
