// What march.cl needs of a GPU.

#define madd fma

FUNCTION float value_at(Sampled volume, Vec at) {
  return sample(volume, at.x, at.y, at.z);
}

FUNCTION Vec gradient_at(Sampled volume, Vec at) {
  const Vec gradient = {
      sample(volume, at.x + 1, at.y, at.z) - sample(volume, at.x - 1, at.y, at.z),
      sample(volume, at.x, at.y + 1, at.z) - sample(volume, at.x, at.y - 1, at.z),
      sample(volume, at.x, at.y, at.z + 1) - sample(volume, at.x, at.y, at.z - 1)};
  return gradient;
}
