// How the standard algorithms hold their callbacks, their values and their temporaries.
#pragma once
#pragma GCC system_header

#include <cstddef>
#include <iterator>
#include <memory>
#include <new>
#include <ofl/algorithms/workspace.h>
#include <optional>
#include <type_traits>
#include <utility>

namespace ofl::algorithms {

using std::size_t;

template <class Iterator>
using Value = typename std::iterator_traits<Iterator>::value_type;

template <class Iterator>
using Distance = typename std::iterator_traits<Iterator>::difference_type;

// Some iterators hold what they refer to, so the result must be dereferenced where it is used.
template <class Iterator>
inline Iterator advanced(const Iterator &first, size_t distance) {
    return first + static_cast<Distance<Iterator>>(distance);
}

// Whether a copy of the bytes is a copy of the object. Unlike "trivially copyable", it holds for std::pair.
template <class T, size_t MostBytes>
constexpr bool
    is_plain_bytes = std::is_trivially_copy_constructible_v<T> &&std::is_trivially_destructible_v<T> &&
                     sizeof(T) <= MostBytes;

constexpr size_t largest_held = 64;

// A callback or a value of the caller's. Each iteration copies a small one, so that its members become
// arguments of the kernel. Any other is shared.
template <class T, bool = is_plain_bytes<T, largest_held>>
struct Held {
    explicit Held(T &object) : object(object) {}
    T &operator*() { return object; }
    T object;
};

template <class T>
struct Held<T, false> {
    explicit Held(T &object) : object(std::addressof(object)) {}
    T &operator*() { return *object; }
    T *object;
};

template <class T>
Held<T> hold(T &object) {
    return Held<T>(object);
}

// Whether it is all one to assign a To from a From, or from a copy. A view or a reference would keep the
// copy's address.
template <class To, class From>
constexpr bool takes_only_value = std::is_same_v<To, std::remove_cv_t<From>> ||
                                  (std::is_scalar_v<To> && std::is_scalar_v<From>);

// Room for a T that can be declared with no initialiser and assigned, whatever constructors T has.
template <class T, bool = is_plain_bytes<T, ~size_t{}>,
          bool = (std::is_trivial_v<T> && std::is_trivially_copy_assignable_v<T>)>
struct Cell {
    static Cell of(T value) { return {std::optional<T>(std::in_place, std::move(value))}; }
    T &operator*() { return *content; }
    std::optional<T> content;
};

// Whole words are moved with fewer accesses.
template <class T>
constexpr size_t cell_alignment = sizeof(T) % 8 == 0 && alignof(T) < 8 ? 8 : alignof(T);

template <class T>
struct alignas(cell_alignment<T>) Cell<T, true, false> {
    static Cell of(const T &value) {
        Cell cell;
        ::new (static_cast<void *>(cell.bytes)) T(value);
        return cell;
    }
    T &operator*() { return *std::launder(reinterpret_cast<T *>(bytes)); }
    alignas(T) unsigned char bytes[sizeof(T)];
};

template <class T>
struct alignas(cell_alignment<T>) Cell<T, true, true> {
    static Cell of(const T &value) { return {value}; }
    T &operator*() { return content; }
    T content;
};

// An array of temporaries. Only one of a trivial type may be for tiles.
template <class T>
class Workspace {
public:
    Workspace(size_t count, ofl_workspace_use use)
        : count(count), use(use), memory(__offload_workspace_take(count + slack, sizeof(T), use)) {
        if (!memory)
            std::__throw_bad_alloc();
        if constexpr (!std::is_trivial_v<T>)
            std::uninitialized_default_construct_n(data(), count);
    }
    Workspace(const Workspace &) = delete;
    Workspace &operator=(const Workspace &) = delete;
    ~Workspace() {
        std::destroy_n(data(), count);
        __offload_workspace_return(memory, use);
    }

    T *data() const {
        return reinterpret_cast<T *>((reinterpret_cast<size_t>(memory) + alignof(T) - 1) & -alignof(T));
    }

private:
    static constexpr size_t slack = alignof(T) > OFL_WORKSPACE_ALIGNMENT;

    size_t count;
    ofl_workspace_use use;
    void *memory;
};

} // namespace ofl::algorithms
