// How a value goes from one rank to another. Plain data, strings, vectors, arrays, pairs and SystemC's
// datatypes need nothing. For another type:
//
//   template <> struct ofl::codec<Packet> {
//       static void encode(ofl::encoder &to, const Packet &packet) { to(packet.number, packet.samples); }
//       static void decode(ofl::decoder &from, Packet &packet) { from(packet.number, packet.samples); }
//   };
#pragma once

#include <ofl/systemc/scheduler.h>

#include <array>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace ofl {

class encoder;
class decoder;

// A specialisation with no members says that a type has no codec, as plain data that holds a pointer should.
template <class T, class = void>
struct codec {};

template <class T, class = void>
inline constexpr bool has_codec = false;
template <class T>
inline constexpr bool has_codec<
    T, std::void_t<decltype(codec<T>::encode(std::declval<encoder &>(), std::declval<const T &>()))>> = true;

class encoder {
public:
    explicit encoder(ofl_sc_bytes *to) : to(to) {}
    void bytes(const void *data, std::size_t size) { ofl_sc_put(to, data, size); }
    // If so, `bytes` does not look at its data.
    bool only_counts() const { return to->is_measured; }
    template <class... T>
    void operator()(const T &...values) {
        (codec<T>::encode(*this, values), ...);
    }

private:
    ofl_sc_bytes *to;
};

class decoder {
public:
    explicit decoder(ofl_sc_cursor *from) : from(from) {}
    void bytes(void *data, std::size_t size) { ofl_sc_get(from, data, size); }
    template <class... T>
    void operator()(T &...values) {
        (codec<T>::decode(*this, values), ...);
    }

private:
    ofl_sc_cursor *from;
};

namespace sc {

template <class T>
inline constexpr bool is_address = std::is_pointer_v<T> || std::is_member_pointer_v<T>;
template <class T, std::size_t N>
inline constexpr bool is_address<std::array<T, N>> = is_address<T>;
template <class T, std::size_t N>
inline constexpr bool is_address<T[N]> = is_address<T>;

template <class T>
inline constexpr bool is_plain = std::is_trivially_copyable_v<T> && !is_address<T>;

template <class T>
struct plain_codec {
    static void encode(encoder &to, const T &value) { to.bytes(&value, sizeof value); }
    static void decode(decoder &from, T &value) { from.bytes(&value, sizeof value); }
};

template <class T>
void encode_all(encoder &to, const T *items, std::size_t count) {
    if constexpr (std::is_base_of_v<plain_codec<T>, codec<T>>)
        to.bytes(items, count * sizeof(T));
    else
        for (std::size_t i = 0; i < count; i++)
            to(items[i]);
}

template <class T>
void decode_all(decoder &from, T *items, std::size_t count) {
    if constexpr (std::is_base_of_v<plain_codec<T>, codec<T>>)
        from.bytes(items, count * sizeof(T));
    else
        for (std::size_t i = 0; i < count; i++)
            from(items[i]);
}

template <class Sequence>
struct sequence_codec {
    static void encode(encoder &to, const Sequence &items) {
        to(items.size());
        if constexpr (std::is_same_v<typename Sequence::value_type, bool>)
            for (bool item : items)
                to(item);
        else
            encode_all(to, items.data(), items.size());
    }
    static void decode(decoder &from, Sequence &items) {
        std::size_t count = 0;
        from(count);
        items.resize(count);
        if constexpr (std::is_same_v<typename Sequence::value_type, bool>) {
            for (auto &&item : items) {
                bool value = false;
                from(value);
                item = value;
            }
        } else {
            decode_all(from, items.data(), count);
        }
    }
};

} // namespace sc

template <class T>
struct codec<T, std::enable_if_t<sc::is_plain<T>>> : sc::plain_codec<T> {};

template <class Character>
struct codec<std::basic_string<Character>> : sc::sequence_codec<std::basic_string<Character>> {};

template <class T>
struct codec<std::vector<T>, std::enable_if_t<has_codec<T> && std::is_default_constructible_v<T>>>
    : sc::sequence_codec<std::vector<T>> {};

template <class T, std::size_t N>
struct codec<std::array<T, N>, std::enable_if_t<!sc::is_plain<T> && has_codec<T>>> {
    static void encode(encoder &to, const std::array<T, N> &items) { sc::encode_all(to, items.data(), N); }
    static void decode(decoder &from, std::array<T, N> &items) { sc::decode_all(from, items.data(), N); }
};

template <class A, class B>
struct codec<std::pair<A, B>,
             std::enable_if_t<!sc::is_plain<std::pair<A, B>> && has_codec<A> && has_codec<B>>> {
    static void encode(encoder &to, const std::pair<A, B> &pair) { to(pair.first, pair.second); }
    static void decode(decoder &from, std::pair<A, B> &pair) { from(pair.first, pair.second); }
};

} // namespace ofl
