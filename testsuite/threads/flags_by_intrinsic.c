// The flags that a loop raises are in the processor's register afterwards.
// test-declined
// test-no-launch
#include "expect.h"

#include <xmmintrin.h>

enum { COUNT = 4096 };
float lengths[COUNT], inverses[COUNT];

int main(void) {
    _MM_SET_EXCEPTION_STATE(0);
    __offload_for (int i = 0; i < COUNT; i++)
        inverses[i] = 1 / lengths[i];
    EXPECT(_MM_GET_EXCEPTION_STATE() == _MM_EXCEPT_DIV_ZERO);
}
