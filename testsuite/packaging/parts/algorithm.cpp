// A user's standard algorithm, which is a launch only with ofl's <execution>.
#include <algorithm>
#include <execution>

static int numbers[1 << 16];

int main() {
    std::for_each(std::execution::par, std::begin(numbers), std::end(numbers),
                  [](int &number) { number += 3; });
    return numbers[100] != 3;
}
