ww_library(git USES fetch PRIVATE OpenSSL::Crypto ZLIB::ZLIB)
