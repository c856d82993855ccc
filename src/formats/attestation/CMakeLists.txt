ww_library(attestation USES base PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
