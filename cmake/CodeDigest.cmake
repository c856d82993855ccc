# The digest of the code that decides what steps give, which is part of every key.
#
# Included, it adds a generated source to ww_base. The build then runs this file as a script to write that source.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH top)
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(watch CONFIGURE_DEPENDS)
endif()
file(GLOB_RECURSE code ${watch} RELATIVE ${top} ${top}/src/*)
list(FILTER code INCLUDE REGEX "\\.(cpp|h|c|py|sh|txt)$")
# Nothing that makes an output can include these: scripts/check_layers.py sees to that.
list(FILTER code EXCLUDE REGEX "^src/(app|reporting)/")
list(TRANSFORM code PREPEND ${top}/)

if(CMAKE_SCRIPT_MODE_FILE)
  foreach(file IN LISTS code)
    file(SHA256 ${file} digest)
    string(APPEND digests ${digest})
  endforeach()
  string(SHA256 digest "${digests}")
  string(SUBSTRING ${digest} 0 20 digest)
  file(WRITE ${output} "#include \"core/base/version.h\"\n"
    "std::string_view ww::code_version() { return \"${version}+${digest}\"; }\n")
else()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/code_version.cpp)
  add_custom_command(OUTPUT ${output} DEPENDS ${code} ${CMAKE_CURRENT_LIST_FILE} VERBATIM
    COMMAND ${CMAKE_COMMAND} -Doutput=${output} -Dversion=${PROJECT_VERSION} -P ${CMAKE_CURRENT_LIST_FILE})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(ww_base PRIVATE ${output})
endif()
