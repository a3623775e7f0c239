#include <algorithm>

#include "refuse.hpp"
#include "registration_report.hpp"
#include "staged_files.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane {

std::vector<std::string> write_registration(const Registration& registration,
                                            const std::filesystem::path& folder,
                                            std::string_view fixed_name,
                                            std::string_view moving_name, const Context& context) {
  return io::naming_the_file("write", folder, [&] {
    const Transform& transform = registration.transform;
    const Geometry& fixed = registration.fixed.geometry();
    const Geometry& moving = registration.moving.geometry();
    io::StagedFiles files(folder);
    write_transform(transform, files.add("transform.h5"), fixed, context);
    write(displacement_field(transform, fixed), files.add("field.nii.gz"), context);
    write(resample(registration.moving, {.like = fixed, .transform = transform}),
          files.add("warped.nii.gz"), context);

    io::RegistrationFacts facts{registration, fixed_name, moving_name};
    {
      const Inverse inverse = invert(transform, moving);
      const std::vector found =
          evaluate({displacement_field(inverse.transform, moving), inverse.residual}, context);
      write(found[0], files.add("inverse_field.nii.gz"), context);
      const Summary residual = summarize(found[1], context);
      facts.mean_inverse_residual = residual.mean;
      facts.max_inverse_residual = residual.max;
    }
    const double voxel = std::ranges::min(std::span(moving.spacing).first(moving.dimension()));
    if (facts.max_inverse_residual > voxel / 10) {
      facts.warnings.push_back(
          fmt::format("The inverse field is off by up to {:.2g} mm.", facts.max_inverse_residual));
    }

    files.add("report.json", io::registration_json(facts, context));
    files.add("report.html", io::registration_report(facts, files.scratch("picture.png"), context));
    files.commit();
    return facts.warnings;
  });
}

}  // namespace voxlane
