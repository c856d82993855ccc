#include "steps/image/conda/package.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/text.h"
#include "model/recipe/recipe.h"
#include "steps/image/conda/bytecode.h"

namespace ww::image {
namespace {

using Json = nlohmann::json;
using Kind = archive::ArchiveEntry::Kind;
using store::TreeEntry;

struct Placeholder {
  std::string text;
  bool binary = false;
};

struct Metadata {
  std::map<std::string, Placeholder> placeholders;  // by path
  Json noarch = Json::object();
  std::vector<std::string> paths;
  Json index = Json::object();
  std::map<std::string, std::string> licences;
};

struct Tars {
  fs::path info;
  fs::path content;
};

std::string content_of(archive::Reader& reader) {
  std::string bytes;
  reader.read_into([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::optional<std::string> licence_name(const archive::ArchiveEntry& entry, std::string_view folder) {
  if (entry.kind != Kind::file) return std::nullopt;
  // Old packages have this one file.
  if (entry.path == "info/LICENSE.txt") return "LICENSE.txt";
  return entry.path.starts_with(folder) ? std::optional(entry.path.substr(folder.size())) : std::nullopt;
}

// A .conda is a zip of two tars; the older format is one tar with everything.
Tars open_tars(const AssemblyContext& assembly, const Digest& package, const TempFolder& scratch) {
  const fs::path file = assembly.store.verified_path(package);
  if (!MappedFile(file).bytes().starts_with("PK")) return {.info = file, .content = file};
  Tars tars{.info = scratch / "info", .content = scratch / "content"};
  archive::Reader zip(file, {}, assembly.cancel);
  while (const std::optional<archive::ArchiveEntry> entry = zip.next()) {
    if (!entry->path.ends_with(".tar.zst")) continue;
    File tar = File::for_writing(entry->path.starts_with("info-") ? tars.info : tars.content);
    zip.read_into([&](std::string_view piece) { tar.write(piece); });
    tar.close();
  }
  return tars;
}

Metadata read_metadata(const fs::path& tar, const Cancellation& cancel) {
  Metadata metadata;
  std::optional<Json> paths;
  archive::Reader reader(tar, {}, cancel);
  while (const std::optional<archive::ArchiveEntry> entry = reader.next()) {
    if (entry->path == "info/paths.json") paths = Json::parse(content_of(reader)).at("paths");
    if (entry->path == "info/index.json") metadata.index = Json::parse(content_of(reader));
    if (const auto name = licence_name(*entry, "info/licenses/"))
      metadata.licences[*name] = content_of(reader);
    if (entry->path == "info/link.json") {
      metadata.noarch = Json::parse(content_of(reader)).value("noarch", Json::object());
    }
  }
  if (!paths) throw Error(Fault::step, "it has no info/paths.json", "ask for a newer build of the package");
  for (const Json& path : *paths) {
    metadata.paths.push_back(path.at("_path"));
    const auto placeholder = path.find("prefix_placeholder");
    if (placeholder == path.end() || !placeholder->is_string()) continue;
    metadata.placeholders[path.at("_path")] = {.text = *placeholder,
                                               .binary = path.value("file_mode", "text") == "binary"};
  }
  return metadata;
}

store::Blob store_file(archive::Reader& reader, const std::string& path, const Metadata& metadata,
                       const std::string& prefix, const store::Store& store) {
  if (is_bytecode(path)) return store.put_bytes(as_unchecked(content_of(reader)));
  const auto found = metadata.placeholders.find(path);
  if (found == metadata.placeholders.end()) return reader.store_content(store);
  const Placeholder& placeholder = found->second;
  return store.put_bytes(placeholder.binary ? relocate_binary(content_of(reader), placeholder.text, prefix)
                                            : replace_all(content_of(reader), placeholder.text, prefix));
}

TreeEntry linked_entry(const store::Tree& tree, const archive::ArchiveEntry& link) {
  const TreeEntry* target = tree.find(link.target);
  if (target != nullptr) return *target;
  throw Error(Fault::step,
              fmt::format("'{}' is a hard link to '{}', which is left out", link.path, link.target));
}

}  // namespace

std::string relocate_binary(std::string bytes, const std::string& placeholder, const std::string& prefix) {
  if (placeholder.size() < prefix.size()) {
    throw Error(Fault::step, "its programs have no room for the prefix " + prefix);
  }
  for (std::size_t start = bytes.find(placeholder); start != std::string::npos;) {
    const std::size_t length = std::min(bytes.find('\0', start), bytes.size()) - start;
    std::string text = replace_all(std::string_view(bytes).substr(start, length), placeholder, prefix);
    text.resize(length, '\0');
    bytes.replace(start, length, text);
    start = bytes.find(placeholder, start + length);
  }
  return bytes;
}

PackageDescription describe_package(const AssemblyContext& assembly, const Digest& file) {
  const Metadata metadata =
      read_metadata(open_tars(assembly, file, assembly.store.temp_folder()).info, assembly.cancel);
  PackageDescription description{.paths = metadata.paths};
  for (const std::string spec : metadata.index.value("depends", Json()))
    description.needs.push_back(recipe::package_of(spec));
  return description;
}

UnpackedPackage unpack_package(const AssemblyContext& assembly, const Digest& file, const std::string& prefix,
                               const PathFilter& wanted) {
  const TempFolder scratch = assembly.store.temp_folder();
  const Tars tars = open_tars(assembly, file, scratch);
  const Metadata metadata = read_metadata(tars.info, assembly.cancel);
  UnpackedPackage package{
      .licence = metadata.index.contains("license") && metadata.index["license"].is_string()
                     ? metadata.index["license"]
                     : "",
      .licences = metadata.licences,
      .for_any_python = metadata.noarch.value("type", "") == "python",
      .entry_points = metadata.noarch.value("entry_points", std::vector<std::string>())};

  archive::Reader reader(tars.content, {}, assembly.cancel);
  while (const std::optional<archive::ArchiveEntry> entry = reader.next()) {
    const std::string& path = entry->path;
    // conda-build puts the texts among the content, and the compilers' runtimes install theirs.
    if (const auto name =
            licence_name(*entry, path.starts_with("info/") ? "info/licenses/" : "share/licenses/")) {
      package.licences[*name] = content_of(reader);
      continue;
    }
    if (entry->kind == Kind::hard_link && path.starts_with("share/licenses/")) continue;
    if (entry->kind == Kind::folder || path.starts_with("info/") || !wanted(path)) continue;
    // This bytecode would still hold the placeholder prefix that was replaced in its source.
    if (is_bytecode(path) && metadata.placeholders.contains(source_of(path))) continue;
    if (entry->kind == Kind::symlink) package.files.add(path, TreeEntry::symlink(entry->target));
    if (entry->kind == Kind::hard_link) package.files.add(path, linked_entry(package.files, *entry));
    if (entry->kind == Kind::file) {
      package.files.add(path, TreeEntry::file(store_file(reader, path, metadata, prefix, assembly.store),
                                              entry->executable));
    }
  }
  return package;
}

}  // namespace ww::image
