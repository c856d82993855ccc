ww_library(pypi USES image EMBED src/pypi/helpers/*.py)
