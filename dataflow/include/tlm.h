#include <tlm>
