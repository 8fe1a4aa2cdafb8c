// sc_object, attributes and events. Members whose names start with ofl_ are no part of the standard. They
// have that prefix so that they hide none of a model's own names.
#pragma once

#include <ofl/systemc/time.hpp>

namespace sc_core {
inline namespace on_ofl {

class sc_event;
class sc_object;
class sc_port_base;

inline constexpr char SC_HIERARCHY_CHAR = '.';

class sc_attr_base {
public:
    sc_attr_base(const std::string &name) : ofl_name(name) {}
    sc_attr_base(const sc_attr_base &) = default;
    virtual ~sc_attr_base() = default;
    const std::string &name() const { return ofl_name; }

private:
    std::string ofl_name;
};

template <class T>
class sc_attribute : public sc_attr_base {
public:
    sc_attribute(const std::string &name) : sc_attr_base(name), value() {}
    sc_attribute(const std::string &name, const T &value) : sc_attr_base(name), value(value) {}
    T value;
};

class sc_attr_cltn {
public:
    using elem_type = sc_attr_base *;
    using iterator = std::vector<elem_type>::iterator;
    using const_iterator = std::vector<elem_type>::const_iterator;

    bool push_back(sc_attr_base *attribute) {
        if (!attribute || (*this)[attribute->name()])
            return false;
        items.push_back(attribute);
        return true;
    }
    sc_attr_base *operator[](const std::string &name) const {
        for (sc_attr_base *item : items)
            if (item->name() == name)
                return item;
        return nullptr;
    }
    sc_attr_base *remove(const std::string &name) {
        sc_attr_base *found = (*this)[name];
        if (found) {
            *std::find(items.begin(), items.end(), found) = items.back();
            items.pop_back();
        }
        return found;
    }
    void remove_all() { items.clear(); }
    int size() const { return int(items.size()); }
    iterator begin() { return items.begin(); }
    iterator end() { return items.end(); }
    const_iterator begin() const { return items.begin(); }
    const_iterator end() const { return items.end(); }

private:
    std::vector<elem_type> items;
};

} // namespace on_ofl
} // namespace sc_core

namespace ofl::sc {

struct family {
    std::vector<sc_core::sc_object *> objects;
    std::vector<sc_core::sc_event *> events;
};

// It outlives the model's static objects.
inline family &top_level() {
    static family *const members = new family;
    return *members;
}

// Objects mostly go in the reverse of the order in which they came.
template <class T>
void remove_member(std::vector<T *> &members, const T *member) {
    for (std::size_t i = members.size(); i-- > 0;) {
        if (members[i] == member) {
            members[i] = members.back();
            members.pop_back();
            return;
        }
    }
}

inline const char *last_part(const char *name) {
    const char *dot = std::strrchr(name, '.');
    return dot ? dot + 1 : name;
}

// Objects that are made while it lasts are children of `parent`.
struct scope {
    explicit scope(ofl_sc_object *parent) { ofl_sc_scope_push(parent); }
    scope(const scope &) = delete;
    ~scope() { ofl_sc_scope_pop(); }
};

// For the events that are part of a channel or a process, and have no name.
struct internal {};

template <class...>
inline constexpr bool is_supported = false;

} // namespace ofl::sc

// A member or a function that refuses any use, by name.
#define OFL_SC_REFUSED(result, name, what)                                                                  \
    template <class... Arguments>                                                                           \
    result name(Arguments &&...) const {                                                                    \
        static_assert(::ofl::sc::is_supported<Arguments...>, what " is outside the SystemC subset of ofl"); \
        __builtin_unreachable();                                                                            \
    }

namespace sc_core {
inline namespace on_ofl {

inline const char *sc_gen_unique_name(const char *base, bool preserve_first = false) {
    return ofl_sc_unique_name(base, preserve_first);
}

// Its name is all that there is of it.
struct sc_simcontext;

class sc_object {
public:
    const char *name() const { return ofl_object.name; }
    const char *basename() const { return ofl::sc::last_part(name()); }
    virtual const char *kind() const { return "sc_object"; }
    virtual void print(std::ostream &out = std::cout) const { out << name(); }
    virtual void dump(std::ostream &out = std::cout) const {
        out << "name = " << name() << "\nkind = " << kind() << "\n";
    }
    virtual void trace(sc_trace_file *) const {}

    virtual const std::vector<sc_object *> &get_child_objects() const { return ofl_children.objects; }
    virtual const std::vector<sc_event *> &get_child_events() const { return ofl_children.events; }
    sc_object *get_parent_object() const { return ofl_of(ofl_object.parent); }
    sc_object *get_parent() const {
        ofl_sc_deprecated("sc_object::get_parent() is deprecated, use get_parent_object() instead");
        return get_parent_object();
    }

    bool add_attribute(sc_attr_base &attribute) { return ofl_attributes.push_back(&attribute); }
    sc_attr_base *get_attribute(const std::string &name) { return ofl_attributes[name]; }
    const sc_attr_base *get_attribute(const std::string &name) const { return ofl_attributes[name]; }
    sc_attr_base *remove_attribute(const std::string &name) { return ofl_attributes.remove(name); }
    void remove_all_attributes() { ofl_attributes.remove_all(); }
    int num_attributes() const { return ofl_attributes.size(); }
    sc_attr_cltn &attr_cltn() { return ofl_attributes; }
    const sc_attr_cltn &attr_cltn() const { return ofl_attributes; }

    OFL_SC_REFUSED(sc_simcontext *, simcontext, "sc_simcontext")

    inline virtual ~sc_object();

    virtual void ofl_call_back(ofl_sc_status) {}
    virtual void ofl_add_port(sc_port_base *) {}
    // A process lasts as long as it has children.
    virtual void ofl_count_child(int) {}
    static sc_object *ofl_of(const ofl_sc_object *object) {
        return object ? static_cast<sc_object *>(object->self) : nullptr;
    }
    static ofl::sc::family &ofl_family_of(sc_object *parent) {
        return parent ? parent->ofl_children : ofl::sc::top_level();
    }

    mutable ofl_sc_object ofl_object;

protected:
    sc_object() : sc_object(nullptr) {}
    sc_object(const char *name) {
        ofl_sc_object_begin(&ofl_object, this, name);
        ofl_family_of(get_parent_object()).objects.push_back(this);
        if (sc_object *parent = get_parent_object())
            parent->ofl_count_child(1);
    }
    sc_object(const sc_object &other) : sc_object(sc_gen_unique_name(other.basename())) {}
    sc_object &operator=(const sc_object &) { return *this; }

private:
    ofl::sc::family ofl_children;
    sc_attr_cltn ofl_attributes;
};

inline const std::vector<sc_object *> &sc_get_top_level_objects() {
    return ofl::sc::top_level().objects;
}
inline const std::vector<sc_event *> &sc_get_top_level_events() {
    return ofl::sc::top_level().events;
}
inline sc_object *sc_find_object(const char *name) {
    return static_cast<sc_object *>(ofl_sc_find(name, OFL_SC_NAME_OF_OBJECT));
}
inline sc_event *sc_find_event(const char *name) {
    return static_cast<sc_event *>(ofl_sc_find(name, OFL_SC_NAME_OF_EVENT));
}
inline sc_object *sc_get_parent(const sc_object *object) {
    return object->get_parent_object();
}

inline const char *sc_get_hierarchical_name(const sc_object *parent, const char *name) {
    return ofl_sc_known_name(parent ? &parent->ofl_object : nullptr, name);
}
inline bool sc_register_hierarchical_name(const sc_object *parent, const char *name) {
    return ofl_sc_reserve_name(parent ? &parent->ofl_object : nullptr, name);
}
inline bool sc_unregister_hierarchical_name(const sc_object *parent, const char *name) {
    return ofl_sc_release_name(parent ? &parent->ofl_object : nullptr, name);
}
inline bool sc_hierarchical_name_exists(const sc_object *parent, const char *name) {
    return sc_get_hierarchical_name(parent, name);
}
inline const char *sc_get_hierarchical_name(const char *name) {
    return sc_get_hierarchical_name(nullptr, name);
}
inline bool sc_register_hierarchical_name(const char *name) {
    return sc_register_hierarchical_name(nullptr, name);
}
inline bool sc_unregister_hierarchical_name(const char *name) {
    return sc_unregister_hierarchical_name(nullptr, name);
}
inline bool sc_hierarchical_name_exists(const char *name) {
    return sc_hierarchical_name_exists(nullptr, name);
}

template <bool needs_all>
class ofl_event_list;
template <bool needs_all>
class ofl_event_expression;
using sc_event_and_list = ofl_event_list<true>;
using sc_event_or_list = ofl_event_list<false>;
using sc_event_and_expr = ofl_event_expression<true>;
using sc_event_or_expr = ofl_event_expression<false>;

class sc_event {
public:
    sc_event() : sc_event(nullptr) {}
    explicit sc_event(const char *name) : sc_event(ofl::sc::internal{}) {
        ofl_sc_event_name(&ofl_event, this, name);
        if (in_hierarchy())
            sc_object::ofl_family_of(get_parent_object()).events.push_back(this);
    }
    explicit sc_event(ofl::sc::internal, ofl_sc_channel *channel = nullptr) {
        ofl_event.fired_at = OFL_SC_NEVER;
        ofl_event.channel = channel;
    }
    sc_event(const sc_event &) = delete;
    sc_event &operator=(const sc_event &) = delete;
    ~sc_event() {
        if (in_hierarchy())
            ofl::sc::remove_member(sc_object::ofl_family_of(get_parent_object()).events, this);
        ofl_sc_event_end(&ofl_event);
    }

    const char *name() const { return in_hierarchy() ? ofl_event.name : ""; }
    const char *basename() const { return ofl::sc::last_part(name()); }
    bool in_hierarchy() const { return ofl_event.name; }
    sc_object *get_parent_object() const { return sc_object::ofl_of(ofl_event.owner); }

    void notify() { ofl_sc_notify_now(&ofl_event); }
    void notify(const sc_time &delay) { ofl_sc_notify_after(&ofl_event, delay.value()); }
    void notify(double delay, sc_time_unit unit) { notify(sc_time(delay, unit)); }
    void cancel() { ofl_sc_cancel(&ofl_event); }
    bool triggered() const { return ofl_event.fired_at == ofl_sc_kernel.stamp; }

    void notify_delayed(const sc_time &delay = SC_ZERO_TIME) {
        ofl_sc_deprecated("notify_delayed(...) is deprecated, use notify(sc_time) instead");
        if (ofl_event.pending)
            SC_REPORT_ERROR(SC_ID_NOTIFY_DELAYED_, nullptr);
        notify(delay);
    }
    void notify_delayed(double delay, sc_time_unit unit) { notify_delayed(sc_time(delay, unit)); }

    inline sc_event_and_expr operator&(const sc_event &other) const;
    inline sc_event_and_expr operator&(const sc_event_and_list &others) const;
    inline sc_event_or_expr operator|(const sc_event &other) const;
    inline sc_event_or_expr operator|(const sc_event_or_list &others) const;

    // It is never notified.
    static const sc_event none;

    mutable ofl_sc_event ofl_event = {};
};

inline const sc_event sc_event::none{ofl::sc::internal{}};

inline sc_object::~sc_object() {
    for (sc_object *child : ofl_children.objects) {
        child->ofl_object.parent = nullptr;
        ofl::sc::top_level().objects.push_back(child);
    }
    for (sc_event *event : ofl_children.events) {
        event->ofl_event.owner = nullptr;
        ofl::sc::top_level().events.push_back(event);
    }
    sc_object *parent = get_parent_object();
    ofl::sc::remove_member(ofl_family_of(parent).objects, this);
    ofl_sc_object_end(&ofl_object);
    if (parent)
        parent->ofl_count_child(-1);
}

// A process that waits takes a copy of the list.
template <bool needs_all>
class ofl_event_list {
public:
    ofl_event_list() = default;
    ofl_event_list(const sc_event &event) { ofl_add(event); }
    int size() const { return int(events.size()); }
    void swap(ofl_event_list &other) { events.swap(other.events); }

    template <bool all = needs_all, class = std::enable_if_t<all>>
    ofl_event_list &operator&=(const ofl_event_list &others) {
        return ofl_add(others);
    }
    template <bool all = needs_all, class = std::enable_if_t<!all>>
    ofl_event_list &operator|=(const ofl_event_list &others) {
        return ofl_add(others);
    }

    ofl_event_list &ofl_add(const sc_event &event) { return add(&event.ofl_event); }
    ofl_event_list &ofl_add(const ofl_event_list &others) {
        for (std::size_t i = others.events.size(); i-- > 0;)
            add(others.events[i]);
        return *this;
    }
    ofl_sc_condition ofl_condition() const {
        return {events.data(), events.size(),
                needs_all ? ofl_sc_condition::OFL_SC_ALL : ofl_sc_condition::OFL_SC_ANY, false, 0};
    }

private:
    ofl_event_list &add(ofl_sc_event *event) {
        if (std::find(events.begin(), events.end(), event) == events.end())
            events.push_back(event);
        return *this;
    }

    std::vector<ofl_sc_event *> events;
};

template <bool needs_all>
class ofl_event_expression {
public:
    template <class First, class Second>
    ofl_event_expression(const First &first, const Second &second) {
        ofl_list.ofl_add(first).ofl_add(second);
    }
    operator const ofl_event_list<needs_all> &() const { return ofl_list; }

    ofl_event_list<needs_all> ofl_list;
};

#define OFL_SC_LIST_OPERATORS(symbol, list, expression)                            \
    inline expression sc_event::operator symbol(const sc_event &other) const {     \
        return {*this, other};                                                     \
    }                                                                              \
    inline expression sc_event::operator symbol(const list &others) const {        \
        return {*this, others};                                                    \
    }                                                                              \
    inline expression operator symbol(const list &events, const sc_event &other) { \
        return {events, other};                                                    \
    }                                                                              \
    inline expression operator symbol(const list &events, const list &others) {    \
        return {events, others};                                                   \
    }                                                                              \
    inline expression operator symbol(expression events, const sc_event &other) {  \
        events.ofl_list.ofl_add(other);                                            \
        return events;                                                             \
    }

OFL_SC_LIST_OPERATORS(&, sc_event_and_list, sc_event_and_expr)
OFL_SC_LIST_OPERATORS(|, sc_event_or_list, sc_event_or_expr)
#undef OFL_SC_LIST_OPERATORS

inline void notify(const sc_time &delay, sc_event &event) {
    ofl_sc_deprecated("the notify() function is deprecated use sc_event::notify()");
    event.notify(delay);
}

inline void notify(double delay, sc_time_unit unit, sc_event &event) {
    notify(sc_time(delay, unit), event);
}

inline void notify(sc_event &event) {
    ofl_sc_deprecated("the notify() function is deprecated use sc_event::notify()");
    event.notify();
}

} // namespace on_ofl
} // namespace sc_core
