#pragma once

// The fields of each struct, and the names of each enum, that cross to Python.

#include "bindings.hpp"

namespace voxlane::python {

using Names = std::vector<std::string_view>;

// clang-format off
inline Names names_of(PixelType /*any*/) { return {"uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"}; }
inline Names names_of(Border /*any*/) { return {"nearest", "reflect", "mirror", "wrap", "constant"}; }
inline Names names_of(Interpolation /*any*/) { return {"nearest", "linear", "cubic"}; }
inline Names names_of(TransformModel /*any*/) { return {"rigid", "affine", "bspline", "diffeomorphic"}; }
inline Names names_of(Metric /*any*/) { return {"mi", "nmi", "lcc", "mse"}; }
inline Names names_of(Polarity /*any*/) { return {"auto", "bright", "dark"}; }
inline Names names_of(WhenBehind /*any*/) { return {"drop_oldest", "wait"}; }
inline Names names_of(RenderMode /*any*/) { return {"composite", "mip", "iso"}; }

#define RECORD(Type) template <class Visit> void fields(Type& record, const Visit& visit)
#define FIELD(name) visit(#name, record.name)

RECORD(Geometry) { FIELD(size); FIELD(spacing); FIELD(origin); FIELD(direction); }
RECORD(Region) { FIELD(start); FIELD(size); }
RECORD(Bounds) { FIELD(lower); FIELD(upper); }

RECORD(DeviceInfo) {
  FIELD(name); FIELD(description); FIELD(available); FIELD(is_gpu); FIELD(memory_bytes);
}
RECORD(Statistics) {
  FIELD(compute_seconds); FIELD(compile_seconds); FIELD(uploaded_bytes); FIELD(downloaded_bytes);
  FIELD(kernel_launches); FIELD(tiles); FIELD(peak_bytes);
}
RECORD(ParameterInfo) { FIELD(name); FIELD(values); FIELD(unit); FIELD(default_value); FIELD(help); }
RECORD(OperationInfo) { FIELD(name); FIELD(summary); FIELD(details); FIELD(parameters); }

RECORD(ReadOptions) {
  FIELD(series); FIELD(time); FIELD(channel); FIELD(regrid); FIELD(raw_size); FIELD(raw_type);
  FIELD(raw_spacing); FIELD(raw_offset); FIELD(raw_big_endian);
}
RECORD(Series) {
  FIELD(number); FIELD(name); FIELD(description); FIELD(size); FIELD(time_points); FIELD(channels);
}

RECORD(Summary) { FIELD(min); FIELD(max); FIELD(mean); FIELD(variance); FIELD(count); }
RECORD(HistogramOptions) { FIELD(bins); FIELD(lower); FIELD(upper); }
RECORD(Histogram) { FIELD(edges); FIELD(counts); }
RECORD(OtsuBins) { FIELD(type); FIELD(min); FIELD(max); FIELD(count); }
RECORD(LabelMeasures) {
  FIELD(label); FIELD(voxels); FIELD(volume); FIELD(centroid); FIELD(start); FIELD(size);
  FIELD(min); FIELD(max); FIELD(mean); FIELD(variance);
}

RECORD(Transform::Link) { FIELD(matrix); FIELD(translation); FIELD(vectors); FIELD(is_bspline); }
RECORD(Inverse) { FIELD(transform); FIELD(residual); }
RECORD(RegistrationOptions) {
  FIELD(transform); FIELD(metric); FIELD(fixed_mask); FIELD(moving_mask); FIELD(initial);
  FIELD(resolution); FIELD(grid_spacing); FIELD(stiffness); FIELD(window); FIELD(bins);
  FIELD(max_steps); FIELD(correct_bias);
}
RECORD(RegistrationStage::Measurement) { FIELD(step); FIELD(metric); }
RECORD(RegistrationStage) {
  FIELD(model); FIELD(resolution); FIELD(grid_spacing); FIELD(curve); FIELD(converged);
  FIELD(seconds);
}
RECORD(Registration) {
  FIELD(fixed); FIELD(moving); FIELD(transform); FIELD(start); FIELD(options); FIELD(metric_before);
  FIELD(metric_after); FIELD(overlap); FIELD(least_jacobian); FIELD(improved);
  FIELD(corrected_fixed_bias); FIELD(corrected_moving_bias); FIELD(warnings);
  FIELD(preparation_seconds); FIELD(search_seconds); FIELD(seconds); FIELD(stages);
}

RECORD(VesselsOptions) { FIELD(min_radius); FIELD(max_radius); FIELD(polarity); FIELD(mask); }
RECORD(Branch) {
  FIELD(points); FIELD(radii); FIELD(length); FIELD(radius); FIELD(tortuosity); FIELD(parent);
}
RECORD(Vessels) {
  FIELD(scan); FIELD(vesselness); FIELD(mask); FIELD(centerlines); FIELD(branches); FIELD(surface);
  FIELD(min_radius); FIELD(max_radius); FIELD(polarity); FIELD(tissue_ceiling); FIELD(blood_pool);
}

RECORD(SpeckleContrastOptions) {
  FIELD(window); FIELD(frames); FIELD(average); FIELD(dark); FIELD(dark_level); FIELD(dark_variance);
  FIELD(gain); FIELD(saturation); FIELD(border);
}
RECORD(SpeckleStreamOptions) { FIELD(contrast); FIELD(exposure); FIELD(backlog); FIELD(when_behind); }
RECORD(SpeckleCounts) { FIELD(frames); FIELD(pulled); FIELD(dropped); FIELD(waiting); }
RECORD(SpeckleCameraOptions) { FIELD(width); FIELD(height); FIELD(type); FIELD(seed); }
RECORD(SpeckleCamera::Patch) { FIELD(name); FIELD(region); FIELD(flow); FIELD(contrast); }

RECORD(TransferFunction::OpacityPoint) { FIELD(value); FIELD(opacity); }
RECORD(TransferFunction::ColourPoint) { FIELD(value); FIELD(colour); }
RECORD(TransferFunction) { FIELD(opacity); FIELD(colours); FIELD(thickness); }
RECORD(Camera) { FIELD(azimuth); FIELD(elevation); FIELD(zoom); FIELD(focus); FIELD(view_angle); }
RECORD(RenderOptions) {
  FIELD(width); FIELD(height); FIELD(mode); FIELD(camera); FIELD(transfer); FIELD(window);
  FIELD(level); FIELD(shading); FIELD(clip); FIELD(label_opacity); FIELD(background); FIELD(step);
}
// clang-format on

#undef RECORD
#undef FIELD

/// What `load` starts from. An Image has no empty state, so one voxel stands in.
template <class T>
T blank() {
  if constexpr (std::same_as<T, Image>) {
    return {std::vector<float>(1), Geometry{}};
  } else if constexpr (std::same_as<T, Registration>) {
    return {blank<Image>(), blank<Image>(), {}, {}, {}};
  } else if constexpr (std::same_as<T, Vessels>) {
    const auto none = blank<Image>();
    return {none, none, none, none, {}, {}, 0, 0, {}, {}, {}};
  } else {
    return T{};
  }
}

}  // namespace voxlane::python
