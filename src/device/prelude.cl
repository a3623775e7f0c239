// The dialect of every kernel: what CUDA C++ and OpenCL C 1.2 have in common, over these names.
//
// A group has GROUP_SIZE work-items in a row and at most 32 KiB of SHARED memory. Every item must
// reach every sync_group(). A multiply and an add are fused only by fma().
//
// Given: GROUP_SIZE, GROUPS_PER_UNIT (see Kernel::groups_per_unit), In and Out (the types in the
// buffers of `in` and `out`), and Offset, which is u32 if every tile of the launch is small enough,
// and otherwise i64. KERNEL_name is defined for the kernel that is wanted, so that a file with
// several can leave the others out.
//
// Fused steps run in two hooks (see hook.hpp), which every voxel must pass through:
//
//   const Real value = on_load(in[place]);
//   out[place] = on_store(result, x, y, z, component);
//
// on_store may read other images at x, y, z, which must lie in `out`. `component` is 0 unless the
// kernel writes several. A function that uses a hook ends its parameters with HOOK_PARAMETERS, and
// its caller the arguments with HOOK_ARGUMENTS; neither has a comma before it.

#ifdef __CUDACC_RTC__

typedef long long i64;
typedef unsigned long long u64;
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_SIZE, GROUPS_PER_UNIT)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define ALIGNED(bytes) __align__(bytes)
#define local_id() ((int)threadIdx.x)
#define launch_group_id() blockIdx.x
#define sync_group() __syncthreads()
#define sync_group_global() __syncthreads()
#define atomic_increment(counter) atomicAdd(counter, 1u)
#define atomic_add atomicAdd
#define atomic_max atomicMax
#define atomic_cmpxchg atomicCAS
#define atom_add atomicAdd
#define atom_max atomicMax
#define atom_cmpxchg atomicCAS
#define popcount __popc
#define clz __clz
#define bits_of_float(value) __float_as_int(value)
#define bits_of_double(value) __double_as_longlong(value)
#define float_from_bits(bits) __uint_as_float((unsigned)(bits))
#define double_from_bits(bits) __longlong_as_double((i64)(bits))
#define INFINITY __uint_as_float(0x7f800000u)
#define ON_NVIDIA

#else

#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef long i64;
typedef unsigned long u64;
#ifdef NVIDIA_REGISTER_LIMIT
#define ON_NVIDIA
#define KERNEL __kernel  // a required size would make the compiler pass over the limit
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#endif
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define local_id() ((int)get_local_id(0))
#define launch_group_id() get_group_id(0)
#define sync_group() barrier(CLK_LOCAL_MEM_FENCE)
#define sync_group_global() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define atomic_increment(counter) atomic_inc(counter)
#define bits_of_float(value) as_int(value)
#define bits_of_double(value) as_long(value)
#define float_from_bits(bits) as_float((uint)(bits))
#define double_from_bits(bits) as_double(bits)

#endif

#ifndef UNROLL
#define UNROLL _Pragma("unroll")
#endif
#define AS_PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) AS_PRAGMA(unroll count)

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned int u32;
typedef int i32;

// In float32 on NVIDIA's cards these take an instruction or two, are right to a few units in the
// last place, and flush what is subnormal. OpenCL's own native functions promise nothing.
#ifdef ON_NVIDIA
#define APPROXIMATION(name, instruction)                  \
  FUNCTION float name(float a) {                          \
    asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(a)); \
    return a;                                             \
  }
APPROXIMATION(near_reciprocal, "rcp")
APPROXIMATION(near_sqrt, "sqrt")
APPROXIMATION(near_rsqrt, "rsqrt")
APPROXIMATION(near_exp2, "ex2")
#define quick_divide(a, b) (sizeof(b) == 4 ? (a) * near_reciprocal(b) : (a) / (b))
#define quick_sqrt(a) (sizeof(a) == 4 ? near_sqrt(a) : sqrt(a))
#define quick_exp(a) (sizeof(a) == 4 ? near_exp2((a) * 1.44269504f) : exp(a))
#else
#define quick_divide(a, b) ((a) / (b))
#define quick_sqrt sqrt
#define quick_exp exp
#endif

// The bits of sqrt for a finite `a` over 5e-31, with no branch. Otherwise it may be NaN.
FUNCTION float sqrt_of_usual(float a) {
#ifdef ON_NVIDIA
  const float inverse = near_rsqrt(a);
  const float root = a * inverse;
  return fma(fma(-root, root, a), inverse * 0.5f, root);
#else
  return sqrt(a);
#endif
}

// Four values that one instruction can load.
#define QUAD_OF(type)  \
  struct ALIGNED(16) { \
    type at[4];        \
  }

typedef struct {
  int x, y, z;
} Int3;

FUNCTION Int3 int3_of(int x, int y, int z) {
  const Int3 all = {x, y, z};
  return all;
}

typedef struct {
  u32 first_group, columns, rows;
} Grid;

// This group's place among the groups that the host asked for.
FUNCTION Int3 group_position(Grid grid) {
  const u32 group = grid.first_group + (u32)launch_group_id();
  const u32 line = group / grid.columns;
  const u32 layer = line / grid.rows;
  const Int3 position = {(int)(group - line * grid.columns), (int)(line - layer * grid.rows),
                         (int)layer};
  return position;
}

// Where a tile's voxels lie. The tile spans start to end of an image of size extent.
typedef struct {
  i64 first, row, slice, plane;
  Int3 start, end, extent;
} Layout;

// The first voxel of this group's block, where each group fills x by y by z voxels of `out`.
FUNCTION Int3 block_start(Grid grid, Layout out, int x, int y, int z) {
  const Int3 group = group_position(grid);
  return int3_of(out.start.x + group.x * x, out.start.y + group.y * y, out.start.z + group.z * z);
}

// A tile among a kernel's parameters: `name` points at its buffer, and `name_at` is its layout.
#define INPUT(type, name) GLOBAL const type* __restrict__ name, const Layout name##_at
#define OUTPUT(type, name) GLOBAL type* __restrict__ name, const Layout name##_at

// Every kernel's first parameters.
#define TILES const Grid grid, INPUT(In, in), OUTPUT(Out, out) HOOK_PARAMETERS

// The place in the buffer of a voxel of the tile, given by its index in the whole image.
FUNCTION Offset offset_of(Layout at, int x, int y, int z) {
  return (Offset)at.first + (x - at.start.x) + (y - at.start.y) * (Offset)at.row +
         (z - at.start.z) * (Offset)at.slice;
}

#define at_least(a, b) ((a) < (b) ? (b) : (a))
#define at_most(a, b) ((a) > (b) ? (b) : (a))
// Without branches, which would keep each load waiting for the one before. Adding 0 turns -0 into
// the 0 that an integer would hold.
#define saturate(a, lowest, highest) (rint(fmin(fmax((a) == (a) ? (a) : 0, lowest), highest)) + 0)

// The same for a float32 that is about to be stored. NVIDIA's conversion takes NaN to 0 by itself.
#ifdef ON_NVIDIA
FUNCTION int saturate_to_store(float a, int lowest, int highest) {
  int rounded;
  asm("cvt.rni.s32.f32 %0, %1;" : "=r"(rounded) : "f"(a));
  return min(max(rounded, lowest), highest);
}
#else
#define saturate_to_store saturate
#endif

#ifdef BORDER

enum { border_nearest, border_reflect, border_mirror, border_wrap, border_constant };

FUNCTION int modulo(int index, int period) {
  const int rest = index % period;
  return rest < 0 ? rest + period : rest;
}

// A voxel to read for `index`, on an axis of `extent` voxels. Where is_zero says so, its value
// does not count.
FUNCTION int border_index(int index, int extent) {
  if (BORDER == border_nearest || BORDER == border_constant) return min(max(index, 0), extent - 1);
  if (index >= 0 && index < extent) return index;
  if (BORDER == border_wrap) return modulo(index, extent);
  const int period = BORDER == border_reflect ? 2 * extent : max(2 * extent - 2, 1);
  const int phase = modulo(index, period);
  return min(phase, period - phase - (BORDER == border_reflect));
}

FUNCTION bool is_zero(int index, int extent) {
  return BORDER == border_constant && (index < 0 || index >= extent);
}

#endif
