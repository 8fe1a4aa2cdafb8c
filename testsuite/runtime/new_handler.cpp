// The handler of a failed `new` sees what the block has written, and the block then sees what it wrote.
// test-run: -O2
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_BACKEND=generic
#include "expect.h"

#include <new>
#include <sys/resource.h>

namespace {

constexpr size_t LARGE = size_t{1} << 30;

rlimit usual_limit;
int stage;
int stage_seen;
char *memory;

__outer_call void forbid_growth() {
    const rlimit limit = {LARGE, usual_limit.rlim_max};
    setrlimit(RLIMIT_DATA, &limit);
}

void allow_growth() {
    stage_seen = stage;
    setrlimit(RLIMIT_DATA, &usual_limit);
}

} // namespace

int main() {
    getrlimit(RLIMIT_DATA, &usual_limit);
    std::set_new_handler(allow_growth);
    int after = 0;
    __blockingoffload {
        forbid_growth();
        stage = stage_seen + 7;
        memory = new char[LARGE];
        after = stage_seen;
    }
    EXPECT(stage_seen == 7);
    EXPECT(after == 7);
    delete[] memory;
}
