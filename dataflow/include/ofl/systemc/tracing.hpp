// sc_trace, into VCD files.
#pragma once

#include <ofl/systemc/signal_ports.hpp>

#include <cstdarg>

namespace sc_core {
inline namespace on_ofl {

class sc_trace_file {
public:
    explicit sc_trace_file(const char *name) : vcd(ofl_sc_vcd_open(name)) {}
    sc_trace_file(const sc_trace_file &) = delete;
    sc_trace_file &operator=(const sc_trace_file &) = delete;

    void set_time_unit(double value, sc_time_unit unit) { ofl_sc_vcd_set_unit(vcd, value, unit); }
    void write_comment(const std::string &text) { ofl_sc_vcd_comment(vcd, text.c_str()); }
    void delta_cycles(bool shows) { ofl_sc_vcd_show_deltas(vcd, shows); }
    void space(int) {}

    ofl_sc_vcd *const vcd;
};

inline sc_trace_file *sc_create_vcd_trace_file(const char *name) {
    return new sc_trace_file(name);
}

inline void sc_close_vcd_trace_file(sc_trace_file *file) {
    if (std::unique_ptr<sc_trace_file> owned{file})
        ofl_sc_vcd_close(file->vcd);
}

inline void sc_write_comment(sc_trace_file *file, const std::string &text) {
    if (file)
        file->write_comment(text);
}

inline void sc_trace_delta_cycles(sc_trace_file *file, bool shows = true) {
    if (file)
        file->delta_cycles(shows);
}

__attribute__((format(printf, 2, 3))) inline void tprintf(sc_trace_file *file, const char *format, ...) {
    std::va_list arguments;
    va_start(arguments, format);
    char *text = nullptr;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0)
        sc_write_comment(file, std::unique_ptr<char, void (*)(void *)>(text, std::free).get());
}

} // namespace on_ofl
} // namespace sc_core

namespace ofl::sc {

template <class T>
std::uint64_t number_of(const void *object) {
    const T &value = *static_cast<const T *>(object);
    if constexpr (std::is_integral_v<T> || std::is_same_v<T, sc_dt::sc_bit>)
        return std::uint64_t(value);
    else if constexpr (std::is_same_v<T, sc_core::sc_event>)
        return value.ofl_event.fired_at;
    else
        return std::uint64_t(value.value());
}

template <class T>
std::uint64_t real_of(const void *object) {
    double value = 0;
    if constexpr (std::is_floating_point_v<T>)
        value = *static_cast<const T *>(object);
    else
        value = static_cast<const T *>(object)->to_double();
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

template <class T>
int width_of(const T &value) {
    if constexpr (std::is_same_v<T, sc_dt::sc_logic>)
        return 1;
    else if constexpr (std::is_base_of_v<sc_dt::sc_value_base, T> || std::is_base_of_v<sc_dt::sc_proxy<T>, T>)
        return value.length();
    else
        return value.wl();
}

template <class T>
void bits_of(const void *object, char *text) {
    const T &value = *static_cast<const T *>(object);
    for (int bit = width_of(value); bit-- > 0;) {
        if constexpr (std::is_same_v<T, sc_dt::sc_logic>)
            *text++ = "01zx"[value.value()];
        else if constexpr (std::is_base_of_v<sc_dt::sc_proxy<T>, T>)
            *text++ = "01zx"[value.get_bit(bit)];
        else
            *text++ = value[bit] ? '1' : '0';
    }
}

inline void add_wave(sc_core::sc_trace_file *file, const std::string &name, const ofl_sc_wave &wave) {
    if (file)
        ofl_sc_vcd_add(file->vcd, name.c_str(), &wave);
}

} // namespace ofl::sc

namespace sc_core {
inline namespace on_ofl {

// clang-format off
// The overloads for a reference and for a pointer. The last arguments make the rest of an ofl_sc_wave.
#define OFL_SC_TRACE(T, kind, width, ...) \
    inline void sc_trace(sc_trace_file *file, const T &object, const std::string &name) { \
        ofl::sc::add_wave(file, name, {kind, width, std::addressof(object), __VA_ARGS__}); \
    } \
    inline void sc_trace(sc_trace_file *file, const T *object, const std::string &name) { sc_trace(file, *object, name); }
#define OFL_SC_TRACE_NUMBER(T, kind, width) OFL_SC_TRACE(T, kind, width, ofl::sc::number_of<T>, nullptr)
#define OFL_SC_TRACE_REAL(T) OFL_SC_TRACE(T, OFL_SC_REAL, 1, ofl::sc::real_of<T>, nullptr)
#define OFL_SC_TRACE_BITS(T) OFL_SC_TRACE(T, OFL_SC_BITS, ofl::sc::width_of(object), nullptr, ofl::sc::bits_of<T>)
#define OFL_SC_TRACE_INTEGER(T) \
    inline void sc_trace(sc_trace_file *file, const T &object, const std::string &name, int width = 8 * sizeof(T)) { \
        ofl::sc::add_wave(file, name, {std::is_signed_v<T> ? OFL_SC_SIGNED : OFL_SC_UNSIGNED, width, &object, ofl::sc::number_of<T>, nullptr}); \
    } \
    inline void sc_trace(sc_trace_file *file, const T *object, const std::string &name, int width = 8 * sizeof(T)) { \
        sc_trace(file, *object, name, width); \
    }

OFL_SC_TRACE_INTEGER(char)
OFL_SC_TRACE_INTEGER(signed char)
OFL_SC_TRACE_INTEGER(short)
OFL_SC_TRACE_INTEGER(int)
OFL_SC_TRACE_INTEGER(long)
OFL_SC_TRACE_INTEGER(long long)
OFL_SC_TRACE_INTEGER(unsigned char)
OFL_SC_TRACE_INTEGER(unsigned short)
OFL_SC_TRACE_INTEGER(unsigned)
OFL_SC_TRACE_INTEGER(unsigned long)
OFL_SC_TRACE_INTEGER(unsigned long long)
OFL_SC_TRACE_NUMBER(bool, OFL_SC_UNSIGNED, 1)
OFL_SC_TRACE_NUMBER(sc_dt::sc_bit, OFL_SC_UNSIGNED, 1)
OFL_SC_TRACE_NUMBER(sc_dt::sc_int_base, OFL_SC_SIGNED, object.length())
OFL_SC_TRACE_NUMBER(sc_dt::sc_uint_base, OFL_SC_UNSIGNED, object.length())
OFL_SC_TRACE_NUMBER(sc_event, OFL_SC_EVENT, 1)
OFL_SC_TRACE_NUMBER(sc_time, OFL_SC_TIME, 64)
OFL_SC_TRACE_REAL(float)
OFL_SC_TRACE_REAL(double)
OFL_SC_TRACE_BITS(sc_dt::sc_logic)
OFL_SC_TRACE_BITS(sc_dt::sc_signed)
OFL_SC_TRACE_BITS(sc_dt::sc_unsigned)
OFL_SC_TRACE_BITS(sc_dt::sc_bv_base)
OFL_SC_TRACE_BITS(sc_dt::sc_lv_base)
#ifdef SC_INCLUDE_FX
OFL_SC_TRACE_REAL(sc_dt::sc_fxval)
OFL_SC_TRACE_REAL(sc_dt::sc_fxval_fast)
OFL_SC_TRACE_BITS(sc_dt::sc_fxnum)
OFL_SC_TRACE_BITS(sc_dt::sc_fxnum_fast)
#endif
// clang-format on

#undef OFL_SC_TRACE
#undef OFL_SC_TRACE_NUMBER
#undef OFL_SC_TRACE_REAL
#undef OFL_SC_TRACE_BITS
#undef OFL_SC_TRACE_INTEGER

// An enumerator would be converted to an integer that does not last.
template <class T, class = std::enable_if_t<std::is_enum_v<T>>>
void sc_trace(sc_trace_file *file, const T &object, const std::string &name) {
    using Integer = decltype(+std::underlying_type_t<T>());
    auto number = [](const void *at) { return std::uint64_t(*static_cast<const T *>(at)); };
    ofl::sc::add_wave(file, name,
                      {std::is_signed_v<Integer> ? OFL_SC_SIGNED : OFL_SC_UNSIGNED, 8 * sizeof(Integer),
                       &object, number, nullptr});
}

inline void sc_trace(sc_trace_file *file, const unsigned &object, const std::string &name,
                     const char **literals) {
    ofl_sc_deprecated("tracing of enumerated literals is deprecated");
    int width = 0;
    for (unsigned count = 0; literals[count]; count++)
        width += count >> width != 0;
    sc_trace(file, object, name, width);
}

template <class T, class... Width>
void sc_trace(sc_trace_file *file, const sc_signal_in_if<T> &signal, const std::string &name,
              Width... width) {
    sc_trace(file, signal.read(), name, width...);
}

template <class T, class IF>
void sc_trace(sc_trace_file *file, const ofl_signal_port<T, IF> &port, const std::string &name) {
    port.ofl_when_bound([file, &port, name] { sc_trace(file, port.read(), name); });
}

} // namespace on_ofl
} // namespace sc_core
