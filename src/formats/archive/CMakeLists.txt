ww_library(archive USES base store zip PRIVATE LibArchive::LibArchive)
