# ww_library(NAME [USES folder...] [PRIVATE third-party-target...] [EMBED glob...])
#
# Makes the calling folder, src/LAYER/NAME, the library ww_NAME, and tests/unit/NAME its test program test_NAME.
# Files matching EMBED (relative to the project) are compiled in, so the program needs no data folder:
# "LAYER/NAME/embedded.h" declares ww::NAME::embedded_files().
function(ww_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE;EMBED")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(ww_${name} STATIC ${sources})
  list(TRANSFORM arg_USES PREPEND ww_)
  target_include_directories(ww_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(ww_${name} PUBLIC ${arg_USES} fmt::fmt Threads::Threads PRIVATE ${arg_PRIVATE})

  if(arg_EMBED)
    list(TRANSFORM arg_EMBED PREPEND ${PROJECT_SOURCE_DIR}/)
    file(GLOB files CONFIGURE_DEPENDS ${arg_EMBED})
    ww_embed(${name} "${files}")
  endif()

  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/unit/${name}/*.cpp)
  if(WHEELWORKS_TESTS AND tests)
    add_executable(test_${name} ${tests})
    target_link_libraries(test_${name} PRIVATE ww_${name} ww_test_support)
    # Tests take longer to optimise than to run.
    target_compile_options(test_${name} PRIVATE -O0)
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

function(ww_embed name files)
  set(entries "")
  foreach(file IN LISTS files)
    file(READ ${file} content)
    cmake_path(GET file FILENAME file_name)
    string(APPEND entries "{\"${file_name}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.h.in ${generated}/${folder}/embedded.h @ONLY)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${generated}/embedded.cpp @ONLY)
  target_sources(ww_${name} PRIVATE ${generated}/embedded.cpp)
  target_include_directories(ww_${name} PUBLIC ${generated})
endfunction()

# Compiles helpers/PROGRAM.c with no C library, so that it runs in any image, and embeds the result in ww_NAME as
# `std::string_view ww::NAME::PROGRAM_program()`. With SHARED it is a library, for preloading.
function(ww_embed_program name program)
  set(linking -static)
  if(ARGN STREQUAL "SHARED")
    set(linking -shared -fPIC)
  endif()
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/helpers/${program}.c)
  set(binary ${CMAKE_CURRENT_BINARY_DIR}/${program})
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedBytes.cmake)
  file(GLOB included helpers/*.h)
  get_directory_property(warnings COMPILE_OPTIONS)
  list(FILTER warnings INCLUDE REGEX "^-W")
  add_custom_command(OUTPUT ${binary}.cpp VERBATIM
    DEPENDS ${source} ${script} ${included} ${PROJECT_SOURCE_DIR}/src/core/base/system_call.h
    COMMAND ${CMAKE_CXX_COMPILER} -x c -std=gnu11 ${warnings} -O2 -s ${linking} -nostdlib -ffreestanding
            -fno-stack-protector -I${PROJECT_SOURCE_DIR}/src -o ${binary} ${source}
    COMMAND ${CMAKE_COMMAND} -Dbinary=${binary} -Dspace=ww::${name} -Dfunction=${program}_program -P ${script})
  set_source_files_properties(${binary}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(ww_${name} PRIVATE ${binary}.cpp)
endfunction()
