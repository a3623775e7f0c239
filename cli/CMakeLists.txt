find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(view)

add_executable(voxlane_cli apply.cpp canvas.cpp cells.cpp contrast_pages.cpp demo.cpp
               flow_picture.cpp frames.cpp info.cpp inputs.cpp job.cpp lists.cpp main.cpp measure.cpp
               named_region.cpp options.cpp point_file.cpp progress_bar.cpp recording.cpp register.cpp
               render_command.cpp render_options.cpp results_folder.cpp
               run.cpp scan_options.cpp signals.cpp speckle.cpp traces.cpp vessel_tree.cpp
               vessels.cpp view_command.cpp)
target_link_libraries(voxlane_cli
  PRIVATE voxlane::io voxlane_staging voxlane_view CLI11::CLI11 fmt::fmt TBB::tbb
          nlohmann_json::nlohmann_json)
target_compile_definitions(voxlane_cli PRIVATE VOXLANE_VERSION="${PROJECT_VERSION}")
# Little here is hot, and its libraries' templates are slow to compile.
target_compile_options(voxlane_cli PRIVATE -O1)
set_target_properties(voxlane_cli PROPERTIES
  OUTPUT_NAME voxlane UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# This file adds up every pixel of every frame.
set_source_files_properties(contrast_pages.cpp PROPERTIES COMPILE_OPTIONS -O3)
