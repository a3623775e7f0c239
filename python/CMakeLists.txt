# The Python package. The build tree has a working one in python/, made of links to the sources.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind 3 CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/voxlane)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(voxlane_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(voxlane_core PRIVATE voxlane::io fmt::fmt)
target_compile_definitions(voxlane_core PRIVATE VOXLANE_VERSION="${PROJECT_VERSION}")
set_target_properties(voxlane_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(TARGET nanobind-static)
  # nanobind's own code is not ours to lint.
  set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} voxlane_command.py voxlane/*)
list(FILTER modules EXCLUDE REGEX __pycache__)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)

add_custom_command(
  OUTPUT ${package}/_operations.py
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_operations.py ${package}
  DEPENDS voxlane_core voxlane write_operations.py)
add_custom_target(voxlane_python ALL DEPENDS ${package}/_operations.py voxlane_cli)

if(SKBUILD)
  # A wheel is the package, with the command and the libraries inside it.
  set_target_properties(voxlane_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS voxlane_core DESTINATION voxlane)
  install(TARGETS voxlane_cli DESTINATION voxlane/bin)
  install(FILES ${package}/_operations.py DESTINATION voxlane)
  install(FILES voxlane_command.py DESTINATION .)
  # A wheel cannot hold links, so each library is one file, named as its soname.
  set_target_properties(voxlane voxlane_io PROPERTIES VERSION ${VOXLANE_ABI})
  install(TARGETS voxlane voxlane_io LIBRARY DESTINATION voxlane/lib NAMELINK_SKIP)
endif()
