// What ofl-info prints. It is part of libofl, so that the tool cannot disagree with the library.
#pragma once

#include <stdio.h>

// Lists the devices, the default and the settings in force. Returns 0, or the code of a failure.
int __offload_describe(FILE *file);
