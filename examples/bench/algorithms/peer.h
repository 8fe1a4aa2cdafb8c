// What differs between the peers: the namespace of the algorithms, their policy, and where an array lives.
#pragma once

#include <cstdint>
#include <vector>

#ifdef __CUDACC__

#include <map>
#include <thrust/copy.h>
#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

namespace algorithms = thrust;

// By default Thrust allocates and frees its temporaries in each call. With KEEP_TEMPORARIES set they are
// kept, as ofl's are.
struct Temporaries {
    using value_type = char;

    char *allocate(size_t bytes) {
        if (auto kept = idle.extract(bytes))
            return kept.mapped();
        return thrust::device_malloc<char>(bytes).get();
    }
    void deallocate(char *memory, size_t bytes) {
        if (keeps)
            idle.emplace(bytes, memory);
        else
            cudaFree(memory);
    }

    bool keeps = std::getenv("KEEP_TEMPORARIES");
    std::multimap<size_t, char *> idle;
};

inline Temporaries temporaries;

#define POLICY thrust::cuda::par(temporaries)
#define CALLBACK __host__ __device__

// Thrust's calls have waited.
inline void wait_for_device() {}

template <class T>
class DeviceArray {
public:
    explicit DeviceArray(const std::vector<T> &items) : host(items), device(items.begin(), items.end()) {}
    T *begin() { return device.data().get(); }
    T *end() { return begin() + device.size(); }
    const std::vector<T> &on_host() {
        thrust::copy(device.begin(), device.end(), host.begin());
        return host;
    }

private:
    std::vector<T> host;
    thrust::device_vector<T> device;
};

#else

#include <execution>
#include <numeric>
#include <ofl.h>

namespace algorithms = std;

#define POLICY std::execution::par_unseq
#define CALLBACK

// A loop may have been queued.
inline void wait_for_device() {
    ofl_stats stats;
    ofl_get_stats(&stats);
}

// Without libofl, its functions do nothing.
template <class T>
class DeviceArray {
public:
    explicit DeviceArray(const std::vector<T> &items) : host(items) {
        ofl_resident_begin(host.data(), bytes());
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() { ofl_resident_end(host.data()); }
    auto begin() { return host.begin(); }
    auto end() { return host.end(); }
    const std::vector<T> &on_host() {
        ofl_update_host(host.data(), bytes());
        return host;
    }

private:
    size_t bytes() const { return host.size() * sizeof(T); }

    std::vector<T> host;
};

#endif
