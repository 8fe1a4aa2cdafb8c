// When the open VCD files take their samples.
#pragma once

#include <stdbool.h>

// Set on all ranks but the first.
extern bool waveforms_are_discarded;

void waveforms_sample(bool is_end_of_delta);
// The name of something traced that is not the value of a signal, or null.
const char *waveforms_plain_variable(void);
// Sets is_traced in the signals whose values, or parts of them, are traced.
void waveforms_mark_signals(void);
