find_package(CLI11 REQUIRED)

ww_library(cli USES run PRIVATE CLI11::CLI11 PkgConfig::re2 nlohmann_json::nlohmann_json EMBED src/app/cli/helpers/completion.*)
# CLI11 takes long to optimise and runs once.
set_source_files_properties(parse.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(wheelworks main.cpp)
# Nothing refers to a command but its own Registration.
target_link_libraries(wheelworks PRIVATE -Wl,--whole-archive ww_cli -Wl,--no-whole-archive)
set_target_properties(wheelworks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

