// Sampling of a Texture (see texture.hpp): trilinear, with voxel i centred on i + 0.5 and the
// nearest voxel beyond the edge. NVIDIA's weights have eight bits.

#ifdef __CUDACC_RTC__

#define Sampled u64
#define sample(texture, x, y, z) tex3D<float>(texture, x, y, z)

#else

__constant sampler_t trilinear =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

#define Sampled __read_only image3d_t
#define sample(texture, x, y, z) read_imagef(texture, trilinear, (float4)(x, y, z, 0)).s0

#endif
