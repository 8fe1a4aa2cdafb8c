// A program that replaces only the operators for arrays still sees the deletes that pass a size.
#include "expect.h"

#include <atomic>

namespace {

constexpr int COUNT = 50;
constexpr size_t HEADER = 32;

std::atomic<int> deleted;

// Its destructor gives an array a cookie, and so a sized delete.
struct Item {
    ~Item() { value = 0; }
    volatile int value = 1;
};

} // namespace

void *operator new[](size_t bytes) {
    return static_cast<char *>(operator new(bytes + HEADER)) + HEADER;
}

#pragma GCC diagnostic ignored "-Wsized-deallocation"
void operator delete[](void *array) noexcept {
    deleted++;
    operator delete(static_cast<char *>(array) - HEADER);
}

int main() {
    Item *arrays[COUNT];
    __offload_for (Item *&array : arrays)
        array = new Item[3];
    const int before = deleted;
    __offload_for (Item *array : arrays)
        delete[] array;
    EXPECT(deleted - before == COUNT);
}
