find_package(SQLite3 REQUIRED)
ww_library(history USES base report PRIVATE PkgConfig::re2 SQLite::SQLite3 ZLIB::ZLIB)
