find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
ww_library(pinning USES git proxy query wheel PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
