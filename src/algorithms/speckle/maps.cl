// What a stream's reader is given: contrast, flow and colours from the ring of K², and the sums of
// K² in regions. The arithmetic is that of speckle_contrast and speckle_flow_index, to the bit.
//
// Given: Total, which is double if maps are averaged; PARTS.

#ifdef KERNEL_speckle_maps

typedef struct {
  int first_slot, average;
  float flow_scale, lowest_flow, colours_per_flow;
  int wants_contrast, wants_flow, wants_colours, wants_squared;
} Recipe;

KERNEL void speckle_maps(TILES, OUTPUT(float, flows), OUTPUT(u32, colours), OUTPUT(float, squares),
                         GLOBAL const u32* palette, const Recipe recipe) {
  const Offset pixel = (Offset)group_position(grid).x * GROUP_SIZE + local_id();
  if (pixel >= (Offset)in_at.slice) return;
  Total total = 0;
  for (int i = 0, slot = recipe.first_slot; i < recipe.average; ++i, ++slot) {
    if (slot == in_at.extent.z) slot = 0;
    total += in[slot * (Offset)in_at.slice + pixel];
  }
  const float squared = (float)(total / recipe.average);
  const float contrast = quick_sqrt(fmax(squared, 0.0f));
  const float flow = contrast > 0 ? recipe.flow_scale / (contrast * contrast) : 0;
  if (recipe.wants_contrast) out[pixel] = contrast;
  if (recipe.wants_flow) flows[pixel] = flow;
  if (recipe.wants_squared) squares[pixel] = squared == squared ? squared : 0;
  if (recipe.wants_colours) {
    const float place = (flow - recipe.lowest_flow) * recipe.colours_per_flow;
    colours[pixel] = flow > 0 ? palette[(int)fmin(fmax(place, 0.0f), 255.0f)] : 0;
  }
}

#else

// A group adds up every PARTS-th row of a region, and writes its sum and its count of pixels.
KERNEL void speckle_regions(TILES, GLOBAL const int* regions) {
  SHARED float sums[GROUP_SIZE];
  SHARED u32 counts[GROUP_SIZE];
  const Int3 group = group_position(grid);
  const int item = local_id();
  GLOBAL const int* region = regions + 4 * group.y;
  float sum = 0;
  u32 count = 0;
  for (int y = group.x; y < region[3]; y += PARTS) {
    for (int x = item; x < region[2]; x += GROUP_SIZE) {
      const float value = in[offset_of(in_at, region[0] + x, region[1] + y, 0)];
      sum += value;
      count += value != 0;
    }
  }
  sums[item] = sum;
  counts[item] = count;
  for (int step = GROUP_SIZE / 2; step > 0; step /= 2) {
    sync_group();
    if (item < step) {
      sums[item] += sums[item + step];
      counts[item] += counts[item + step];
    }
  }
  if (item > 0) return;
  out[offset_of(out_at, 0, group.x, group.y)] = bits_of_float(sums[0]);
  out[offset_of(out_at, 1, group.x, group.y)] = counts[0];
}

#endif
