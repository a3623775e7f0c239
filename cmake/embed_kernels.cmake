# Writes OUTPUT, a C++ file that holds each of FILES as a string, keyed by its path under ROOT.
set(entries "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${ROOT} ${path})
  file(READ ${path} text)
  string(APPEND entries "      {\"${name}\", R\"kernel(${text})kernel\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"device/kernel.hpp\"

const std::map<std::string_view, std::string_view>& voxlane::embedded_kernels() {
  static const std::map<std::string_view, std::string_view> files{
${entries}  };
  return files;
}
")
