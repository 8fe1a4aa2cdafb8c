// The interface as libofl itself sees it. A file that defines part of it includes this first.
#pragma once

#define OFL_BUILDING_LIBRARY

#include <ofl.h>

#define EXPORT __attribute__((visibility("default")))
