"""Times the benchmark's affine resampling with a GPU's texture units, in CuPy."""

import cupy
import numpy as np
from cupy.cuda import runtime, texture
from cupyx.scipy import ndimage

from bench.inputs import noise
from bench.measure import median_ms
from bench.workloads.resampling import turn_of

SIDE = 512
BLOCK = 16, 4, 4

# A cubic takes 8 linear fetches, after Sigg and Hadwiger, "Fast third-order texture filtering".
SOURCE = r"""
extern "C" __global__ void turn(cudaTextureObject_t in, float* out, const float* matrix) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  float at[3][2], weight[3][2];
  bool is_inside = true;
  for (int i = 0; i < 3; ++i) {
    const float* row = matrix + 4 * i;
    const float position = row[0] * x + row[1] * y + row[2] * z + row[3];
    is_inside &= position >= 0 && position <= SIDE - 1;
    const float before = floorf(position), t = position - before, rest = 1 - t;
    const float second = 2.f / 3 - t * t * (1 - t / 2), last = t * t * t / 6;
    weight[i][0] = CUBIC ? rest * rest * rest / 6 + second : 1;
    weight[i][1] = 1 - weight[i][0];
    at[i][0] = CUBIC ? before - 0.5f + __fdividef(second, weight[i][0]) : position + 0.5f;
    at[i][1] = before + 1.5f + __fdividef(last, weight[i][1]);
  }
  float sum = 0;
  for (int corner = 0; is_inside && corner < (CUBIC ? 8 : 1); ++corner) {
    const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
    sum += weight[0][i] * weight[1][j] * weight[2][k] *
           tex3D<float>(in, at[0][i], at[1][j], at[2][k]);
  }
  out[x + SIDE * (y + SIDE * z)] = sum;
}
"""


def time_order(order: int) -> None:
    volume = cupy.asarray(noise((SIDE,) * 3))
    values = ndimage.spline_filter(volume, output=np.float32) if order == 3 else volume
    channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = texture.CUDAarray(channel, SIDE, SIDE, SIDE)
    source = texture.TextureObject(
        texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array),
        texture.TextureDescriptor(
            [runtime.cudaAddressModeClamp] * 3,
            runtime.cudaFilterModeLinear,
            runtime.cudaReadModeElementType,
        ),
    )
    kernel = cupy.RawKernel(SOURCE, "turn", (f"-DSIDE={SIDE}", f"-DCUBIC={int(order == 3)}"))
    matrix = np.column_stack(turn_of((SIDE,) * 3))
    result = cupy.empty_like(volume)
    arguments = source, result, cupy.asarray(matrix, np.float32, "C")
    grid = tuple(SIDE // side for side in BLOCK)
    finish = cupy.cuda.Device().synchronize

    copying = median_ms(lambda: (array.copy_from(values), finish()))
    fetching = median_ms(lambda: (kernel(grid, BLOCK, arguments), finish()))
    reversed_matrix = cupy.asarray(matrix[::-1, [2, 1, 0, 3]])
    exact = ndimage.affine_transform(volume.astype(np.float64), reversed_matrix, order=order)
    middle = (slice(SIDE // 4, -SIDE // 4),) * 3
    error = float(abs(result - exact)[middle].max())
    print(f"order {order}: copy {copying:.3f} ms, kernel {fetching:.3f} ms, error {error:.1e}")


if __name__ == "__main__":
    time_order(1)
    time_order(3)
