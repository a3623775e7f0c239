// Writes a mask of the strong edges in a scan: edges IN OUT

#include <iostream>
#include <voxlane/voxlane.hpp>

namespace vx = voxlane;

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: edges IN OUT\n";
    return 2;
  }
  try {
    const vx::Image scan = vx::read(argv[1]);
    const vx::Image edges = vx::gradient_magnitude(vx::gaussian(scan, {.sigma = 1.5}));

    const vx::Context context;                               // the best device there is
    vx::write(vx::rescale(edges) > 0.25, argv[2], context);  // everything runs here
    std::cout << "computed on " << context.device().name << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
