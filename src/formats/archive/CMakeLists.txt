find_package(LibArchive REQUIRED)
ww_library(archive USES base store zip PRIVATE LibArchive::LibArchive)
