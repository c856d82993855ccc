find_package(EXPAT REQUIRED)
ww_library(report USES diagnose engine lock wheel PRIVATE EXPAT::EXPAT nlohmann_json::nlohmann_json PkgConfig::re2
           EMBED src/reporting/report/report.css)
