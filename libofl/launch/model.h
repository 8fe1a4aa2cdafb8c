// Tells a SystemC model of its launches.
#pragma once

#include <stdbool.h>

void model_see_launch(bool begins);
