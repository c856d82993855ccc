find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
ww_library(git USES fetch PRIVATE OpenSSL::Crypto ZLIB::ZLIB)
