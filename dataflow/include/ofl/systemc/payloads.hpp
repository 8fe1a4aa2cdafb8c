// What the channels need to know of their values' types: how to print them, and how to send them to another
// rank.
#pragma once

#include <ofl/codec.hpp>
#include <ofl/systemc/accellera.hpp>

namespace ofl {
namespace sc {

template <class T, class = void>
inline constexpr bool is_printable = false;
template <class T>
inline constexpr bool
    is_printable<T, std::void_t<decltype(std::declval<std::ostream &>() << std::declval<const T &>())>> =
        true;

template <class T>
std::ostream &print_value(std::ostream &out, const T &value) {
    if constexpr (is_printable<T>)
        out << value;
    else
        out << "(no operator<<)";
    return out;
}

// Gives up what the value holds.
template <class T>
OFL_SC_INLINE void clear_value(T &value) {
    if constexpr (!std::is_trivially_destructible_v<T>)
        value = T();
}

template <class T>
const ofl_sc_payload *payload_of() {
    if constexpr (has_codec<T>) {
        static const ofl_sc_payload payload = {
            sizeof(T),
            [](ofl_sc_bytes *to, const void *value) { encoder{to}(*static_cast<const T *>(value)); },
            [](ofl_sc_cursor *from, void *value) { decoder{from}(*static_cast<T *>(value)); },
            [](void *value) { clear_value(*static_cast<T *>(value)); },
        };
        return &payload;
    } else {
        return nullptr;
    }
}

// For a type that a plain `Number` can stand for.
template <class T, class Number>
struct number_codec {
    static void encode(encoder &to, const T &value) { to(Number(value.value())); }
    static void decode(decoder &from, T &value) {
        Number number{};
        from(number);
        value = T(number);
    }
};

// For a type whose width is part of it, and whose operator[] gives its bits.
template <class T, int width>
struct bit_codec {
    static void encode(encoder &to, const T &value) {
        unsigned char bytes[(width + 7) / 8] = {};
        for (int bit = 0; bit < width; bit++)
            bytes[bit / 8] |= bool(value[bit]) << bit % 8;
        to(bytes);
    }
    static void decode(decoder &from, T &value) {
        unsigned char bytes[(width + 7) / 8];
        from(bytes);
        for (int bit = 0; bit < width; bit++)
            value[bit] = bool(bytes[bit / 8] >> bit % 8 & 1);
    }
};

template <class T, bool has_unknowns>
struct word_codec {
    static void encode(encoder &to, const T &value) {
        for (int i = 0; i < value.size(); i++) {
            to(value.get_word(i));
            if constexpr (has_unknowns)
                to(value.get_cword(i));
        }
    }
    static void decode(decoder &from, T &value) {
        for (int i = 0; i < value.size(); i++) {
            sc_dt::sc_digit word = 0;
            from(word);
            value.set_word(i, word);
            if constexpr (has_unknowns) {
                from(word);
                value.set_cword(i, word);
            }
        }
    }
};

// Every digit is in the text.
template <class T>
struct fixed_point_codec {
    static void encode(encoder &to, const T &value) { to(value.to_string(sc_dt::SC_BIN_SM, true)); }
    static void decode(decoder &from, T &value) {
        std::string text;
        from(text);
        value = text.c_str();
    }
};

} // namespace sc

template <>
struct codec<sc_dt::sc_bit> {
    static void encode(encoder &to, const sc_dt::sc_bit &value) { to(value.to_bool()); }
    static void decode(decoder &from, sc_dt::sc_bit &value) {
        bool is_set = false;
        from(is_set);
        value = is_set;
    }
};

// clang-format off
template <> struct codec<sc_dt::sc_logic> : sc::number_codec<sc_dt::sc_logic, sc_dt::sc_logic_value_t> {};
template <int W> struct codec<sc_dt::sc_int<W>> : sc::number_codec<sc_dt::sc_int<W>, sc_dt::int64> {};
template <int W> struct codec<sc_dt::sc_uint<W>> : sc::number_codec<sc_dt::sc_uint<W>, sc_dt::uint64> {};
template <int W> struct codec<sc_dt::sc_bigint<W>> : sc::bit_codec<sc_dt::sc_bigint<W>, W> {};
template <int W> struct codec<sc_dt::sc_biguint<W>> : sc::bit_codec<sc_dt::sc_biguint<W>, W> {};
template <int W> struct codec<sc_dt::sc_bv<W>> : sc::word_codec<sc_dt::sc_bv<W>, false> {};
template <int W> struct codec<sc_dt::sc_lv<W>> : sc::word_codec<sc_dt::sc_lv<W>, true> {};

#ifdef SC_INCLUDE_FX
#define OFL_SC_FIXED_POINT_CODEC(name) \
    template <int W, int I, sc_dt::sc_q_mode Q, sc_dt::sc_o_mode O, int N> \
    struct codec<sc_dt::name<W, I, Q, O, N>> : sc::fixed_point_codec<sc_dt::name<W, I, Q, O, N>> {};
OFL_SC_FIXED_POINT_CODEC(sc_fixed)
OFL_SC_FIXED_POINT_CODEC(sc_ufixed)
OFL_SC_FIXED_POINT_CODEC(sc_fixed_fast)
OFL_SC_FIXED_POINT_CODEC(sc_ufixed_fast)
#undef OFL_SC_FIXED_POINT_CODEC
#endif
// clang-format on

} // namespace ofl
