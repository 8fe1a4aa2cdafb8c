// Short iterations whose loads are made together still run once each, for any count.
// test-run: -O2 OFL_CACHE=paged OFL_WORK_GROUPS=on
#include "expect.h"

enum { MOST = 1200000 };
static unsigned char bytes[MOST];
static unsigned words[MOST], wanted[MOST];

int main(void) {
    for (int i = 0; i < MOST; i++)
        bytes[i] = (unsigned char)(i * 7 % 251);
    for (int count = 1; count < MOST; count = count < 9 ? count + 1 : count * 50 + 2) {
        unsigned sum = 0;
        __offload_for (int i = 0; i < count; i++)
            __reduce(+ : sum) {
                words[i] = words[i] * 3 + bytes[i];
                sum += words[i];
            }
        for (int i = 0; i < MOST; i++) {
            wanted[i] = i < count ? wanted[i] * 3 + bytes[i] : wanted[i];
            sum -= i < count ? wanted[i] : 0;
            EXPECT(words[i] == wanted[i]);
        }
        EXPECT(sum == 0);
    }
}
