// A recipe, typed and checked. docs/recipes.md describes the language.
//
// The recipe's own variables are already substituted. Every path is absolute and existed at load, but for
// Publish::dir. Names of recipes, labels, steps, libraries and caches are safe as file names.
#pragma once

#include <optional>
#include <set>
#include <variant>

#include "core/base/cancellation.h"
#include "core/base/diagnostic.h"
#include "core/base/digest.h"
#include "core/base/error.h"
#include "model/recipe/condition.h"
#include "model/recipe/host_files.h"
#include "model/recipe/template.h"

namespace ww::yaml {
class Value;
}

namespace ww::recipe {

namespace limits {
inline constexpr std::size_t steps = 50'000;  // and libraries, over all matrix records
inline constexpr std::size_t matrix_records = 256;
inline constexpr std::size_t name_length = 100;
}  // namespace limits

// Text that only the planner can judge, with its place for the diagnostic.
struct Located {
  std::string text;
  Location where;
};

struct Download {
  std::vector<std::string> urls;  // at least one
  std::optional<Digest> sha256;   // when absent, the lock holds it
  std::string file_name;          // `name`, or else the end of the first URL
};

struct PypiSource {
  // An sdist that a collection's lock has pinned already.
  struct Chosen {
    std::string version;
    std::string file;
    Digest sha256;
    std::vector<std::string> published_modules;
  };

  std::string requirement;
  bool like_published = false;  // a wheel is to have the compiled modules of the one that its makers publish
  std::optional<Chosen> chosen;
};

struct GitSource {
  std::vector<std::string> urls;  // at least one; a local repository is an absolute path
  std::string ref = "HEAD";
  bool submodules = true;
};

struct PathSource {
  fs::path path;  // a folder, an archive or a plain file
};

struct Patch {
  fs::path path;
  std::string text;
};

struct Source {
  std::variant<PypiSource, Download, GitSource, PathSource> origin;
  // A replay or a bisection has a GitSource stand for a folder `within` a checkout. No recipe can set these.
  bool stands_for_path = false;
  std::string within;
  std::string subdir;                // of the project: relative, normalised, and empty for the top
  std::vector<std::string> include;  // patterns; only with a PathSource
  std::vector<std::string> exclude;
  std::optional<bool> history;  // whether builds get a .git; nothing leaves it to what they seem to ask for
  std::vector<Patch> patches;
  Template version;  // for setuptools-scm; may be empty, and may use only commit and commit_date
  Location where;
};

struct Quarantine {
  std::string reason;
  Condition when;
};

enum class Network : std::uint8_t {
  off,
  unstated,  // off, unless the run learns
  packages,  // only the package index, with pins; all else is as for `unstated`
  pinned,
  host,
};

// What every kind of step takes. An empty script means none.
struct StepOptions {
  std::map<std::string, Template> env;
  Condition when;
  std::optional<Seconds> timeout;
  std::optional<Seconds> idle_timeout;
  int retries = 0;
  bool ignore_errors = false;
  std::optional<Quarantine> quarantine;
  Template rescue;
  Template always;
  Network network = Network::unstated;
  std::vector<std::string> secrets;  // names of host variables
  std::vector<std::string> caches;
  std::optional<unsigned> cpus;
  std::optional<std::uint64_t> memory;
  bool cache = true;
  bool exports_folders = true;  // the programs that the script calls get $IN, $OUT and $PREFIX too
};

// The value of a `network` key, here or in an image file.
Network read_network(const yaml::Value& value);

struct Library {
  std::string name;
  Location where;
  std::vector<std::string> packages;  // conda-forge specs; if any, there is no source, script or patch
  std::vector<std::string> without;   // packages that those must not bring in
  bool is_added = false;              // by a run, and so only for images that can have such packages
  std::optional<Source> source;
  Template run;
  std::vector<std::string> needs;          // other libraries
  std::string version;                     // for the SBOM; may be empty
  std::vector<std::string> license_files;  // relative to its source; when empty, look for the usual names
  StepOptions options;
};

// "libffi" for the conda-forge spec "libffi=3.4".
std::string package_of(const std::string& spec);
// Whether one of them is for that package, in whatever version.
bool names_package(const std::vector<std::string>& specs, const std::string& package);

// A file in pip's format for requirements or constraints.
struct RequirementFile {
  fs::path path;  // absolute, or from the top of the source
  bool is_in_source = false;

  // `written` is "$SOURCE/tests.txt", or a path from `folder`.
  static RequirementFile at(const std::string& written, const fs::path& folder);
};

// The path in an item of `requires` such as "-r tests.txt". Nothing for any other item.
std::optional<std::string> file_of_requirement(std::string_view item);

// The keys `requires`, `constraints` and `prereleases`.
struct Requirements {
  std::vector<Template> specs;
  std::vector<RequirementFile> constraints;
  std::vector<std::string> constraint_lines;
  bool prereleases = false;
  // For the files: where a path starts, and the step's variables.
  fs::path folder;
  std::map<std::string, Template> env;
};

struct Prepare {
  Template run;
  std::vector<std::string> reads;  // patterns; when empty, the whole source
  Requirements requirements;
  bool has_own_python_env = false;     // without `requirements`, it gets one that pip can install into
  bool edits_are_uncommitted = false;  // git reports its edits, so they make a version from git dirty
  StepOptions options;
};

struct Build {
  Requirements requirements;
  std::multimap<std::string, Template> config_settings;
  Template before;
  // If it is set, `before` has an environment of its own, and this says whether the backend leaves that one.
  std::optional<bool> isolated;
  std::string frontend = "build";  // or "pip" or "uv": whose way of calling the backend is followed
  Template run;                    // replaces the PEP 517 call
  std::vector<Download> files;     // with distinct file names
  std::optional<bool> ccache;      // false turns the compiler cache off
  bool nightly = false;            // the version gets .dev<Recipe::date>
  bool abi3 = false;               // built once, tested on each Python
  std::optional<bool> rust;        // nothing leaves it to the project and the tools
  std::optional<std::uint64_t> max_size;
  bool edits_are_uncommitted = false;  // as in Prepare, for `before`
  bool expects_extensions = false;     // a pure wheel is suspect, even for PyPy and GraalPy
  StepOptions options;
};

// The names of the faults that `repair.allow` and --allow can accept. docs/guards.md describes each.
const std::vector<std::string>& guard_names();

struct Repair {
  std::vector<std::string> exclude;  // patterns of sonames
  bool strip = false;
  bool splits_debug = false;
  std::set<std::string> allow;  // of guard_names()
  std::optional<Located> tag;   // "manylinux_2_28", with or without an architecture
  Template run;                 // the project's own tool
  Requirements requirements;    // for `run`
  StepOptions options;          // for `run`
};

struct Test {
  Requirements requirements;
  std::vector<std::string> extras;  // of the wheel
  bool build_tools = false;         // it gets the compilers and the recipe's tools
  bool copies_source = false;       // $SOURCE is a writable copy at /project
  bool may_require_itself = false;  // the project's own name in `requires` means the wheel under test
  Template run;
  StepOptions options;
};

struct Step {
  std::string name;
  Location where;
  Template run;
  std::vector<std::string> needs;  // other steps; never "wheels"
  bool needs_wheels = false;       // only if the variant has a source
  std::optional<Source> source;
  bool exported = false;
  bool each_python = false;
  std::vector<Located> pythons;  // with each_python; when empty, the variant's
  Requirements requirements;     // with each_python
  std::optional<Located> image;  // in place of the variant's images
  StepOptions options;
};

// The recipe as one matrix record sees it.
struct Variant {
  std::string label;             // unique; empty without a matrix
  std::string package;           // of a collection, if the record builds one
  std::vector<Located> images;   // at least one, distinct
  std::vector<Located> pythons;  // distinct, like "3.12" or "pypy3.11"; when empty, all that are allowed
  std::vector<Located> architectures;  // distinct; when empty, the image's own or the host's
  std::vector<std::string> tools;
  std::set<std::string> added_tools;  // those of `tools` that are as Library::is_added
  std::optional<Source> source;       // without one there are no wheels: only steps
  std::vector<Library> libraries;     // each after those it needs
  Prepare prepare;
  Build build;
  Repair repair;
  std::vector<Test> tests;  // alternatives: see test_for()
  std::vector<Step> steps;  // each after those it needs

  // These have no keys of their own: see cibuildwheel_settings.cpp.
  bool has_stand_ins = false;          // every building step has yum, rustup and the official images' tools
  bool source_is_at_project = false;   // steps see their source at /project
  bool sets_build_identifier = false;  // in CIBUILDWHEEL_BUILD_IDENTIFIER
  bool shares_wheels = false;          // with the recipe's other records of the same system and source
  bool ties_additions_to_commands = false;  // see catalog/additions.h

  // The first whose `when` holds, or else the last. Without any, one that runs no script.
  Test test_for(const Variables& variables) const;
  // A record with this one's system and none of its other settings, in which to build a requirement.
  Variant system_only() const;
};

// At least one of `dir` and `run` is set. Its templates use none of the planner's variables.
struct Publish {
  std::optional<fs::path> dir;
  std::optional<unsigned> keep;  // with `dir`; when absent, all are kept
  Template run;
  Requirements requirements;  // for `run`
  StepOptions options;  // only env, when, timeout, idle_timeout, retries, secrets, network (true by default)
  Location where;
};

// Its templates use none of the planner's variables.
struct Notify {
  Template run;
  Requirements requirements;
  StepOptions options;  // as for Publish
};

// The file that says what one package of a collection needs. docs/collections.md describes it.
struct Override {
  // What the file, or one of its `versions`, says beside its recipe keys.
  struct Level {
    std::string specifiers;            // empty for every version
    std::optional<bool> is_published;  // false if it has settings for a build
    std::optional<bool> runs_upstream_tests;
    bool replaces_settings = false;  // the package's own for cibuildwheel
    std::optional<std::vector<std::string>> imports;
    bool has_other_source = false;
    bool has_patches = false;

    bool holds_for(const std::string& version) const;
  };

  fs::path path;
  std::string text;
  std::vector<Level> levels;  // the whole file's comes first

  Level for_version(const std::string& version) const;
};

inline const std::vector<std::string> from_source_choices{"compiled", "runtime", "all"};

// A package that a collection builds, with all that its closure has said of it.
struct BuiltPackage {
  std::string name;
  std::string version;
  std::string file;  // its sdist on the index, or else empty
  std::string sha256;
  std::string place;  // the requirement, if that names one
  bool may_be_pure = false;
  std::vector<std::string> published_modules;
  std::string first_version;  // the one whose records have the package's plain name

  // Its key in Recipe::members.
  std::string id() const { return file.empty() ? name : name + ' ' + version; }
};

struct Collection {
  std::vector<fs::path> files;  // requirement files, and other tools' locks
  Requirements requirements;
  std::string from_source;  // one of from_source_choices
  std::optional<Seconds> min_age;
  std::map<std::string, Override> overrides;  // by normalised name
  // A rebuild resolves nothing, and is told these.
  std::optional<BuiltPackage> only;
  std::map<std::string, std::string> first_versions;

  Override::Level override_for(const std::string& project, const std::string& version) const;
};

// The records of one release in a collection, once its own settings have been read.
struct Member {
  std::vector<std::string> builds;   // that they were read for, such as "cp312-manylinux_x86_64"
  std::vector<std::string> records;  // the texts of its own settings
  std::vector<Variant> variants;
  std::optional<Error> fault;      // in place of them
  std::set<std::string> warnings;  // about its own settings
};

struct LoadOptions {
  Variables set;                  // from --set
  std::string date;               // the run's, as YYYYMMDD
  std::set<std::string> allowed;  // from --allow
  bool only_notify = false;       // only what `notify` needs is read, so that a fault elsewhere can be told
  // These two choose between `matrix` and `all_platforms`.
  bool all_platforms = false;
  std::vector<std::string> architectures;
  // For a collection: the first two replace its own keys, and the files are added. The paths are absolute.
  std::string from_source;
  std::string overrides;
  std::vector<std::string> constraints;
};

// A recipe that need not be in a file.
struct RecipeText {
  fs::path path;  // names it in messages; its folder anchors the recipe's paths
  std::string text;
  std::shared_ptr<HostFiles> files;  // if it is null, the host's own
  // The builds of a project's release that cannot be made, such as "cp27-manylinux_x86_64".
  std::vector<std::string> impossible_builds;
  std::set<std::string> warnings;  // about the settings that it was generated from
};

struct Recipe {
  std::string name;
  fs::path path;    // as it was given
  fs::path folder;  // absolute; what its paths are relative to
  Digest digest;    // of its text
  std::string date;
  std::vector<Variant> variants;          // at least one
  std::optional<Collection> collection;   // then its one variant has no source
  std::map<std::string, Member> members;  // by name and version, as far as the run has learned them
  std::optional<Publish> publish;
  std::optional<Notify> notify;
  bool makes_sdist = false;
  bool may_be_narrowed_by_host = false;  // variables such as CIBW_BUILD may have left builds out of it
  std::shared_ptr<HostFiles> files = std::make_shared<HostFiles>();
  // Reading this text with these options gives the same recipe again.
  RecipeText text;
  LoadOptions options;
};

RecipeText read_recipe(const fs::path& path);

// These throw one Error of Fault::input that shows every fault. Recipes that are loaded together must have
// distinct names, and each name in `options.set` must be a variable of at least one of them.
std::vector<Recipe> parse_recipes(const std::vector<RecipeText>& texts, const LoadOptions& options);

// A collection's package: each of `records`, which are recipes, under the collection's keys and the package's
// override. `version` is empty for one from another source. Throws Fault::input.
Member parse_member(const Recipe& recipe, const std::string& project, const std::string& version,
                    const std::vector<std::string>& records);

// "demo.yaml" gives "demo.lock".
fs::path lock_path_for(const fs::path& recipe_path);
}  // namespace ww::recipe
