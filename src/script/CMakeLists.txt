ww_library(script USES query EMBED src/script/helpers/*.c)
