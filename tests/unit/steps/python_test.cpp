#include "base/text.h"
#include "steps/python_index.h"
#include "steps/python_project.h"
#include "support/errors.h"

namespace ww::steps {
namespace {

using Strings = std::vector<std::string>;

PythonProject project_with(const std::map<std::string, std::string>& files) {
  const TempFolder folder;
  const store::Store store(folder.path());
  store::Tree tree;
  for (const auto& [path, content] : files) tree.add(path, store::TreeEntry::file(store.put_bytes(content)));
  return PythonProject::from_entry(PythonProject::read(tree, "", store).to_entry());
}

TEST_CASE("a project without [build-system] gets setuptools, and only its backend knows its dependencies") {
  const PythonProject project = project_with({{"setup.py", ""}, {"x.c", ""}});
  CHECK(project.backend == "setuptools.build_meta:__legacy__");
  CHECK(project.build_requirements == Strings{"setuptools>=40.8.0"});
  CHECK_FALSE(project.dependencies);
  CHECK_FALSE(project.may_serve_many_pythons);
}

TEST_CASE("pyproject.toml is read") {
  const PythonProject project = project_with({{"x.c", ""}, {"pyproject.toml", R"(
    build-system = {requires = ["a; python_version < '3.11'", "b"], build-backend = "m:o", backend-path = ["."]}
    project = {name = "x", requires-python = ">=3.10"}
    tool.scikit-build.wheel.py-api = "cp310")"}});
  CHECK(project.build_requirements == Strings{"a; python_version < '3.11'", "b"});
  CHECK(project.backend_path == Strings{"."});
  CHECK(project.dependencies == Strings{});
  CHECK(project.may_serve_many_pythons);
}

TEST_CASE("a bad pyproject.toml is named with its line") {
  for (const char* text : {"\n[build-system\n", "[build-system]\nrequires = 'setuptools'\n"}) {
    CHECK(testing::error_from([&] { project_with({{"pyproject.toml", text}}); })
              .message()
              .starts_with("pyproject.toml:2"));
  }
}

TEST_CASE("requires-python") {
  for (const char* admits :
       {"", ">=3.9", ">=3.10.2", ">3.10", "~=3.8", "==3.10.*", ">=2.7, !=3.0.*, <4", "<3.11"}) {
    CAPTURE(admits);
    CHECK(admits_python(admits, "3.10"));
  }
  for (const char* refuses : {">=3.11", "<3.10", "!=3.10.*", "~=3.9.1", "==3.1.*", ">=3.8,<3.9"}) {
    CAPTURE(refuses);
    CHECK_FALSE(admits_python(refuses, "3.10"));
  }
  CHECK(admits_python(">=3.14", "3.14t"));
}

TEST_CASE("only the chosen extras' requirements apply") {
  CHECK(with_extras({"a", "b; extra == 'test'", "c; extra == \"docs\""}, {"test"}) ==
        Strings{"a", "b; os_name == \"posix\""});
}

TEST_CASE("wheels may be as new as the image's policy, and no newer") {
  const std::string tags = join(platform_tags({.policy = "manylinux_2_17", .architecture = "aarch64"}), " ");
  CHECK(tags.starts_with("manylinux_2_17_aarch64 manylinux2014_aarch64 manylinux_2_16_aarch64"));
  CHECK(platform_tags({.policy = "musllinux_1_2", .architecture = "x86_64"}) ==
        Strings{"musllinux_1_2_x86_64", "musllinux_1_1_x86_64", "linux_x86_64"});
}

}  // namespace
}  // namespace ww::steps
