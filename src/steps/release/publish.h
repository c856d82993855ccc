// Publishes a recipe's wheels as one set in a folder:
//
//   2026-12-25/      the wheels, provenance.json, the lock, and a PEP 503 index in simple/
//   2026-12-25.2/    another set of that day
//   latest           a symlink, switched by rename once its set is whole and on disk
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

struct PublishSpec {
  fs::path dir;
  std::optional<unsigned> keep;
  Provenance provenance;  // with every quarantine of the steps that it watches, failed or not
  std::function<std::string()> local_commit;  // known only once the snapshot is taken; empty if there is none
  std::shared_ptr<lock::DownloadPins> downloads;  // complete only once the steps have run
  bool is_collection = false;                     // see collection_index.h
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
