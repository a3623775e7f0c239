#include "transform_hdf5.hpp"

#include <itk_hdf5.h>

#include "itk_lock.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

/// The library has global state, and unless told otherwise prints its errors.
class Hdf5Session {
 public:
  Hdf5Session() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &stream_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Hdf5Session(const Hdf5Session&) = delete;
  Hdf5Session& operator=(const Hdf5Session&) = delete;
  ~Hdf5Session() { H5Eset_auto2(H5E_DEFAULT, printer_, stream_); }

 private:
  ItkLock lock_;
  H5E_auto2_t printer_ = nullptr;
  void* stream_ = nullptr;
};

/// Passes on what a call returned, or refuses with the library's innermost reason.
template <class Result>
Result hdf5_result(Result result) {
  if (result >= 0) return result;
  std::string reason;
  const auto note = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &reason);
  refuse("it is damaged, or not ITK's kind of HDF5 file ({})", reason);
}

class Hdf5Object {
 public:
  explicit Hdf5Object(hid_t id) : id_(hdf5_result(id)) {}
  Hdf5Object(const Hdf5Object&) = delete;
  Hdf5Object& operator=(const Hdf5Object&) = delete;
  ~Hdf5Object() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

template <class Real>
hid_t hdf5_type() {
  return sizeof(Real) == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

std::size_t length_of(hid_t dataset) {
  return hdf5_result(H5Sget_simple_extent_npoints(Hdf5Object(H5Dget_space(dataset))));
}

std::string type_name_in(hid_t group) {
  const Hdf5Object dataset(H5Dopen2(group, "TransformType", H5P_DEFAULT));
  const Hdf5Object type(H5Dget_type(dataset));
  std::string name(256, '\0');
  if (H5Tget_class(type) != H5T_STRING || length_of(dataset) != 1 ||
      H5Tget_size(type) > name.size())
    refuse("its TransformType is not a name");
  if (H5Tis_variable_str(type) > 0) {
    char* text = nullptr;
    hdf5_result(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(&text)));
    name = text ? text : "";
    H5free_memory(text);
  } else {
    hdf5_result(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, name.data()));
  }
  return std::string(trimmed(name));
}

/// ITK once left out the s.
Hdf5Object open_list(hid_t group, const std::string& name) {
  const std::string old = "Tranform" + name;
  const bool is_old = hdf5_result(H5Lexists(group, old.c_str(), H5P_DEFAULT)) > 0;
  return Hdf5Object(H5Dopen2(group, (is_old ? old : "Transform" + name).c_str(), H5P_DEFAULT));
}

template <class Real>
std::vector<Real> numbers_in(hid_t dataset) {
  // Deflate packs at most 1032 bytes into one. What was never written would be read as zeros.
  const std::size_t length = length_of(dataset);
  if (length / 1032 >= H5Dget_storage_size(dataset) && length > 0)
    refuse("it is damaged: a list of {} numbers is not all there", length);
  std::vector<Real> numbers(length);
  if (length > 0)
    hdf5_result(H5Dread(dataset, hdf5_type<Real>(), H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()));
  return numbers;
}

SavedTransform transform_in(hid_t group) {
  SavedTransform saved{type_name_in(group)};
  if (saved.is("CompositeTransform")) return saved;
  saved.fixed = numbers_in<double>(open_list(group, "FixedParameters"));
  const Hdf5Object list = open_list(group, "Parameters");
  if (H5Tget_size(Hdf5Object(H5Dget_type(list))) == sizeof(float)) {
    saved.parameters = numbers_in<float>(list);
  } else {
    saved.parameters = numbers_in<double>(list);
  }
  saved.expect_finite();
  return saved;
}

/// Without the time of writing, so that a rerun gives the same bytes.
class Timeless : public Hdf5Object {
 public:
  explicit Timeless(hid_t kind) : Hdf5Object(H5Pcreate(kind)) {
    hdf5_result(H5Pset_obj_track_times(*this, false));
  }
};

void add_dataset(hid_t group, const char* name, hid_t type, hsize_t length, const void* values,
                 hid_t properties) {
  const Hdf5Object space(H5Screate_simple(1, &length, nullptr));
  const Hdf5Object dataset(
      H5Dcreate2(group, name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
  hdf5_result(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

/// In chunks, which unlike a plain dataset can have checksums.
template <class Real>
void add_list(hid_t group, const char* name, const std::vector<Real>& numbers) {
  const Timeless properties(H5P_DATASET_CREATE);
  const hsize_t chunk = std::min<hsize_t>(numbers.size(), 1 << 16);
  hdf5_result(H5Pset_chunk(properties, 1, &chunk));
  hdf5_result(H5Pset_fletcher32(properties));
  add_dataset(group, name, hdf5_type<Real>(), numbers.size(), numbers.data(), properties);
}

Hdf5Object add_group(hid_t parent, const std::string& name) {
  return Hdf5Object(
      H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, Timeless(H5P_GROUP_CREATE), H5P_DEFAULT));
}

void add_transform(hid_t group, const SavedTransform& saved) {
  const Hdf5Object text(H5Tcopy(H5T_C_S1));
  hdf5_result(H5Tset_size(text, H5T_VARIABLE));
  const char* type = saved.type.c_str();
  add_dataset(group, "TransformType", text, 1, static_cast<const void*>(&type),
              Timeless(H5P_DATASET_CREATE));
  if (saved.is("CompositeTransform")) return;
  add_list(group, "TransformFixedParameters", saved.fixed);
  std::visit([&](const auto& numbers) { add_list(group, "TransformParameters", numbers); },
             saved.parameters);
}

/// The file is made in memory, since the library does not recover from a full disk.
std::vector<std::byte> hdf5_image_of(std::vector<SavedTransform>& transforms) {
  const Hdf5Session session;
  const Hdf5Object in_memory(H5Pcreate(H5P_FILE_ACCESS));
  hdf5_result(H5Pset_fapl_core(in_memory, 1 << 22, false));
  // The library looks for a file of this name first, and so must find none.
  const Hdf5Object file(
      H5Fcreate("/dev/null/transform", H5F_ACC_TRUNC, Timeless(H5P_FILE_CREATE), in_memory));
  {
    const Hdf5Object all = add_group(file, "TransformGroup");
    for (std::size_t i = 0; i < transforms.size(); ++i)
      add_transform(add_group(all, std::to_string(i)), std::exchange(transforms[i], {}));
  }
  hdf5_result(H5Fflush(file, H5F_SCOPE_GLOBAL));
  std::vector<std::byte> bytes(hdf5_result(H5Fget_file_image(file, nullptr, 0)));
  hdf5_result(H5Fget_file_image(file, bytes.data(), bytes.size()));
  return bytes;
}

}  // namespace

std::vector<SavedTransform> transforms_in_hdf5(const std::filesystem::path& path) {
  if (!std::ifstream(path)) refuse_with_errno();
  const Hdf5Session session;
  const Hdf5Object file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (hdf5_result(H5Lexists(file, "TransformGroup", H5P_DEFAULT)) == 0) return {};
  const Hdf5Object group(H5Gopen2(file, "TransformGroup", H5P_DEFAULT));
  H5G_info_t about{};
  hdf5_result(H5Gget_info(group, &about));
  std::vector<SavedTransform> all;
  while (all.size() < about.nlinks) {
    const std::string name = std::to_string(all.size());
    all.push_back(transform_in(Hdf5Object(H5Gopen2(group, name.c_str(), H5P_DEFAULT))));
  }
  return all;
}

void write_hdf5(std::vector<SavedTransform>& transforms, Output& output) {
  output.write(hdf5_image_of(transforms));
}

}  // namespace voxlane::io
