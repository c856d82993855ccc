#include "steps/release/collection_index.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/version.h"
#include "formats/wheel/output.h"
#include "steps/release/own_files.h"
#include "steps/release/versions.h"

namespace ww::release {
namespace {

using Names = std::map<std::string, std::string>;  // their digests

Names names_in(const std::string& listing, const std::vector<fs::path>& sets) {
  Names names;
  for (const std::string& line : split_lines(listing)) {
    if (const auto parts = split_once(line, "  ")) names[std::string(parts->second)] = parts->first;
  }
  for (const fs::path& set : sets) {
    for (const auto& [name, file] : wheels_of_set(set)) names.emplace(name, file.blob.digest.hex());
  }
  return names;
}

packaging::WheelName with_next_build(packaging::WheelName name) {
  const std::string number = name.build.substr(0, name.build.find_first_not_of("0123456789"));
  name.build = std::to_string(parse_unsigned(number).value_or(0) + 1);
  return name;
}

std::map<std::string, std::optional<packaging::Version>> oldest_versions(const SetFiles& wheels) {
  std::map<std::string, std::optional<packaging::Version>> oldest;
  for (const auto& [name, file] : wheels) {
    const auto [project, text] = project_and_version(name);
    const auto version = packaging::Version::parse(text);
    auto& known = oldest.try_emplace(project, version).first->second;
    known = std::min(known, version);
  }
  return oldest;
}

}  // namespace

store::Blob with_build_tag(const wheel::WheelFile& wheel, const packaging::WheelName& name,
                           const store::Store& store, unsigned threads) {
  const TempFolder work = store.temp_folder();
  const fs::path path = work / name.file_name();
  wheel::Output output(wheel, wheel::read_contents(wheel, threads));
  output.put_text(wheel.info_path("WHEEL"),
                  packaging::with_field(wheel.read_info("WHEEL"), "Build", {name.build}));
  output.write(path, {.threads = threads});
  const store::Blob blob{.digest = digest_of_file(path), .size = fs::file_size(path)};
  store.adopt_file(path, blob.digest);
  return blob;
}

SetFiles name_for_publishing(const SetFiles& wheels, const fs::path& folder,
                             const std::vector<fs::path>& sets, const engine::StepContext& context) {
  const std::string before = read_file_if_present(folder / published_names_file).value_or("");
  Names names = names_in(before, sets);
  const TempFolder work = context.store.temp_folder();
  SetFiles named;
  for (const auto& [own_name, own] : wheels) {
    fs::create_symlink(context.store.verified_path(own.blob.digest), work / own_name);
    const wheel::WheelFile wheel(work / own_name);
    const std::string metadata = wheel.read_info("METADATA");
    SetFile file{.blob = own.blob,
                 .as_built = own.as_built,
                 .requires_python = join(packaging::field_values(metadata, "Requires-Python"), ","),
                 .metadata = context.store.put_entry(metadata).blob};
    std::string name = own_name;
    const auto take = [&](const packaging::WheelName& other) {
      name = other.file_name();
      file.blob = with_build_tag(wheel, other, context.store, context.jobs);
    };
    // Only the last tag can serve, since installers that have seen it prefer it.
    packaging::WheelName last = wheel.name();
    while (names.contains(with_next_build(last).file_name())) last = with_next_build(last);
    if (last.build != wheel.name().build) take(last);
    if (value_or(names, name, file.blob.digest.hex()) != file.blob.digest.hex()) {
      take(with_next_build(last));
      context.tell(fmt::format("{} has changed, and is published as {}", own_name, name));
    }
    names[name] = file.blob.digest.hex();
    named[name] = file;
  }
  std::string listing;
  for (const auto& [name, digest] : names) listing += fmt::format("{}  {}\n", digest, name);
  if (listing != before) write_file_atomically(folder / published_names_file, listing);
  return named;
}

SetFiles with_older_versions(const SetFiles& current, const std::vector<fs::path>& sets) {
  // For a project that has left the collection, the last set with it has the limit.
  auto oldest = oldest_versions(current);
  SetFiles all = current;
  std::map<std::pair<std::string, std::string>, const fs::path*> homes;  // of each release
  for (const fs::path& set : sets) {
    FolderView view(set);
    SetFiles own = wheels_of_set(set);
    std::erase_if(own, [](const auto& each) { return each.second.is_older || !each.second.metadata; });
    for (auto [name, file] : own) {
      const auto release = project_and_version(name);
      const auto* limit = find_value(oldest, release.first);
      if (limit != nullptr && packaging::Version::parse(release.second) >= *limit) continue;
      if (homes.try_emplace(release, &set).first->second != &set) continue;
      file.is_older = true;
      if (file.statement && !view.has_content(statement_path(name), store::TreeEntry::file(*file.statement)))
        file.statement.reset();
      if (view.has_content(name, store::TreeEntry::file(file.blob)) &&
          view.has_content(name + ".metadata", store::TreeEntry::file(file.metadata.value())))
        all[name] = file;
    }
    oldest.merge(oldest_versions(own));
  }
  return all;
}

}  // namespace ww::release
