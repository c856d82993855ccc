find_package(spdlog REQUIRED)
ww_library(base PRIVATE OpenSSL::Crypto spdlog::spdlog_header_only)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS WHEELWORKS_VERSION="${PROJECT_VERSION}")
include(${PROJECT_SOURCE_DIR}/cmake/CodeDigest.cmake)
