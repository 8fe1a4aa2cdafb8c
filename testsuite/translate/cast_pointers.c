// A function that is cast to another pointer type stays on the device when it is called as that type.
// test-link: parts/joints.c
// test-stats: !%{$stats->{host_calls}}
#include "both_sides.h"
#include "parts/joints.h"

typedef int (*joint_method)(struct joint *joint, void *context);

static int in_table(struct spring *spring, int *context) {
    return spring->length * *context;
}

static int as_argument(struct spring *spring, int *context) {
    return spring->length - *context;
}

static int assigned(struct spring *spring, int *context) {
    return spring->length << *context;
}

static int takes_nothing(void) {
    return 7;
}

static OPAQUE int apply(joint_method method, struct joint *joint, int context) {
    return method(joint, &context);
}

static void compute(struct results *results, int one) {
    static const struct {
        joint_method methods[2];
    } spring_class = {{(joint_method)in_table, (joint_method)stretch_spring}};
    struct spring spring = {{1}, 20};
    KEEP(apply(spring_class.methods[one - 1], &spring.joint, 3));
    KEEP(apply(spring_class.methods[one], &spring.joint, 3));
    KEEP(apply((joint_method)as_argument, &spring.joint, 3));
    volatile joint_method chosen = (joint_method)assigned;
    KEEP(apply(chosen, &spring.joint, 3));

#if __STDC_VERSION__ <= 201710L
    int (*volatile without_prototype)() = takes_nothing;
    KEEP(without_prototype(&spring));
#endif
}
