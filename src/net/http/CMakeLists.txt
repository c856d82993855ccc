find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
ww_library(http USES base PRIVATE CURL::libcurl OpenSSL::Crypto)
