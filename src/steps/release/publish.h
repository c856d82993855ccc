// Publishes a recipe's wheels as one set in a folder:
//
//   2026-12-25/      the wheels, provenance.json, the lock, statements in provenance/, and an index in
//   simple/ 2026-12-25.2/    another set of that day latest           a symlink, switched by rename once its
//   set is whole and on disk
#pragma once

#include <set>
#include "core/engine/operation.h"
#include "model/lock/downloads.h"
#include "model/lock/lock.h"

namespace ww::release {

inline const std::string wheels_to_publish = "wheels";

struct Provenance {
  std::string recipe;
  Digest recipe_digest;
  std::string date;  // "2026-12-25"
  std::string commit;
  std::vector<std::string> images;
  lock::Lock lock;
  std::map<std::string, std::string>
      quarantined;  // the reason, by the name of each step whose failure it excused
};

inline const std::string statements_folder = "provenance";
inline const std::string statement_suffix = ".intoto.jsonl";
// Where a set or a report folder has the statement of a wheel or an sdist.
inline std::string statement_path(const std::string& file_name) {
  return statements_folder + '/' + file_name + statement_suffix;
}

// The file that a statement is about.
struct Subject {
  std::string name;
  Digest digest;
  Digest as_built;             // before it got a build tag
  fs::path earlier_statement;  // which is used again if it says the same
};
// Gives the text of its statement, or nothing for a file that the run has not built.
using Attest = std::function<std::optional<std::string>(const Subject&)>;

struct PublishSpec {
  fs::path dir;
  std::optional<unsigned> keep;
  Provenance provenance;  // with every quarantine of the steps that it watches, failed or not
  std::function<std::string()> local_commit;  // known only once the snapshot is taken; empty if there is none
  std::shared_ptr<lock::DownloadPins> downloads;  // complete only once the steps have run
  bool is_collection = false;                     // see collection_index.h
  Attest attest;
};

// A step without which the set would be incomplete or untested.
struct Required {
  std::string step;
  std::string blamed;  // the earlier step to name in its place, if that did not pass either
  bool is_quarantined = false;
};

// Gathers the wheels of its inputs. It is skipped if the set is `withheld_by` an option, and fails if it is
// incomplete. It must watch all that is `required`.
engine::OperationPtr publishable_operation(std::vector<Required> required, std::set<std::string> withheld_by);

// Takes the input `wheels_to_publish`. A set that is `latest` already is not published twice on one day.
engine::OperationPtr publish_operation(const PublishSpec& spec);

inline const std::string provenance_file = "provenance.json";

// A wheel or an sdist of a set.
struct SetFile {
  store::Blob blob;
  std::optional<store::Blob> statement;
  Digest as_built;  // as in Subject; no set records it
  // Only a collection's have these.
  std::string requires_python;
  std::optional<store::Blob> metadata;
  bool is_older = false;  // it is listed for those who pin it, and was not tested with the set
};
using SetFiles = std::map<std::string, SetFile>;

// A set's whole contents: these, and the files that describe them.
store::Tree make_set(const store::Store& store, const SetFiles& wheels, const Provenance& provenance);
// Whether the folder has the provenance file of one of this recipe's sets.
bool is_set_of(const fs::path& set, const std::string& recipe);
// What such a set was published with, as its provenance says.
SetFiles wheels_of_set(const fs::path& set);
store::Tree files_of_set(const fs::path& set);

// Throws if something that is not this recipe's stands where `latest` or the folder goes.
void check_publish_folder(const fs::path& folder, const std::string& recipe);
// The names that publishing gives in its folder, as in .gitignore.
std::vector<std::string> published_patterns();

}  // namespace ww::release
