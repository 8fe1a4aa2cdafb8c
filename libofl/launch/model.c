// The functions of abi/model.h.
#include "libofl/launch/model.h"

#include "libofl/abi/model.h"
#include "libofl/base/settings.h"
#include "libofl/base/trace.h"
#include "libofl/build/builds.h"
#include "libofl/device/devices.h"
#include "libofl/launch/launch.h"
#include "libofl/report/statistics.h"

static const struct offload_model *attached;

void __offload_attach_model(const struct offload_model *model) {
    attached = model;
    statistics_count_activations(model->activations);
}

void model_see_launch(bool begins) {
    if (attached)
        attached->see_launch(begins);
}

bool __offload_is_inside(void) {
    return run_being_served || is_running_on_host();
}

const char *__offload_setting(const char *variable) {
    return setting_text(variable);
}

void __offload_prefer_gpu(uint32_t index) {
    devices_prefer_gpu(index);
}

int64_t __offload_build_time(void) {
    int64_t nanoseconds = 0;
    for (const struct build *build = builds_newest(); build; build = build->next)
        nanoseconds += build->recipe.owner ? 0 : build->nanoseconds;
    return nanoseconds;
}

void __offload_trace_process(const char *name, int64_t start) {
    trace_span("process", name, start, NULL);
}

void __offload_trace_level(const char *name, uint64_t level) {
    trace_level(name, level);
}
