pkg_check_modules(LIBDEFLATE REQUIRED IMPORTED_TARGET libdeflate)
ww_library(zip USES base PRIVATE PkgConfig::LIBDEFLATE ZLIB::ZLIB)

include(${PROJECT_SOURCE_DIR}/cmake/Fuzz.cmake)
ww_fuzzer(zip)
