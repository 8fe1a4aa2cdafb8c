// The table that OFL_PROFILE=1 prints.
#pragma once

#include <stdio.h>

void profile_print(FILE *file);
