// In a large kernel an object's lookup serves later blocks and loops, but not once the lane has called the
// host.
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"

#include <ofl.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 700 }; // so some lie across two lines

struct account {
    long balance;
    int steps[20];
    short fee;
    long interest;
};

__outer_call static void pay_interest(struct account *account) {
    account->interest = account->balance / 7;
}

#define TWICE(statement) statement statement
#define STEP                                                                      \
    if (account->steps[3] & 1)                                                    \
        account->balance += account->steps[(unsigned long)account->balance % 20]; \
    else                                                                          \
        account->steps[3] += account->fee;

// Long enough to count as large.
static void settle(struct account *account, int number) {
    for (int k = 0; k < 3; k++) {
        TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(STEP)))))))
        account->steps[3] += k + (int)account->interest;
        if (number % 100 == k)
            pay_interest(account);
        account->balance += account->interest;
    }
}

int main(void) {
    struct account *accounts = calloc(COUNT, sizeof *accounts);
    struct account *expected = malloc(COUNT * sizeof *accounts);
    for (int i = 0; i < COUNT; i++) {
        accounts[i].fee = (short)(i % 3);
        for (int k = 0; k < 20; k++)
            accounts[i].steps[k] = i * k % 11;
    }
    memcpy(expected, accounts, COUNT * sizeof *accounts);
    for (int round = 0; round < 2; round++) {
        __offload_for (int i = 0; i < COUNT; i++)
            settle(&accounts[i], i);
        for (int i = 0; i < COUNT; i++) {
            settle(&expected[i], i);
            EXPECT(accounts[i].balance == expected[i].balance &&
                   accounts[i].steps[3] == expected[i].steps[3]);
        }
    }
    free(accounts);
    free(expected);
}
