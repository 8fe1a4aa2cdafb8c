// When the open VCD files take their samples.
#pragma once

#include <stdbool.h>

// Set on all ranks but the first.
extern bool waveforms_are_discarded;

void waveforms_sample(bool is_end_of_delta);
// For a model that is spread over ranks. Sets is_traced in the signals whose values, or parts of them, are
// traced.
void waveforms_mark_signals(void);
