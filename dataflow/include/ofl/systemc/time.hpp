// sc_time, and the state of the simulation.
#pragma once

#include <ofl/systemc/accellera.hpp>

namespace sc_core {
inline namespace on_ofl {

enum sc_time_unit { SC_FS, SC_PS, SC_NS, SC_US, SC_MS, SC_SEC };

// sc_time_stamp reads the scheduler's clock through this class.
class __attribute__((may_alias)) sc_time {
public:
    using value_type = sc_dt::uint64;

    constexpr sc_time() = default;
    sc_time(double value, sc_time_unit unit) : ticks(rounded(value * ofl_sc_kernel.ticks_of_unit[unit])) {
        fix_resolution(value != 0);
    }
    sc_time(double value, const char *symbol) {
        if (int unit = ofl_sc_parse_unit(symbol); unit >= 0)
            *this = sc_time(value, sc_time_unit(unit));
    }
    sc_time(double value, bool is_in_default_units) {
        ofl_sc_deprecated("deprecated constructor: sc_time(double,bool)");
        *this = from_value(
            rounded(is_in_default_units ? value * double(ofl_sc_kernel.default_time_unit) : value));
    }
    sc_time(value_type value, bool is_in_default_units) {
        ofl_sc_deprecated("deprecated constructor: sc_time(uint64,bool)");
        *this = from_value(is_in_default_units ? value * ofl_sc_kernel.default_time_unit : value);
    }

    static sc_time from_value(value_type value) {
        fix_resolution(value != 0);
        return ofl_of_ticks(value);
    }
    static sc_time from_seconds(double seconds) { return {seconds, SC_SEC}; }
    static sc_time from_string(const char *text) {
        char *rest = nullptr;
        double value = text ? std::strtod(text, &rest) : 0;
        if (text == rest || value < 0) {
            SC_REPORT_ERROR(SC_ID_TIME_CONVERSION_FAILED_, "invalid value given");
            return {};
        }
        return {value, rest + std::strspn(rest, " \t\n")};
    }
    static constexpr sc_time ofl_of_ticks(value_type value) {
        sc_time time;
        time.ticks = value;
        return time;
    }

    value_type value() const { return ticks; }
    double to_double() const { return double(ticks); }
    double to_seconds() const { return double(ticks) * ofl_sc_kernel.femtoseconds_of_tick * 1e-15; }
    double to_default_time_units() const { return double(ticks) / double(ofl_sc_kernel.default_time_unit); }
    std::string to_string() const {
        char text[OFL_SC_TIME_TEXT_BYTES];
        ofl_sc_format_time(ticks, text);
        return text;
    }
    void print(std::ostream &out = std::cout) const { out << to_string(); }

    bool operator==(const sc_time &other) const { return ticks == other.ticks; }
    bool operator!=(const sc_time &other) const { return ticks != other.ticks; }
    bool operator<(const sc_time &other) const { return ticks < other.ticks; }
    bool operator<=(const sc_time &other) const { return ticks <= other.ticks; }
    bool operator>(const sc_time &other) const { return ticks > other.ticks; }
    bool operator>=(const sc_time &other) const { return ticks >= other.ticks; }

    sc_time &operator+=(const sc_time &other) { return set(ticks + other.ticks); }
    sc_time &operator-=(const sc_time &other) { return set(ticks - other.ticks); }
    sc_time &operator%=(const sc_time &other) { return set(ticks % other.ticks); }
    sc_time &operator*=(double factor) { return set(rounded(double(ticks) * factor)); }
    sc_time &operator/=(double divisor) { return set(rounded(double(ticks) / divisor)); }

private:
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the standard rounds so.
    static value_type rounded(double value) {
        return value < 0x1p63 ? value_type(sc_dt::int64(value + 0.5)) : value_type(value);
    }
    static void fix_resolution(bool is_needed) {
        if (is_needed && !ofl_sc_kernel.is_resolution_fixed)
            ofl_sc_kernel.is_resolution_fixed = true;
    }
    sc_time &set(value_type value) {
        ticks = value;
        return *this;
    }

    value_type ticks = 0;
};

inline sc_time operator+(sc_time a, const sc_time &b) {
    return a += b;
}
inline sc_time operator-(sc_time a, const sc_time &b) {
    return a -= b;
}
inline sc_time operator%(sc_time a, const sc_time &b) {
    return a %= b;
}
inline sc_time operator*(sc_time time, double factor) {
    return time *= factor;
}
inline sc_time operator*(double factor, sc_time time) {
    return time *= factor;
}
inline sc_time operator/(sc_time time, double divisor) {
    return time /= divisor;
}
inline double operator/(const sc_time &a, const sc_time &b) {
    return a.to_double() / b.to_double();
}

inline std::ostream &operator<<(std::ostream &out, const sc_time &time) {
    return out << time.to_string();
}

inline constexpr sc_time SC_ZERO_TIME;

// A time as it is printed: a whole number of the largest unit that has one.
class sc_time_tuple {
public:
    sc_time_tuple() = default;
    sc_time_tuple(const sc_time &time) : text(time.to_string()) {}

    bool has_value() const { return to_double() < 0x1p64; }
    sc_time::value_type value() const {
        if (!has_value())
            SC_REPORT_ERROR(SC_ID_TIME_CONVERSION_FAILED_, "sc_time_tuple value overflow");
        return std::strtoull(text.c_str(), nullptr, 10);
    }
    sc_time_unit unit() const { return sc_time_unit(ofl_sc_parse_unit(text.c_str() + text.find(' ') + 1)); }
    const char *unit_symbol() const {
        static constexpr const char *symbols[] = {"fs", "ps", "ns", "us", "ms", "s"};
        return symbols[unit()];
    }
    operator sc_time() const { return {to_double(), unit()}; }
    double to_double() const { return std::strtod(text.c_str(), nullptr); }
    std::string to_string() const { return text; }

private:
    std::string text = "0 s";
};

inline const sc_time &sc_max_time() {
    static constexpr sc_time latest = sc_time::ofl_of_ticks(OFL_SC_NEVER);
    sc_time::from_value(latest.value());
    return latest;
}

// The reference follows the simulation, and can be traced.
inline const sc_time &sc_time_stamp() {
    const void *now = &ofl_sc_kernel.now;
    return *static_cast<const sc_time *>(now);
}

inline void sc_set_time_resolution(double value, sc_time_unit unit) {
    ofl_sc_set_time_resolution(value, unit);
}
inline sc_time sc_get_time_resolution() {
    return sc_time::from_value(1);
}

inline void sc_set_default_time_unit(double value, sc_time_unit unit) {
    ofl_sc_deprecated("deprecated function: sc_set_default_time_unit");
    ofl_sc_set_default_time_unit(value, unit);
}

inline sc_time sc_get_default_time_unit() {
    ofl_sc_deprecated("deprecated function: sc_get_default_time_unit");
    return sc_time::from_value(ofl_sc_kernel.default_time_unit);
}

inline double sc_simulation_time() {
    ofl_sc_deprecated("sc_simulation_time() is deprecated use sc_time_stamp()");
    return sc_time_stamp().to_default_time_units();
}

enum sc_status {
    SC_ELABORATION = OFL_SC_ELABORATION,
    SC_BEFORE_END_OF_ELABORATION = OFL_SC_BEFORE_END_OF_ELABORATION,
    SC_END_OF_ELABORATION = OFL_SC_END_OF_ELABORATION,
    SC_START_OF_SIMULATION = OFL_SC_START_OF_SIMULATION,
    SC_RUNNING = OFL_SC_RUNNING,
    SC_PAUSED = OFL_SC_PAUSED,
    SC_STOPPED = OFL_SC_STOPPED,
    SC_END_OF_SIMULATION = OFL_SC_END_OF_SIMULATION,
};

inline std::ostream &operator<<(std::ostream &out, sc_status status) {
    static const char *const names[] = {"SC_ELABORATION",
                                        "SC_BEFORE_END_OF_ELABORATION",
                                        "SC_END_OF_ELABORATION",
                                        "SC_START_OF_SIMULATION",
                                        "SC_RUNNING",
                                        "SC_PAUSED",
                                        "SC_STOPPED",
                                        "SC_END_OF_SIMULATION"};
    for (int bit = 0; bit < 8; bit++)
        if (status == 1 << bit)
            return out << names[bit];
    return out << int(status);
}

inline sc_status sc_get_status() {
    return sc_status(ofl_sc_kernel.status);
}
inline bool sc_is_running() {
    return ofl_sc_kernel.is_running;
}
inline bool sc_start_of_simulation_invoked() {
    return ofl_sc_kernel.has_started;
}
inline bool sc_end_of_simulation_invoked() {
    return ofl_sc_kernel.has_ended;
}
inline bool sc_pending_activity_at_current_time() {
    return ofl_sc_has_activity_now();
}
inline bool sc_pending_activity_at_future_time() {
    return ofl_sc_next_activity() != OFL_SC_NEVER;
}
inline bool sc_pending_activity() {
    return sc_pending_activity_at_current_time() || sc_pending_activity_at_future_time();
}

inline sc_time sc_time_to_pending_activity() {
    return sc_time::ofl_of_ticks(ofl_sc_has_activity_now() ? 0 : ofl_sc_next_activity() - ofl_sc_kernel.now);
}

inline sc_dt::uint64 sc_delta_count() {
    OFL_SC_SEES_DELTAS();
    return ofl_sc_kernel.deltas;
}

inline sc_dt::uint64 sc_delta_count_at_current_time() {
    return sc_delta_count() - ofl_sc_kernel.deltas_before_now;
}

inline void sc_stop() {
    OFL_SC_SEES_DELTAS();
    ofl_sc_stop();
}

inline void sc_pause() {
    OFL_SC_SEES_DELTAS();
    ofl_sc_pause();
}

enum sc_stop_mode { SC_STOP_FINISH_DELTA, SC_STOP_IMMEDIATE };

inline void sc_set_stop_mode(sc_stop_mode mode) {
    if (sc_is_running())
        SC_REPORT_ERROR(SC_ID_STOP_MODE_AFTER_START_, "");
    else
        ofl_sc_kernel.stops_at_once = mode == SC_STOP_IMMEDIATE;
}

inline sc_stop_mode sc_get_stop_mode() {
    return ofl_sc_kernel.stops_at_once ? SC_STOP_IMMEDIATE : SC_STOP_FINISH_DELTA;
}

} // namespace on_ofl

// What sc_report::get_time returns.
class ofl_report_time : public sc_time {};

} // namespace sc_core
