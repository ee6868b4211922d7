// Lets CUDA compile what naga writes for Metal. See h100.rs.

#define INLINE __device__ __forceinline__

namespace metal {
typedef unsigned uint;
typedef unsigned atomic_uint;
enum { memory_order_relaxed };

struct __align__(16) uint4 {
    uint x, y, z, w;
    uint4() = default;
    INLINE uint4(uint all) : x(all), y(all), z(all), w(all) {}
    INLINE uint4(uint x, uint y, uint z, uint w) : x(x), y(y), z(z), w(w) {}
};

struct uint2 {
    uint x, y;
    INLINE uint2(uint all) : x(all), y(all) {}
    INLINE uint2(uint x, uint y) : x(x), y(y) {}
    INLINE void operator-=(uint2 other) { x -= other.x, y -= other.y; }
    INLINE bool operator==(uint2 other) const { return x == other.x && y == other.y; }
};

struct uint3 {
    uint x, y, z;
};

#define EACH_WORD(op) \
    INLINE uint4 operator op(uint4 a, uint4 b) { return uint4(a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w); }
EACH_WORD(&) EACH_WORD(|) EACH_WORD(^) EACH_WORD(+) EACH_WORD(-) EACH_WORD(<<) EACH_WORD(>>)

INLINE uint4 operator~(uint4 a) { return uint4(~a.x, ~a.y, ~a.z, ~a.w); }
INLINE uint4 popcount(uint4 a) { return uint4(__popc(a.x), __popc(a.y), __popc(a.z), __popc(a.w)); }
INLINE bool all(bool holds) { return holds; }
INLINE int clamp(int number, int low, int high) { return ::min(::max(number, low), high); }
INLINE uint atomic_fetch_add_explicit(uint* sum, uint more, int) { return atomicAdd(sum, more); }
}

namespace shader {
using metal::uint2;
template <typename To, typename From> INLINE To as_type(From bits) { return To(bits); }

// The shader.

extern "C" __global__ void __launch_bounds__(WORKGROUP)
entry(const Slot* __restrict__ slots, Report* report, const metal::uint4* __restrict__ before, metal::uint4* __restrict__ after) {
    metal::uint3 id = {blockIdx.x * WORKGROUP + threadIdx.x, blockIdx.y, 0};
    sweep(id, *(const Slot(*)[1])slots, *report, *(const metal::uint4(*)[1])before, *(metal::uint4(*)[1])after, {});
}
}
