pkg_check_modules(yaml_cpp REQUIRED IMPORTED_TARGET yaml-cpp)
ww_library(yaml USES base PRIVATE PkgConfig::yaml_cpp)
