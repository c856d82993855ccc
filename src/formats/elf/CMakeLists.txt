ww_library(elf USES base)

include(${PROJECT_SOURCE_DIR}/cmake/Fuzz.cmake)
ww_fuzzer(elf)
