// Names the parts of a template's instance after the instance's own function, which is FUNCTION.
#pragma once

#define PART(name) JOINED(FUNCTION, name)
#define JOINED(function, name) JOINED_AS_WRITTEN(function, name)
#define JOINED_AS_WRITTEN(function, name) function##_##name
