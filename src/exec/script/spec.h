// A ScriptSpec is all that a script step does, as plain data. Keys and cluster jobs are made from it.
#pragma once

#include "core/base/process.h"
#include "core/engine/operation.h"
#include "exec/downloads/world.h"
#include "model/recipe/recipe.h"

namespace ww::script {

// The sandbox's layout. It is the same on every host, because compilers write paths into their output.
namespace paths {
inline const std::string work = "/build";  // writable, as is /tmp; an image's root must have both
inline const std::string source = "/build/src";
inline const std::string project = "/project";  // in place of that, as under cibuildwheel
inline const std::string pristine_source = "/build/source";
inline const std::string in = "/build/in";
inline const std::string out = "/build/out";
inline const std::string prefix = "/build/prefix";
inline const std::string python_env = "/build/env";
inline const std::string files = "/build/files";
inline const std::string caches = "/build/caches";
inline const std::string helpers = "/build/wheelworks";
inline const std::string home = "/build/home";
// For LIBRARY_PATH in an assembled image. gcc tries the lib64 beside each folder there before any folder
// itself, so /usr/local/lib would come after /usr/lib64. The lib64 beside this one leads to it.
inline const std::string local_libraries = "/opt/local-first/lib";
}  // namespace paths

// The parts of the output of a script that runs as root.
namespace traces {
inline const std::string root = "system";
inline const std::string tmp = "tmp";
inline const std::string home = "home";
inline const std::string source = "source";    // what it added or changed there
inline const std::string removed = "removed";  // a file that lists paths of the source, each ended by NUL
}  // namespace traces

// The input that holds the image's root.
inline const std::string root_input = "image";
// On a cluster's node, the input that holds the pinned downloads as a folder mirror.
inline const std::string downloads_input = "downloads";
// The input that is copied to paths::source or paths::project.
inline const std::string source_input = "source";

struct InputMount {
  std::string input;
  std::string target;
  bool writable = false;  // a private copy
};

struct ScriptSpec {
  std::string architecture;  // that its shell runs on
  std::string emulated;      // the architecture whose programs an emulator runs, if any
  std::vector<InputMount> mounts;
  std::map<std::string, std::string> helper_files;  // name -> content, in paths::helpers
  Environment env;
  Environment recipe_env;  // set over `env`; $NAME in a value stands for that variable of `env`, or for JOBS
  std::string cwd = paths::source;
  std::string script;                // for `bash -e -o pipefail`
  std::string rescue;                // runs if `script` fails, and may save the step
  std::string always;                // runs last, whatever happened
  std::string output = paths::out;   // the folder that becomes the output
  bool output_changes_only = false;  // leaves out what a writable mount at `output` already held
  bool keeps_libraries = false;      // see left_libraries.h
  bool as_root = false;              // in a writable system; its output is then its `traces`
  recipe::Network network = recipe::Network::off;
  downloads::StepPins pins;            // if is_proxied()
  bool needs_downloads = false;        // it fails if it goes on without one
  std::vector<std::string> secrets;    // names of host variables
  std::vector<std::string> caches;     // lasting folders, in paths::caches
  std::string cache_owner;             // tells apart recipes of one name
  std::vector<std::string> compilers;  // those that go through the launcher: see compilers.h
  std::string compiler_cache;          // which of the recipe's they use; empty for none
  std::optional<Seconds> timeout;
  std::optional<Seconds> idle_timeout;
};

// Calls `visit(label, member, is_in_key)` for each member. Keys and cluster jobs are both made from this
// list, and the binding does not compile unless it names every member.
template <class Spec, class Visit>
void for_each_member(Spec& spec, Visit&& visit) {
  auto& [architecture, emulated, mounts, helper_files, env, recipe_env, cwd, script, rescue, always, output,
         output_changes_only, keeps_libraries, as_root, network, pins, needs_downloads, secrets, caches,
         cache_owner, compilers, compiler_cache, timeout, idle_timeout] = spec;
  visit("architecture", architecture, true);
  visit("emulated architecture", emulated, true);
  visit("mount", mounts, true);
  visit("helper", helper_files, true);
  visit("built-in variable", env, true);
  visit("variable", recipe_env, true);
  visit("working folder", cwd, true);
  visit("script", script, true);
  visit("rescue script", rescue, true);
  visit("always script", always, true);
  visit("output folder", output, true);
  visit("output of changes only", output_changes_only, true);
  visit("keeps libraries", keeps_libraries, true);
  visit("as root", as_root, true);
  visit("network", network, true);
  visit("pins", pins, true);
  visit("needs its downloads", needs_downloads, true);
  visit("names of secrets", secrets, true);
  visit("lasting caches", caches, true);
  visit("owner of the caches", cache_owner, false);
  visit("launched compilers", compilers, true);
  visit("compiler cache", compiler_cache, true);
  visit("timeout", timeout, false);
  visit("idle timeout", idle_timeout, false);
}

// The members that are part of a key.
engine::Settings settings_of(const ScriptSpec& spec);

// A step's network as it stands in a key, and as an effect.
std::string describe(recipe::Network network);
engine::Network effect_of(recipe::Network network);
// Whether the step talks to the proxy, and so has pins.
bool is_proxied(recipe::Network network);

}  // namespace ww::script
