#include "harness.hpp"
#include "point_file.hpp"

namespace voxlane::fuzz {

std::vector<std::string> seeds() {
  return {"\xEF\xBB\xBFname,x (mm),Y,z\r\n\"a, b\",1.5,-2,3e1\r\n\r\n# end\r\n",
          "sep=;\nl;p;s\n1,5;2;3\n;;\n", "# x y z\n1 2\t3\n4 5 6", "point\n2\n1 2 3\n4 5 6\n",
          "# CoordinateSystem = LPS\n# columns = id,x,y,z\nF-1,1,2,3,0\n"};
}

void take(const std::string& input) {
  for (const int dimension : {2, 3}) {
    const cli::PointFile file(file_with(input, ".csv"), dimension);
    if (file.text_with(file.points()).empty()) throw InternalError("the points are lost");
  }
}

}  // namespace voxlane::fuzz
