ww_library(compiler_cache USES engine sandbox PRIVATE PkgConfig::re2)
ww_embed_program(compiler_cache launch)
