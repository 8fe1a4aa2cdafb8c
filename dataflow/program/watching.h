// Hands what processes do to those who have asked: the profile, the trace, the waveforms and the other ranks.
#pragma once

#include <stdbool.h>

// As early as the program can: from then on, offloaded code is kept from waiting and writing.
void watch_launches(void);
// Just before the first process runs. Reads the settings, and spreads the model if there are ranks.
void watch_model(void);
void watch_stop(void);
