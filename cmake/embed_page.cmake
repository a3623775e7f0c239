# Writes OUTPUT, a C++ file that holds each of the viewer's FILES as a string, keyed by its name.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "      {\"${name}\", R\"page(${text})page\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"page_files.hpp\"

const std::map<std::string_view, std::string_view>& voxlane::viewer::page_files() {
  static const std::map<std::string_view, std::string_view> files{
${entries}  };
  return files;
}
")
