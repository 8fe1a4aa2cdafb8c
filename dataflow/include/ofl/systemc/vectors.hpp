// sc_vector, and views of one member of each of its elements.
#pragma once

#include <ofl/systemc/objects.hpp>

#include <iterator>

namespace sc_core {
inline namespace on_ofl {

// Points `offset` bytes into an element.
template <class T>
class sc_vector_iter {
public:
    using iterator_category = std::random_access_iterator_tag;
    using difference_type = std::ptrdiff_t;
    using value_type = T;
    using reference = T &;
    using pointer = T *;

    sc_vector_iter() = default;
    sc_vector_iter(void *const *slot, difference_type offset) : ofl_slot(slot), ofl_offset(offset) {}
    template <class Other, class = std::enable_if_t<std::is_same_v<const Other, T>>>
    sc_vector_iter(const sc_vector_iter<Other> &other)
        : ofl_slot(other.ofl_slot), ofl_offset(other.ofl_offset) {}

    T *operator->() const { return reinterpret_cast<T *>(static_cast<char *>(*ofl_slot) + ofl_offset); }
    T &operator*() const { return *operator->(); }
    T &operator[](difference_type count) const { return *(*this + count); }

    sc_vector_iter &operator+=(difference_type count) {
        ofl_slot += count;
        return *this;
    }
    sc_vector_iter &operator-=(difference_type count) { return *this += -count; }
    sc_vector_iter &operator++() { return *this += 1; }
    sc_vector_iter &operator--() { return *this -= 1; }
    sc_vector_iter operator++(int) { return std::exchange(*this, *this + 1); }
    sc_vector_iter operator--(int) { return std::exchange(*this, *this - 1); }
    sc_vector_iter operator+(difference_type count) const { return {ofl_slot + count, ofl_offset}; }
    sc_vector_iter operator-(difference_type count) const { return {ofl_slot - count, ofl_offset}; }
    friend sc_vector_iter operator+(difference_type count, const sc_vector_iter &at) { return at + count; }

#define OFL_SC_COMPARE(result, symbol)                                 \
    template <class Other>                                             \
    result operator symbol(const sc_vector_iter<Other> &other) const { \
        return ofl_slot symbol other.ofl_slot;                         \
    }
    OFL_SC_COMPARE(difference_type, -)
    OFL_SC_COMPARE(bool, ==)
    OFL_SC_COMPARE(bool, !=)
    OFL_SC_COMPARE(bool, <)
    OFL_SC_COMPARE(bool, <=)
    OFL_SC_COMPARE(bool, >)
    OFL_SC_COMPARE(bool, >=)
#undef OFL_SC_COMPARE

    void *const *ofl_slot = nullptr;
    difference_type ofl_offset = 0;
};

class sc_vector_base : public sc_object {
public:
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;

    const char *kind() const override { return "sc_vector"; }
    size_type size() const { return ofl_elements.size(); }
    virtual const std::vector<sc_object *> &get_elements() const = 0;

    std::vector<void *> ofl_elements;

protected:
    explicit sc_vector_base(const char *name) : sc_object(name ? name : sc_gen_unique_name("vector")) {}
    sc_vector_base(const sc_vector_base &) = delete;
    sc_vector_base &operator=(const sc_vector_base &) = delete;
};

// What a vector and a view share. `Self` has ofl_vector and ofl_offset.
template <class Self, class T>
class ofl_sequence {
public:
    using iterator = sc_vector_iter<T>;
    using const_iterator = sc_vector_iter<const T>;

    iterator begin() { return first(); }
    iterator end() { return first() + count(); }
    const_iterator begin() const { return first(); }
    const_iterator end() const { return first() + count(); }
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    T &operator[](std::size_t index) { return first()[std::ptrdiff_t(index)]; }
    const T &operator[](std::size_t index) const { return first()[std::ptrdiff_t(index)]; }
    T &at(std::size_t index) { return (*this)[checked(index)]; }
    const T &at(std::size_t index) const { return (*this)[checked(index)]; }

    template <class Container>
    iterator bind(Container &&sources) {
        return bind(std::begin(sources), std::end(sources));
    }
    template <class Source>
    iterator bind(Source from, Source to) {
        return bind(from, to, begin());
    }
    template <class Source, class Start>
    iterator bind(Source from, Source to, const sc_vector_iter<Start> &start) {
        return pair_up(from, to, start, [](T &element, auto &&source) { element.bind(source); });
    }

    template <class Container>
    iterator operator()(Container &&sources) {
        return (*this)(std::begin(sources), std::end(sources));
    }
    template <class Source>
    iterator operator()(Source from, Source to) {
        return (*this)(from, to, begin());
    }
    template <class Source, class Start>
    iterator operator()(Source from, Source to, const sc_vector_iter<Start> &start) {
        return pair_up(from, to, start, [](T &element, auto &&source) { element(source); });
    }

protected:
    const std::vector<sc_object *> &ofl_as_objects() const {
        if constexpr (!std::is_convertible_v<T *, const sc_object *>) {
            if (count() > 0)
                SC_REPORT_ERROR(SC_ID_VECTOR_NONOBJECT_ELEMENTS_, owner().name());
        } else {
            for (std::ptrdiff_t i = std::ptrdiff_t(objects.size()); i < count(); i++)
                objects.push_back(const_cast<std::remove_const_t<T> *>(first().operator+(i).operator->()));
        }
        return objects;
    }

private:
    const sc_vector_base &owner() const { return static_cast<const Self *>(this)->ofl_vector(); }
    iterator first() const {
        return {owner().ofl_elements.data(), static_cast<const Self *>(this)->ofl_offset()};
    }
    std::ptrdiff_t count() const { return std::ptrdiff_t(owner().size()); }

    std::size_t checked(std::size_t index) const {
        if (index >= owner().size()) {
            SC_REPORT_ERROR(SC_ID_OUT_OF_BOUNDS_, (std::string(owner().name()) + "[" + std::to_string(index) +
                                                   "] >= size() = " + std::to_string(count()))
                                                      .c_str());
            sc_abort();
        }
        return index;
    }

    template <class Source, class Start, class Bind>
    iterator pair_up(Source from, Source to, const sc_vector_iter<Start> &start, Bind bind_one) {
        iterator at = begin() + (start - begin());
        const char *fault = count() == 0  ? "not initialised yet"
                            : at == end() ? "empty range given"
                            : from == to  ? "empty destination range given"
                                          : nullptr;
        if (fault)
            SC_REPORT_WARNING(SC_ID_VECTOR_BIND_EMPTY_, (std::string("target `") + owner().name() + "' (" +
                                                         static_cast<Self *>(this)->kind() + ") " + fault)
                                                            .c_str());
        for (; at != end() && from != to; ++at, ++from)
            bind_one(*at, *from);
        return at;
    }

    mutable std::vector<sc_object *> objects;
};

template <class T>
class sc_vector : public sc_vector_base, public ofl_sequence<sc_vector<T>, T> {
public:
    using element_type = T;

    sc_vector() : sc_vector_base(nullptr) {}
    explicit sc_vector(const char *name) : sc_vector_base(name) {}
    sc_vector(const char *name, size_type count) : sc_vector(name) { init(count); }
    template <class Creator>
    sc_vector(const char *name, size_type count, Creator create) : sc_vector(name) {
        init(count, create);
    }
    ~sc_vector() override {
        for (size_type i = size(); i-- > 0;)
            delete static_cast<T *>(ofl_elements[i]);
    }

    static T *create_element(const char *name, size_type) { return new T(name); }
    void init(size_type count) {
        init(count, [](const char *name, size_type index) { return create_element(name, index); });
    }
    template <class Creator>
    void init(size_type count, Creator create) {
        if (count > 0 && size() > 0) {
            SC_REPORT_ERROR(SC_ID_VECTOR_INIT_CALLED_TWICE_,
                            (std::string(name()) + ", size=" + std::to_string(size()) +
                             ", requested size=" + std::to_string(count))
                                .c_str());
            return;
        }
        for (size_type i = 0; i < count; i++)
            ofl_add([&](const char *name) { return create(name, i); });
    }
    template <class... Arguments>
    void emplace_back(Arguments &&...arguments) {
        ofl_add([&](const char *name) { return new T(name, std::forward<Arguments>(arguments)...); });
    }
    template <class... Arguments>
    void emplace_back_with_name(Arguments &&...arguments) {
        ofl_add([&](const char *) { return new T(std::forward<Arguments>(arguments)...); });
    }

    const std::vector<sc_object *> &get_elements() const override { return this->ofl_as_objects(); }
    const sc_vector_base &ofl_vector() const { return *this; }
    difference_type ofl_offset() const { return 0; }

private:
    // The elements are the vector's siblings.
    template <class Create>
    void ofl_add(Create create) {
        ofl::sc::scope parent(ofl_object.parent);
        std::string name = sc_gen_unique_name(basename());
        T *element = create(name.c_str());
        ofl_elements.push_back(element);
    }
};

template <class T, class Member>
class sc_vector_assembly : public ofl_sequence<sc_vector_assembly<T, Member>, Member> {
public:
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;

    sc_vector_assembly(sc_vector<T> &vector, Member T::*member) : vector(&vector), member(member) {}
    const char *name() const { return vector->name(); }
    const char *kind() const { return "sc_vector_assembly"; }
    size_type size() const { return vector->size(); }
    const std::vector<sc_object *> &get_elements() const { return this->ofl_as_objects(); }

    const sc_vector_base &ofl_vector() const { return *vector; }
    difference_type ofl_offset() const {
        T *element = size() > 0 ? static_cast<T *>(vector->ofl_elements[0]) : nullptr;
        return element ? reinterpret_cast<const char *>(std::addressof(element->*member)) -
                             reinterpret_cast<char *>(element)
                       : 0;
    }

private:
    sc_vector<T> *vector;
    Member T::*member;
};

template <class T, class Member, class Owner>
sc_vector_assembly<T, Member> sc_assemble_vector(sc_vector<T> &vector, Member Owner::*member) {
    return {vector, member};
}

} // namespace on_ofl
} // namespace sc_core
