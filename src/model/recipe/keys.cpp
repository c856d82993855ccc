#include "model/recipe/keys.h"

#include <algorithm>

#include "core/base/lists.h"
#include "formats/packaging/platform.h"
#include "model/recipe/recipe.h"

namespace ww::recipe {
namespace {

const std::vector<Key>& option_keys() {
  static const std::vector<Key> keys{
      {"env", Shape::variables, "Environment variables"},
      {"when", Shape::text, "A condition, such as python >= 3.12. If it is false, the step is skipped"},
      {"timeout", Shape::duration, "The longest that the script may run, such as 10m"},
      {"idle_timeout", Shape::duration, "The longest that the script may print nothing"},
      {"retries", Shape::number, "How many more times to try after a failure", {}, {}, retries_range},
      {"ignore_errors", Shape::boolean, "Counts a failure as ignored"},
      {"quarantine", Shape::section, "Ignores a known failure, and shows its reason", "quarantine"},
      {"rescue", Shape::text, "A script that runs after the last failure. If it succeeds, so does the step"},
      {"always", Shape::text, "A script that runs last, after success or failure"},
      {"network", Shape::network, "pinned sends downloads through the lock; true gives the host's network"},
      {"secrets", Shape::texts, "Names of host variables that this step alone gets"},
      {"caches", Shape::texts, "Names of folders, below $CACHES, that last from run to run"},
      {"cpus", Shape::number, "The cores that the scheduler sets aside", {}, {}, cpus_range},
      {"memory", Shape::size, "The memory that the scheduler sets aside, such as 4G"},
      {"cache", Shape::boolean, "false runs the step every time"}};
  return keys;
}

std::vector<Key> with_options(std::vector<Key> keys) {
  append(keys, option_keys());
  return keys;
}

// For a script that runs after the build, and is never cached.
std::vector<Key> with_last_options(std::vector<Key> keys) {
  for (const std::string_view name :
       {"env", "when", "timeout", "idle_timeout", "retries", "secrets", "network"})
    keys.push_back(*std::ranges::find(option_keys(), name, &Key::name));
  return keys;
}

Key requires_key() {
  return {"requires", Shape::texts, "Python requirements. -r FILE adds those of a file"};
}

Key constraints_key() {
  return {"constraints", Shape::texts, "Constraints on the Python packages: pip's files, or lines"};
}

Key prereleases_key() {
  return {"prereleases", Shape::boolean, "Lets pip choose pre-releases"};
}

Section recipe_section() {
  return {
      .name = "recipe",
      .keys = {{"name", Shape::name, "The recipe's name in the recap and the history"},
               {"image", Shape::texts,
                "A built-in image such as manylinux_2_28, an image file or an OCI reference"},
               {"python", Shape::texts, "Versions such as 3.13, 3.14t or pypy3.11"},
               {"tools", Shape::texts, "conda-forge packages to put on PATH"},
               {"vars", Shape::variables, "Variables, for use as ${{ name }}"},
               {"matrix", Shape::records, "The recipe is built once for each record"},
               {"source", Shape::section, "The project to make wheels from", "source"},
               {"libraries", Shape::named_sections, "C libraries to build against", "library"},
               {"build", Shape::section, "How each wheel is built", "build"},
               {"repair", Shape::section, "How each wheel is repaired and audited", "repair"},
               {"test", Shape::sections, "The test of each wheel. Of a list, the first whose `when` holds",
                "test"},
               {"steps", Shape::named_sections, "Any other scripts", "step"},
               {"publish", Shape::section, "Where good wheels go", "publish"},
               {"prepare", Shape::script_or_section, "A script that runs once for each image, as root",
                "prepare"},
               {"cibuildwheel", Shape::boolean, "Gives scripts what they would find under cibuildwheel"},
               {"arch", Shape::choices, "Architectures", {}, packaging::architectures},
               {"sdist", Shape::boolean, "Also makes the sdist, and checks that it builds the same wheel"},
               {"notify", Shape::script_or_section, "A script that runs when the recipe breaks or is fixed",
                "notify"},
               {"all_platforms", Shape::records, "The records of the whole release, for --all-platforms"},
               {"collection", Shape::section, "Requirements whose whole closure is built", "collection"}},
      .required = {"name"},
      .at_least_one = {"source", "collection", "steps"},
      .never_with = {{"collection", {"source", "matrix", "all_platforms", "sdist", "cibuildwheel"}}}};
}

Section source_section() {
  return {
      .name = "source",
      .keys = {{"pypi", Shape::text, "A requirement, such as lxml>=6. The lock pins its sdist"},
               {"url", Shape::texts, "An http or https URL, or several to try in order"},
               {"git", Shape::texts, "A repository's URL or path, or several to try in order"},
               {"path", Shape::text, "A local folder, archive or file"},
               {"sha256", Shape::text, "With url: the file's digest"},
               {"name", Shape::text, "With url: the file's name"},
               {"ref", Shape::text, "With git: a branch, tag or commit"},
               {"submodules", Shape::boolean, "With git: false leaves them out"},
               {"subdir", Shape::text, "The folder of the project within the source"},
               {"include", Shape::texts, "With path: patterns of files to take although git ignores them"},
               {"exclude", Shape::texts, "Patterns of files to leave out"},
               {"history", Shape::boolean, "Whether builds get a .git"},
               {"patches", Shape::texts, "Patch files, applied in order"},
               {"version", Shape::text, "The version to give setuptools-scm or hatch-vcs"},
               {"like_published", Shape::boolean,
                "With pypi: stops a wheel that lacks a compiled module of its makers'"}},
      .exactly_one = {"pypi", "url", "git", "path"},
      .only_with = {{"pypi", {"like_published"}},
                    {"url", {"sha256", "name"}},
                    {"git", {"ref", "submodules"}},
                    {"path", {"include"}}}};
}

Section build_section() {
  return {.name = "build",
          .keys = with_options(
              {requires_key(),
               constraints_key(),
               {"config_settings", Shape::settings, "Settings for the PEP 517 backend"},
               {"before", Shape::text, "A script that runs first, in the same shell"},
               {"run", Shape::text, "A script in place of the PEP 517 call. It leaves wheels in $OUT"},
               {"files", Shape::sections, "Downloads that lie unopened in $FILES", "file"},
               {"ccache", Shape::boolean, "false turns the compiler cache off"},
               {"nightly", Shape::boolean, "Adds .devYYYYMMDD to the wheel's version"},
               {"abi3", Shape::boolean, "Builds once, and tests that wheel on every Python"},
               {"rust", Shape::boolean, "Adds Rust, and the crates that the source needs"},
               {"max_size", Shape::size, "The largest wheel to accept, such as 100M"},
               prereleases_key(),
               {"isolated", Shape::boolean, "Whether the backend runs apart from what `before` installs"},
               {"frontend", Shape::choice, "Whose hooks are called first", {}, frontend_choices}})};
}

Section repair_section() {
  return {.name = "repair",
          .keys = with_options(
              {{"exclude", Shape::texts, "Patterns of libraries not to bundle"},
               {"strip", Shape::boolean, "Strips the wheel's ELF files"},
               {"allow_isa_extensions", Shape::boolean, "The same as allow: [native-cpu]"},
               {"allow_executable_stack", Shape::boolean, "The same as allow: [executable-stack]"},
               {"allow", Shape::choices, "The guards to switch off", {}, guard_names()},
               {"tag", Shape::text, "The policy to meet, in place of the image's"},
               {"debug", Shape::choice, "Moves debugging information to an archive", {}, {"split"}},
               {"run", Shape::text, "Your own repair: it reads $WHEEL and leaves a wheel in $OUT"},
               requires_key(),
               constraints_key()})};
}

std::vector<Section> script_sections() {
  const Key script{"run", Shape::text, "The script"};
  return {
      {.name = "library",
       .keys =
           with_options({{"source", Shape::section, "What the script starts in", "source"},
                         {"run", Shape::text, "A script that installs into $PREFIX"},
                         {"package", Shape::texts, "Ready-built conda-forge packages, such as libffi=3.4"},
                         {"without", Shape::texts, "With package: packages that must not come along"},
                         {"needs", Shape::texts, "Libraries that are in $PREFIX when it starts"},
                         {"version", Shape::text, "Its version, for the SBOM"},
                         {"license_files", Shape::texts, "Paths of its licence texts in its source"}}),
       .exactly_one = {"run", "package"},
       .only_with = {{"package", {"without"}}, {"run", keys_of_built_library()}}},
      {.name = "prepare",
       .keys = with_options({script,
                             {"reads", Shape::texts, "Patterns of the only files of the source that it sees"},
                             requires_key(),
                             constraints_key(),
                             prereleases_key()}),
       .required = {"run"}},
      {.name = "test",
       .keys = with_options({script,
                             requires_key(),
                             constraints_key(),
                             {"extras", Shape::texts, "Extras of the wheel to install too"},
                             {"build_tools", Shape::boolean, "Gives the test the compilers and tools"},
                             prereleases_key()}),
       .required = {"run"}},
      {.name = "step",
       .keys = with_options({script,
                             {"needs", Shape::texts, "Steps whose results it reads below $IN, or wheels"},
                             {"source", Shape::section, "What the script starts in", "source"},
                             {"export", Shape::boolean, "Copies its result to the output folder"},
                             {"each", Shape::choice, "Runs it once for each Python", {}, {"python"}},
                             {"python", Shape::texts, "With each: its own Pythons"},
                             requires_key(),
                             constraints_key(),
                             {"image", Shape::text, "An image in place of the recipe's"}}),
       .required = {"run"}},
      {.name = "publish",
       .keys =
           with_last_options({{"dir", Shape::text, "A folder for dated sets of wheels"},
                              {"keep", Shape::number, "With dir: how many sets to keep", {}, {}, keep_range},
                              {"run", Shape::text, "A script that finds the wheels in $IN/wheels"},
                              requires_key(),
                              constraints_key()}),
       .at_least_one = {"dir", "run"},
       .only_with = {{"dir", {"keep"}}, {"run", keys_of_publish_script()}}},
      {.name = "notify",
       .keys = with_last_options({script, requires_key(), constraints_key()}),
       .required = {"run"}}};
}

std::vector<Section> small_sections() {
  return {{.name = "collection",
           .keys = {{"requirements", Shape::texts, "Requirement files, pylock.toml or uv.lock"},
                    requires_key(),
                    constraints_key(),
                    prereleases_key(),
                    {"overrides", Shape::text, "A folder with a NAME.yaml for each package that needs one"},
                    {"from_source", Shape::choice, "Which packages are built", {}, from_source_choices},
                    {"min_age", Shape::duration, "A younger file is not newly pinned, such as 7d"}},
           .at_least_one = {"requirements", "requires"}},
          {.name = "file",
           .keys = {{"url", Shape::texts, "An http or https URL, or several to try in order"},
                    {"sha256", Shape::text, "The file's digest"},
                    {"name", Shape::text, "The file's name"}},
           .required = {"url"}},
          {.name = "quarantine",
           .keys = {{"reason", Shape::text, "Why the failure is ignored"},
                    {"when", Shape::text, "Where it is ignored"}},
           .required = {"reason"}}};
}

}  // namespace

const std::vector<Section>& all_sections() {
  static const std::vector<Section> all = [] {
    std::vector<Section> list{recipe_section(), source_section(), build_section(), repair_section()};
    append(list, script_sections());
    append(list, small_sections());
    return list;
  }();
  return all;
}

Keys keys_of(std::string_view section) {
  return transformed(std::ranges::find(all_sections(), section, &Section::name)->keys, &Key::name);
}

Keys with_option_keys(Keys keys) {
  append(keys, transformed(option_keys(), &Key::name));
  return keys;
}

Keys keys_of_built_library() {
  Keys keys = with_option_keys({"source", "license_files"});
  std::erase(keys, "when");
  return keys;
}

Keys keys_of_publish_script() {
  return {"requires", "constraints", "env", "timeout", "idle_timeout", "retries", "secrets", "network"};
}

const Keys& keys_of_record() {
  static const Keys keys{"python", "image", "tools",   "libraries", "build",
                         "repair", "test",  "prepare", "arch"};
  return keys;
}

}  // namespace ww::recipe
