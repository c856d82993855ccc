find_package(EXPAT REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(report USES diagnose engine lock PRIVATE EXPAT::EXPAT nlohmann_json::nlohmann_json PkgConfig::re2
           EMBED src/reporting/report/report.css)
