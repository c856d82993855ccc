find_package(OpenSSL REQUIRED)
ww_library(engine USES base graph store PRIVATE OpenSSL::Crypto)
