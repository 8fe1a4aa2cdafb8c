// Tests a floating-point flag, out of the plugin's view.
#include <fenv.h>
#include <stdbool.h>

bool has_divided_by_zero(void) {
    bool has_divided = fetestexcept(FE_DIVBYZERO);
    feclearexcept(FE_ALL_EXCEPT);
    return has_divided;
}
