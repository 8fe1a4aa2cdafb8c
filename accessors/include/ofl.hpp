// The accessors of ofl for C++11 and later, with all of <ofl.h>.
//
// In device code an accessor is a local copy of outer memory, made in one transfer. In host code it is the
// memory itself. Items are copied as bytes: they may have virtual functions, but must not point into
// themselves.
#pragma once

#include <ofl.h>
#include <ofl/accessors.h>

#include <cstddef>
#include <iterator>
#include <type_traits>

namespace ofl {

// The linker must not pick a copy of these classes that was built without the plugin for code built with it.
#ifdef __OFFLOAD__
inline namespace offloading {
#else
inline namespace sequential {
#endif

namespace detail {

// Room for N items, which stands for the `count` at `outer`. It is written back unless T is const.
template <class T, std::size_t N, bool reads = true>
class Window {
    static_assert(N > 0, "an accessor needs room for at least one item");

public:
    Window(const Window &) = delete;
    Window &operator=(const Window &) = delete;

    T *data() const { return static_cast<T *>(ofl_detail_choose(bytes_, outer_)); }
    std::size_t size() const { return count_; }
    T &operator[](std::size_t index) const { return data()[index]; }
    T *begin() const { return data(); }
    T *end() const { return data() + count_; }

protected:
    Window(T *outer, std::size_t count) { open(outer, count); }
    ~Window() { close(); }

    void open(T *outer, std::size_t count) {
        if (count > N)
            __offload_accessor_overflow();
        outer_ = outer;
        count_ = count;
        if (reads)
            ofl_detail_copy(bytes_, outer, count * sizeof(T));
        if (stores_changes)
            ofl_detail_copy(original_, bytes_, count * sizeof(T));
    }

    void close() {
        void *outer = const_cast<typename std::remove_const<T>::type *>(outer_);
        if (stores_changes)
            ofl_detail_store_changes(outer, bytes_, original_, count_ * sizeof(T));
        else if (!std::is_const<T>::value)
            ofl_detail_copy(outer, bytes_, count_ * sizeof(T));
    }

private:
    static constexpr bool stores_changes = reads && !std::is_const<T>::value;

    T *outer_;
    std::size_t count_;
    alignas(T) mutable unsigned char bytes_[N * sizeof(T)];
    unsigned char original_[stores_changes ? N * sizeof(T) : 1];
};

} // namespace detail

// Copied in now.
template <class T, std::size_t N>
struct ReadArray : detail::Window<const T, N> {
    explicit ReadArray(const T *outer, std::size_t count = N) : detail::Window<const T, N>(outer, count) {}
};

// Copied out at the end of the scope, so every item must have been set.
template <class T, std::size_t N>
struct WriteArray : detail::Window<T, N, false> {
    explicit WriteArray(T *outer, std::size_t count = N) : detail::Window<T, N, false>(outer, count) {}
};

// Copied in now. What has changed is copied out at the end of the scope.
template <class T, std::size_t N>
struct Array : detail::Window<T, N> {
    explicit Array(T *outer, std::size_t count = N) : detail::Window<T, N>(outer, count) {}
};

// The same for one object.
template <class T>
class Local : detail::Window<T, 1> {
public:
    explicit Local(T *outer) : detail::Window<T, 1>(outer, 1) {}

    T *get() const { return this->data(); }
    T &operator*() const { return *get(); }
    T *operator->() const { return get(); }
};

// Any number of items, for a range-for. While N are worked on in local memory, the next N are on their way
// into the device's cache, which serves as the second buffer. A reference to an item lasts until the next
// step.
template <class T, std::size_t N>
class Stream : detail::Window<T, N> {
public:
    class iterator {
    public:
        using iterator_category = std::input_iterator_tag;
        using value_type = typename std::remove_const<T>::type;
        using difference_type = std::ptrdiff_t;
        using pointer = T *;
        using reference = T &;

        iterator(Stream *stream, std::size_t position) : stream_(stream), position_(position) {}

        T &operator*() const { return stream_->data()[position_ % N]; }
        T *operator->() const { return &**this; }
        bool operator==(const iterator &other) const { return position_ == other.position_; }
        bool operator!=(const iterator &other) const { return position_ != other.position_; }

        iterator &operator++() {
            if (++position_ % N == 0)
                stream_->move_to(position_);
            return *this;
        }

    private:
        Stream *stream_;
        std::size_t position_;
    };

    Stream(T *outer, std::size_t count) : detail::Window<T, N>(outer, 0), first_(outer), total_(count) {}

    iterator begin() {
        move_to(0);
        return iterator(this, 0);
    }
    iterator end() { return iterator(this, total_); }
    std::size_t size() const { return total_; }

private:
    std::size_t count_from(std::size_t position) const {
        return total_ - position < N ? total_ - position : N;
    }

    void move_to(std::size_t position) {
        const std::size_t next = position + count_from(position);
        if (ofl_on_device())
            __offload_prefetch(first_ + next, count_from(next) * sizeof(T));
        this->close();
        this->open(first_ + position, next - position);
    }

    T *first_;
    std::size_t total_;
};

} // namespace offloading or sequential
} // namespace ofl
