// A listed domain has the methods of a library's function-local classes without naming them.
// test-run: -O2
// test-stats: !%{$stats->{host_calls}}
#include "expect.h"

struct Visitor {
    virtual int visit(int value) = 0;
};

struct Shape {
    __attribute__((noipa)) virtual int accept(Visitor &visitor) { return visitor.visit(20); }
};

__attribute__((noipa)) int measure(Shape &shape) {
    struct Doubler : Visitor {
        int visit(int value) override { return 2 * value; }
    } doubler;
    return shape.accept(doubler);
}

int main() {
    Shape shape;
    int size = 0;
    __blockingoffload[&Shape::accept] {
        size = measure(shape);
    }
    EXPECT(size == 40);
}
