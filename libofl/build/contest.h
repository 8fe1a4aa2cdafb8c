// Finds the quickest of a few ways to run one kernel, by giving each some of its launches in turn.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_ENTRANTS = 6 };

// Zeroed, it has not begun. Entrant 0 is the usual way, and another has to beat it clearly.
struct contest {
    bool is_over;
    uint8_t entrant;    // whose turn it is, or the winner
    uint8_t challenger; // 0 until each has had a turn
    uint8_t wins;       // of the challenger
    float least_costs[MOST_ENTRANTS];
};

// A contest in which the winner of this one has to beat the usual way once more, unless it is the usual way.
struct contest contest_rematch(const struct contest *ended);

// Takes what the present entrant's turn cost, and moves on. `entrants` has a bit for each that is worth a
// turn. A gain of less than `slightest` counts for nothing.
void contest_record(struct contest *contest, uint32_t entrants, double cost, double slightest);
