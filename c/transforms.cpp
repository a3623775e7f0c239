// Registration, and the transforms that it gives.

#include <algorithm>

#include "arguments.hpp"
#include "job.hpp"
#include "settings.hpp"
#include "voxlane/registration.hpp"

namespace voxlane::c {
namespace {

RegistrationOptions registration_options(const char* settings) {
  RegistrationOptions options;
  const auto read_initial = [&](std::string_view text) {
    options.initial = text == "headers" ? Transform() : named_by_handle<Transform>(text);
  };
  read_settings(settings, {choice("transform", options.transform,
                                  {"rigid", "affine", "bspline", "diffeomorphic"}),
                           choice("metric", options.metric, {"mi", "nmi", "lcc", "mse"}),
                           setting("fixed_mask", options.fixed_mask),
                           setting("moving_mask", options.moving_mask),
                           {"initial", read_initial},
                           setting("resolution", options.resolution),
                           setting("grid_spacing", options.grid_spacing),
                           setting("stiffness", options.stiffness),
                           setting("window", options.window),
                           setting("bins", options.bins),
                           setting("max_steps", options.max_steps),
                           choice("correct_bias", options.correct_bias, {"false", "true"})});
  return options;
}

}  // namespace

extern "C" {

int voxlane_register(int fixed, int moving, const char* settings, int* transform, double* metric,
                     char* warnings, int warnings_size, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("transform", transform);
    const auto stays = hold<Image>(fixed);
    const auto moves = hold<Image>(moving);
    const Job job(stays.scope, moves.scope.stop);
    const Registration fit =
        register_images(*stays, *moves, registration_options(settings), job.context());
    std::string lines;
    for (const std::string& warning : fit.warnings) lines += warning + '\n';
    write_cut(lines, warnings, warnings_size);
    give_if_wanted(metric, fit.metric_after);
    handle = open_handle(std::make_shared<Transform>(fit.transform), stays.scope);
  });
}

int voxlane_transform_create(const double* matrix, int matrix_length, int* transform, char* error,
                             int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("transform", transform);
    const auto m = elements_of("matrix", matrix, matrix_length, VOXLANE_MATRIX_LENGTH);
    handle = open_handle(std::make_shared<Transform>(Transform::affine(
        {m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]}, {m[3], m[7], m[11]})));
  });
}

int voxlane_transform_matrix(int transform, double* matrix, int matrix_length, char* error,
                             int error_size) {
  return status_of(error, error_size, [&] {
    const std::vector<Transform::Link> links = hold<Transform>(transform)->links();
    const auto rows = elements_of("matrix", matrix, matrix_length, VOXLANE_MATRIX_LENGTH);
    if (links.size() > 1 || links[0].vectors) {
      fail_with(VOXLANE_REFUSED,
                "transform {} is not linear; voxlane_transform_field gives its displacements",
                transform);
    }
    for (std::size_t row = 0; row < 3; ++row) {
      std::copy_n(&links[0].matrix[3 * row], 3, &rows[4 * row]);
      rows[4 * row + 3] = links[0].translation[row];
    }
  });
}

int voxlane_transform_field(int transform, int like, int* field, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    int& handle = new_handle("field", field);
    const auto map = hold<Transform>(transform);
    const auto grid = hold<Image>(like);
    handle =
        evaluated_handle(displacement_field(*map, grid->geometry()), grid.scope, map.scope.stop);
  });
}

}  // extern "C"

}  // namespace voxlane::c
