// Accellera's header only adds using-declarations, once ours has taken the place of its <systemc>.
#pragma once
#pragma GCC system_header

#include <systemc>

#include_next <systemc.h>
