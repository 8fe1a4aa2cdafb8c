// An array that stays on the device while it passes from module to module. It is a value, but a copy costs
// nothing until one of the two is written.
//
//   ofl::buffer<float> frame = in.read(), result(frame.size());
//   const float *from = frame.read_on_device();
//   float *to = result.write_on_device();
//   OFL_FOR (size_t i = 0; i < frame.size(); i++) to[i] = 2 * from[i];
//   out.write(result);
//
// A pointer serves its own side, until the buffer is next asked for one, copied or destroyed.
#pragma once

#include <ofl/codec.hpp>

#include <ostream>

namespace ofl {

template <class T>
class buffer {
    static_assert(std::is_trivially_copyable_v<T>, "an ofl::buffer holds plain data");

public:
    buffer() = default;
    // Its elements have no values yet.
    explicit buffer(std::size_t count) : block(ofl_sc_block_take(count, sizeof(T))), count(count) {}
    buffer(const buffer &other) : block(ofl_sc_block_share(other.block)), count(other.count) {}
    buffer(buffer &&other) noexcept { swap(other); }
    buffer &operator=(buffer other) noexcept {
        swap(other);
        return *this;
    }
    ~buffer() { ofl_sc_block_release(block); }
    void swap(buffer &other) noexcept {
        std::swap(block, other.block);
        std::swap(count, other.count);
    }

    std::size_t size() const { return count; }
    const T *read_on_device() const { return static_cast<const T *>(ofl_sc_block_read(block, true)); }
    const T *read_on_host() const { return static_cast<const T *>(ofl_sc_block_read(block, false)); }
    T *write_on_device() { return static_cast<T *>(ofl_sc_block_write(&block, true)); }
    T *write_on_host() { return static_cast<T *>(ofl_sc_block_write(&block, false)); }

    // Whether one is an unchanged copy of the other. So a signal changes with each new buffer.
    bool operator==(const buffer &other) const { return block == other.block; }
    bool operator!=(const buffer &other) const { return block != other.block; }
    friend std::ostream &operator<<(std::ostream &out, const buffer &shown) {
        return out << "buffer of " << shown.count;
    }

private:
    ofl_sc_block *block = nullptr;
    std::size_t count = 0;
};

template <class T>
struct codec<buffer<T>> {
    static void encode(encoder &to, const buffer<T> &items) {
        to(items.size());
        // A profile only counts the bytes, and must not fetch them.
        to.bytes(to.only_counts() ? nullptr : items.read_on_host(), items.size() * sizeof(T));
    }
    static void decode(decoder &from, buffer<T> &items) {
        std::size_t count = 0;
        from(count);
        items = buffer<T>(count);
        from.bytes(items.write_on_host(), count * sizeof(T));
    }
};

} // namespace ofl
