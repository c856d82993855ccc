// What a published set holds.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "formats/packaging/requirement.h"
#include "steps/release/publish.h"

namespace ww::release {
namespace {

using Json = nlohmann::ordered_json;

std::string link(const std::string& url, const std::string& text, const std::string& attributes = {}) {
  return fmt::format("<a href=\"{}\"{}>{}</a><br>\n", escape_url(url, "/#="), attributes,
                     escape_markup(text));
}

// Of PEP 503 and PEP 658, the latter under its old and its new name.
std::string attributes_of(const SetFile& file) {
  if (!file.metadata) return {};
  const std::string metadata =
      fmt::format(R"( data-dist-info-metadata="sha256={0}" data-core-metadata="sha256={0}")",
                  file.metadata->digest.hex());
  return file.requires_python.empty()
             ? metadata
             : fmt::format(R"( data-requires-python="{}"{})", escape_markup(file.requires_python), metadata);
}

Json json_of(const store::Blob& blob, Json json = Json::object()) {
  json["size"] = blob.size;
  json["sha256"] = blob.digest.hex();
  return json;
}

store::Blob blob_in(const Json& json) {
  return {.digest = Digest::parse(json.value("sha256", "")).value_or(Digest{}),
          .size = json.value("size", std::uint64_t{0})};
}

void add_files(store::Tree& set, const SetFiles& wheels) {
  for (const auto& [name, file] : wheels) {
    set.add(name, store::TreeEntry::file(file.blob));
    if (file.metadata) set.add(name + ".metadata", store::TreeEntry::file(*file.metadata));
    if (file.statement) set.add(statement_path(name), store::TreeEntry::file(*file.statement));
  }
}

std::string page(const std::string& title, const std::string& links) {
  return fmt::format(
      "<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\">"
      "<meta name=\"pypi:repository-version\" content=\"1.0\">\n<title>{}</title></head><body>\n"
      "{}</body></html>\n",
      escape_markup(title), links);
}

std::map<std::string, std::string> index_pages(const SetFiles& wheels) {
  std::map<std::string, std::string> links_by_project;
  for (const auto& [name, file] : wheels) {
    links_by_project[packaging::normalize_project_name(
        name.substr(0, name.ends_with(".whl") ? name.find('-') : name.rfind('-')))] +=
        link("../../" + name + "#sha256=" + file.blob.digest.hex(), name, attributes_of(file));
  }
  // These titles are a part of the folder's format: an old set's pages are known as ours by making them
  // again.
  std::map<std::string, std::string> pages;
  std::string projects;
  for (const auto& [project, links] : links_by_project) {
    pages["simple/" + project + "/index.html"] = page("Links for " + project, links);
    projects += link(project + "/", project);
  }
  pages["simple/index.html"] = page("Simple index", projects);
  return pages;
}

std::string format_provenance(const Provenance& provenance, const std::string& lock_text,
                              const SetFiles& wheels) {
  Json json{{"format", 2},
            {"recipe", provenance.recipe},
            {"recipe_sha256", provenance.recipe_digest.hex()},
            {"wheelworks", program_version()},
            {"date", provenance.date},
            {"commit", provenance.commit.empty() ? Json() : Json(provenance.commit)},
            {"images", provenance.images},
            {"lock", {{"file", provenance.recipe + ".lock"}, {"sha256", Digest::of(lock_text).hex()}}}};
  for (const auto& [name, file] : wheels) {
    Json item = json_of(file.blob, {{"file", name}});
    if (file.metadata)
      item.update({{"requires_python", file.requires_python}, {"metadata", json_of(*file.metadata)}});
    if (file.statement) item["statement"] = json_of(*file.statement, {{"file", statement_path(name)}});
    json[file.is_older ? "older_wheels" : name.ends_with(".whl") ? "wheels" : "sdists"].push_back(item);
  }
  for (const auto& [step, reason] : provenance.quarantined)
    json["quarantined"].push_back({{"step", step}, {"reason", reason}});
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

store::Tree make_set(const store::Store& store, const SetFiles& wheels, const Provenance& provenance) {
  store::Tree set;
  add_files(set, wheels);
  std::map<std::string, std::string> texts = index_pages(wheels);
  const std::string& lock_text = texts[provenance.recipe + ".lock"] = lock::format_lock(provenance.lock);
  texts[provenance_file] = format_provenance(provenance, lock_text, wheels);
  for (const auto& [path, text] : texts) set.add(path, store.put_entry(text));
  return set;
}

bool is_set_of(const fs::path& set, const std::string& recipe) {
  if (!fs::is_regular_file(set / provenance_file)) return false;
  const Json json = Json::parse(read_file(set / provenance_file), nullptr, false);
  return json.is_object() && json.contains("wheelworks") && json.value("recipe", Json()) == recipe;
}

SetFiles wheels_of_set(const fs::path& set) try {
  const Json json = Json::parse(read_file(set / provenance_file));
  SetFiles wheels;
  for (const std::string kind : {"wheels", "sdists", "older_wheels"}) {
    for (const Json& item : json.value(kind, Json::array())) {
      SetFile& file = wheels[item.at("file")] = {.blob = blob_in(item),
                                                 .requires_python = item.value("requires_python", ""),
                                                 .is_older = kind == "older_wheels"};
      if (item.contains("statement")) file.statement = blob_in(item.at("statement"));
      if (item.contains("metadata")) file.metadata = blob_in(item.at("metadata"));
    }
  }
  return wheels;
} catch (const Json::exception& error) {
  log_debug(error.what());
  return {};
}

store::Tree files_of_set(const fs::path& set) {
  store::Tree files;
  const auto add_text = [&](const std::string& path, const std::string& text) {
    files.add(path, store::TreeEntry::file({.digest = Digest::of(text), .size = text.size()}));
  };
  const std::string text = read_file(set / provenance_file);
  add_text(provenance_file, text);
  try {
    const Json json = Json::parse(text);
    const SetFiles wheels = wheels_of_set(set);
    add_files(files, wheels);
    for (const auto& [path, content] : index_pages(wheels)) add_text(path, content);
    const std::string lock_file = json.at("lock").at("file");
    const std::string lock_text = read_file_if_present(set / lock_file).value_or("");
    if (Digest::of(lock_text) == blob_in(json.at("lock")).digest) add_text(lock_file, lock_text);
  } catch (const Json::exception& error) {
    // What it fails to list is left where it is.
    log_debug(error.what());
  }
  return files;
}

}  // namespace ww::release
