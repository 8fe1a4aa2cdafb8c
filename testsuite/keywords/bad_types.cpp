// What C++ cannot copy, reduce or keep alive.
// test-run: -O0
// clang-format off
#include <vector>

struct Owner {
    Owner();
    Owner(const Owner &);
    int *begin();
    int *end();
};

thread_local Owner shared;
Owner &alias = shared;

template <class T>
void clauses(T object) {
    __blockingoffload(object) {}                              // expect-error: must be trivially copyable, and 'Owner' is not
    __offload_for (int i = 0; i < 2; i++) __private(shared) {} // expect-error: a private thread-local variable must be trivially
    __offload_for (int i = 0; i < 2; i++) __private(alias) {} // expect-error: the static reference 'alias' cannot be private
    __offload_for (int i = 0; i < 2; i++) __reduce(+: object) {} // expect-error: cannot reduce a variable of type 'Owner', which has no operator '\+=' or '\+'
    __offload_join(__offload {
        __offload_for (int i = 0; i < 2; i++) __private(object) {} // expect-error: of an asynchronous loop must be trivially
    });
}

void ranges(Owner owner) {
    clauses(owner);
    __offload_join(__offload {
        __offload_for (int &value : Owner()) value = 0;       // expect-error: this temporary range would end before
    });
    __offload_for (: owner) {}                                // expect-error: expected a declaration before ':'
}

extern int unsized[];

void unknown_size() {
    __offload_for (int &value : unsized) value = 0;           // expect-error: the size of this array is not known
}

struct Chain {
    struct Link {
        int &operator*() const;
        Link &operator++();
        bool operator!=(const Link &) const;
    };
    Link begin() const;
    Link end() const;
};

struct Reader {
    struct Cursor : Chain::Link {
        Cursor(Cursor &&);
    };
    Cursor begin();
    Cursor end();
};

int half(int);

template <class Range>
int headers(Range chain, Reader reader, int n) {
    __offload_for (auto &x : n) x = 0;                        // expect-error: 'int' is not a range
    __offload_for (auto &x : undeclared) x = 0;               // expect-error: 'undeclared' was not declared
    __offload_for (int &x : reader) x = 0;                    // expect-error: this range can be read only once
    __offload_for (auto i = chain.begin(); i < chain.end(); ++i) *i = 0; // expect-error: has no random access
    __offload_for (int i = 0; half(i) < n; i++) {}            // expect-error: cannot pass its counter to a function
    __offload_for (int i = 0; i < chain; i++) {}              // expect-error: cannot count to a bound of type 'Chain'
    __offload_for (float x = 0; x != 4; x++) {}               // expect-error: must be an integer or a pointer
    __offload_for (int i = 0; i < n; i++) {
        struct Local { int get() const { return 1; } };
        if (i) [&] { return Local().get(); }();
        if (i) [[unlikely]] { return [](int *p) -> int * { return p; }(&n) != nullptr; } // expect-error: 'return' cannot leave
    }
    return 0;
}

template int headers(Chain, Reader, int);

struct Odd {
    explicit Odd(const char *);
    Odd operator+(const Odd &) const;
    Odd operator*(const Odd &) const;
    int count;

    void reductions(Odd odd, std::vector<int> list) {
        __offload_for (int i = 0; i < 2; i++) __reduce(+: odd) odd = odd + odd; // expect-error: starts from 'T\{\}'
        __offload_for (int i = 0; i < 2; i++) __reduce(*: odd) {}  // expect-error: a product starts from 'T\(1\)'
        __offload_for (int i = 0; i < 2; i++) __reduce(max: odd) {} // expect-error: has no operator '<'
        __offload_for (int i = 0; i < 2; i++) __reduce(+: list) list.push_back(i); // expect-error: cannot change its size
        __offload_for (int i = 0; i < 2; i++) __reduce(+: absent) {} // expect-error: 'absent' was not declared
        __offload_for (int i = 0; i < 2; i++) __private(Odd::count) {} // expect-error: only a static variable can be private
    }
};
