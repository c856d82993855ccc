ww_library(cibuildwheel USES git image PRIVATE PkgConfig::re2)
# The reader of workflows has JSON values in its headers.
target_link_libraries(ww_cibuildwheel PUBLIC nlohmann_json::nlohmann_json)
