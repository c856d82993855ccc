ww_library(cibuildwheel USES git image PRIVATE PkgConfig::re2)
