find_path(BEAST_INCLUDE_DIR boost/beast/http/parser.hpp REQUIRED)
ww_library(proxy USES http sandbox PRIVATE OpenSSL::SSL EMBED src/exec/proxy/helpers/*.sh)
target_include_directories(ww_proxy SYSTEM PRIVATE ${BEAST_INCLUDE_DIR})
# Beast is slow to compile, and seldom needs compiling again.
set_source_files_properties(request_reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
ww_embed_program(proxy listen)

include(${PROJECT_SOURCE_DIR}/cmake/Fuzz.cmake)
ww_fuzzer(proxy)
