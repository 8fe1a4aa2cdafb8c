// One peer's program. It prints its device, then a line "workload mode seconds" for each run that is right.
//
//   PEER [--resident] [--warm] [--write FOLDER | --compare FOLDER] [WORKLOAD...]
//
// --write saves the outputs, and --compare checks them against saved ones. --resident also times each loop
// with its data already on the device. --warm leaves out the runs in which a shared loop tries its devices.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>

#include "examples/bench/workload.h"
#include "examples/support/clock.h"

namespace {

constexpr double SECONDS_A_MODE = 0.25;
constexpr int MOST_RUNS = 30;
constexpr int WARMING_RUNS = 9;
constexpr float TOLERANCE = 1e-3f;

struct State {
    std::map<std::string, void (*)()> workloads;
    std::string current;
    std::string write_folder;
    std::string compare_folder;
    bool resident = false;
    bool warm = false;
    bool failed = false;
};

State &state() {
    static State only;
    return only;
}

bool save_output(const Array<float> &output) {
    std::ofstream file(state().write_folder + "/" + state().current, std::ios::binary);
    file.write(static_cast<const char *>(output.host), output.bytes);
    file.close();
    return file.good();
}

bool matches_saved_output(const Measurement &measurement) {
    const std::vector<float> &actual = measurement.output.elements;
    Array<float> saved(actual.size());
    std::ifstream file(state().compare_folder + "/" + state().current, std::ios::binary);
    if (!file.read(static_cast<char *>(saved.host), saved.bytes))
        return false;
    size_t different = 0;
    for (size_t k = 0; k < actual.size(); k++)
        different += !(std::fabs(actual[k] - saved[k]) <= TOLERANCE * (1 + std::fabs(saved[k])));
    if (different <= measurement.share_that_may_differ * actual.size())
        return true;
    std::fprintf(stderr, "%s: %zu of %zu values differ\n", state().current.c_str(), different, actual.size());
    return false;
}

// ofl sends only what the host has changed, and brings back only what the device has. So before each run from
// ordinary memory, the host flips the last bit of every word of input, and puts the output back as it was.
void change_data(const Measurement &measurement, const std::vector<float> &initial) {
    for (Range *range : measurement.inputs)
        for (size_t at = 0; at < range->bytes && !range->is_fixed; at += sizeof(uint32_t))
            static_cast<unsigned char *>(range->host)[at] ^= 1;
    if (measurement.change)
        measurement.change();
    std::copy(initial.begin(), initial.end(), measurement.output.elements.begin());
}

double time_once(const Measurement &measurement, bool resident) {
    double start = seconds_now();
    for (size_t k = 0; !resident && k < measurement.inputs.size(); k++)
        upload(*measurement.inputs[k], resident);
    measurement.loop();
    wait_for_loop();
    if (!resident)
        download(measurement.output, resident);
    return seconds_now() - start;
}

// The best of two or more runs. The last starts from `initial` again, so that what is checked is a warm run.
double time_mode(const Measurement &measurement, const std::vector<float> &initial, bool resident) {
    std::vector<Range *> ranges = measurement.inputs;
    if (std::find(ranges.begin(), ranges.end(), &measurement.output) == ranges.end())
        ranges.push_back(&measurement.output);
    for (Range *range : ranges) {
        attach(*range, resident);
        upload(*range, resident);
    }
    int runs = 0;
    auto time_next = [&] {
        if (!resident)
            change_data(measurement, initial);
        runs++;
        return time_once(measurement, resident);
    };
    while (state().warm && runs < WARMING_RUNS)
        time_next();
    double best = time_next();
    double deadline = seconds_now() + SECONDS_A_MODE - best;
    // After an even number of changes, the input is as it was.
    for (int run = 1; (run < MOST_RUNS - 1 && seconds_now() < deadline) || runs % 2 == 0; run++)
        best = std::min(best, time_next());

    std::copy(initial.begin(), initial.end(), measurement.output.elements.begin());
    upload(measurement.output, resident);
    best = std::min(best, time_next());
    if (resident)
        download(measurement.output, resident);
    for (Range *range : ranges)
        detach(*range, resident);
    return best;
}

void report_mode(const Measurement &measurement, const std::vector<float> &initial, bool resident) {
    double seconds = time_mode(measurement, initial, resident);
    const char *name = state().current.c_str();
    if ((state().write_folder.empty() || save_output(measurement.output)) &&
        (state().compare_folder.empty() || matches_saved_output(measurement))) {
        std::printf("%s %s %.7f\n", name, resident ? "resident" : "transfers", seconds);
    } else {
        std::fprintf(stderr, "%s: the output is wrong, or its file cannot be used\n", name);
        state().failed = true;
    }
    std::fflush(stdout);
}

std::vector<std::string> parse_arguments(int count, char **arguments) {
    std::vector<std::string> names;
    for (int k = 1; k < count; k++) {
        std::string argument = arguments[k];
        if (argument == "--resident") {
            state().resident = true;
        } else if (argument == "--warm") {
            state().warm = true;
        } else if (argument == "--write" && k + 1 < count) {
            state().write_folder = arguments[++k];
        } else if (argument == "--compare" && k + 1 < count) {
            state().compare_folder = arguments[++k];
        } else if (state().workloads.count(argument)) {
            names.push_back(argument);
        } else {
            std::fprintf(stderr, "%s has no option or workload called %s\n", arguments[0], arguments[k]);
            std::exit(EXIT_FAILURE);
        }
    }
    return names;
}

} // namespace

Workload::Workload(const char *name, void (*run)()) {
    state().workloads[name] = run;
}

void measure(const Measurement &measurement) {
    const std::vector<float> initial = measurement.output.elements;
    report_mode(measurement, initial, false);
    if (state().resident && !measurement.follows_pointers)
        report_mode(measurement, initial, true);
}

int main(int count, char **arguments) {
    std::vector<std::string> names = parse_arguments(count, arguments);
    std::printf("device %s\n", open_device().c_str());
    for (const auto &[name, run] : state().workloads) {
        if (!names.empty() && std::find(names.begin(), names.end(), name) == names.end())
            continue;
        state().current = name;
        std::printf("begin %s\n", name.c_str());
        std::fflush(stdout);
        run();
    }
    return state().failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
