find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(history USES base report PRIVATE PkgConfig::re2 SQLite::SQLite3 ZLIB::ZLIB)
