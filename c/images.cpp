// Images, and running steps and kernels on them.

#include <algorithm>
#include <array>

#include "job.hpp"
#include "pinned.hpp"
#include "settings.hpp"
#include "voxels.hpp"
#include "voxlane/custom.hpp"
#include "voxlane/steps.hpp"

namespace voxlane::c {
namespace {

Pipeline pipeline_of(const char* steps) {
  return parse_steps(split_steps(text_of("steps", steps)), named_by_handle<Image>,
                     named_by_handle<Transform>);
}

/// In the order of the caller's array.
std::array<std::span<double>, 3> parts_of(Geometry& geometry) {
  return {geometry.spacing, geometry.origin, geometry.direction};
}

Geometry geometry_of(const Index& size, const double* first, int length) {
  std::span<const double> values = elements_of("geometry", first, length, length);
  Geometry geometry{size};
  for (const std::span<double> part : parts_of(geometry)) {
    if (values.size() < part.size()) break;
    std::ranges::copy(values.first(part.size()), part.begin());
    values = values.subspan(part.size());
  }
  if (!values.empty()) {
    fail_with(VOXLANE_REFUSED, "geometry has 0, 3, 6 or 15 values, not {}", length);
  }
  return geometry;
}

void give_size(const Image& image, int* width, int* height, int* depth, int* components) {
  const Index& size = image.geometry().size;
  give_if_wanted(width, size[0]);
  give_if_wanted(height, size[1]);
  give_if_wanted(depth, size[2]);
  give_if_wanted(components, image.components());
}

}  // namespace

extern "C" {

int voxlane_process(int context, const void* input, int input_length, int input_type,
                    int input_stride, int width, int height, int depth, const char* steps,
                    void* output, int output_length, int output_type, int output_stride,
                    int* output_width, int* output_height, int* output_depth,
                    int* output_components, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const std::array kept{keep_if_pinned(input), keep_if_pinned(output)};
    const Job job(hold<OpenContext>(context).scope);
    const Array from{"input", input, input_length, type_of_code(input_type), input_stride};
    const Array to{"output", output, output_length, type_of_code(output_type), output_stride};
    const Pipeline pipeline = pipeline_of(steps);
    const Geometry geometry{{width, height, depth}};
    const Image result =
        pipeline(share_memory(from, to) ? copied_image(from, geometry, 1, job.context())
                                        : borrowed_image(from, geometry, 1));
    give_size(result, output_width, output_height, output_depth, output_components);
    write_image(result, to, job.context());
  });
}

int voxlane_image_create(int context, const void* voxels, int voxels_length, int type, int stride,
                         int width, int height, int depth, int components, const double* geometry,
                         int geometry_length, int* image, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("image", image);
    const auto kept = keep_if_pinned(voxels);
    const Scope scope = hold<OpenContext>(context).scope;
    const Image copy = copied_image({"voxels", voxels, voxels_length, type_of_code(type), stride},
                                    geometry_of({width, height, depth}, geometry, geometry_length),
                                    components, Job(scope).context());
    handle = open_handle(std::make_shared<Image>(copy), scope);
  });
}

int voxlane_image_info(int image, int* type, int* width, int* height, int* depth, int* components,
                       char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const auto held = hold<Image>(image);
    give_if_wanted(type, code_of(held->type()));
    give_size(*held, width, height, depth, components);
  });
}

int voxlane_image_geometry(int image, double* geometry, int geometry_length, char* error,
                           int error_size) {
  return status_of(error, error_size, [&] {
    Geometry own = hold<Image>(image)->geometry();
    auto next = elements_of("geometry", geometry, geometry_length, VOXLANE_GEOMETRY_LENGTH).begin();
    for (const std::span<double> part : parts_of(own)) next = std::ranges::copy(part, next).out;
  });
}

int voxlane_image_read(int image, void* voxels, int voxels_length, int type, int stride,
                       char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const auto kept = keep_if_pinned(voxels);
    const auto held = hold<Image>(image);
    write_image(*held, {"voxels", voxels, voxels_length, type_of_code(type), stride},
                Job(held.scope).context());
  });
}

int voxlane_run(int image, const char* steps, int* result, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("result", result);
    const auto held = hold<Image>(image);
    handle = evaluated_handle(pipeline_of(steps)(*held), held.scope);
  });
}

int voxlane_run_kernel(int image, const char* source, const char* settings,
                       const double* parameters, int parameters_length, int* result, char* error,
                       int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("result", result);
    const auto held = hold<Image>(image);
    const auto values = elements_of("parameters", parameters, parameters_length, parameters_length);
    RunKernelOptions options{.source = std::string(text_of("source", source)),
                             .parameters = {values.begin(), values.end()}};
    read_settings(settings, {setting("with", options.with), setting("radius", options.radius)});
    handle = evaluated_handle(run_kernel(*held, options), held.scope);
  });
}

}  // extern "C"

}  // namespace voxlane::c
