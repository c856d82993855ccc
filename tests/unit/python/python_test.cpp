#include "steps/python/project.h"
#include "support/errors.h"

namespace ww::python {
namespace {

using Strings = std::vector<std::string>;

PythonProject project_with(const std::map<std::string, std::string>& files) {
  const TempFolder folder;
  const store::Store store(folder.path());
  store::Tree tree;
  for (const auto& [path, content] : files) tree.add(path, store.put_entry(content));
  return PythonProject::from_entry(PythonProject::read(tree, "", store).to_entry());
}

TEST_CASE("a project without [build-system] gets setuptools, and only its backend knows its dependencies") {
  const PythonProject project = project_with({{"setup.py", ""}, {"x.c", ""}});
  CHECK(project.backend == "setuptools.build_meta:__legacy__");
  CHECK(project.build_requirements == Strings{"setuptools>=40.8.0"});
  CHECK_FALSE(project.dependencies);
  CHECK_FALSE(project.mentions_limited_api);
}

TEST_CASE("pyproject.toml is read") {
  const PythonProject project = project_with({{"x.c", ""}, {"pyproject.toml", R"(
    build-system = {requires = ["a; python_version < '3.11'", "b"], build-backend = "m:o", backend-path = ["."]}
    project = {name = "x", requires-python = ">=3.10"}
    tool.scikit-build.wheel.py-api = "cp310")"}});
  CHECK(project.build_requirements == Strings{"a; python_version < '3.11'", "b"});
  CHECK(project.backend_path == Strings{"."});
  CHECK(project.dependencies == Strings{});
  CHECK(project.mentions_limited_api);
}

TEST_CASE("a bad pyproject.toml is named with its line") {
  for (const char* text : {"\n[build-system\n", "[build-system]\nrequires = 'setuptools'\n"}) {
    CHECK(testing::error_from([&] { project_with({{"pyproject.toml", text}}); })
              .message()
              .starts_with("pyproject.toml:2"));
  }
}

}  // namespace
}  // namespace ww::python
