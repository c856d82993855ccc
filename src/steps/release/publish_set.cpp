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
using Wheels = std::map<std::string, store::Blob>;

std::string link(const std::string& url, const std::string& text) {
  return fmt::format("<a href=\"{}\">{}</a><br>\n", escape_url(url, "/#="), escape_markup(text));
}

std::string page(const std::string& title, const std::string& links) {
  return fmt::format(
      "<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\">"
      "<meta name=\"pypi:repository-version\" content=\"1.0\">\n<title>{}</title></head><body>\n"
      "{}</body></html>\n",
      escape_markup(title), links);
}

std::map<std::string, std::string> index_pages(const Wheels& wheels) {
  std::map<std::string, std::string> links_by_project;
  for (const auto& [name, blob] : wheels) {
    links_by_project[packaging::normalize_project_name(
        name.substr(0, name.ends_with(".whl") ? name.find('-') : name.rfind('-')))] +=
        link("../../" + name + "#sha256=" + blob.digest.hex(), name);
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
                              const Wheels& wheels) {
  Json json{{"format", 1},
            {"recipe", provenance.recipe},
            {"recipe_sha256", provenance.recipe_digest.hex()},
            {"wheelworks", program_version()},
            {"date", provenance.date},
            {"commit", provenance.commit.empty() ? Json() : Json(provenance.commit)},
            {"images", provenance.images},
            {"lock", {{"file", provenance.recipe + ".lock"}, {"sha256", Digest::of(lock_text).hex()}}}};
  for (const auto& [name, blob] : wheels) {
    json[name.ends_with(".whl") ? "wheels" : "sdists"].push_back(
        {{"file", name}, {"size", blob.size}, {"sha256", blob.digest.hex()}});
  }
  for (const auto& [step, reason] : provenance.quarantined)
    json["quarantined"].push_back({{"step", step}, {"reason", reason}});
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

store::Tree make_set(const store::Store& store, const store::Tree& wheels, const Provenance& provenance) {
  store::Tree set;
  Wheels found;
  for (const auto& [path, entry] : wheels.entries()) {
    if (!entry.is_file() || (!path.ends_with(".whl") && !path.ends_with(".tar.gz")) || contains(path, "/"))
      continue;
    found[path] = entry.blob;
    set.add(path, store::TreeEntry::file(entry.blob));
  }
  if (found.empty()) throw Error(Fault::step, "there are no wheels to publish");

  std::map<std::string, std::string> texts = index_pages(found);
  const std::string& lock_text = texts[provenance.recipe + ".lock"] = lock::format_lock(provenance.lock);
  texts[provenance_file] = format_provenance(provenance, lock_text, found);
  for (const auto& [path, text] : texts) set.add(path, store.put_entry(text));
  return set;
}

bool is_set_of(const fs::path& set, const std::string& recipe) {
  if (!fs::is_regular_file(set / provenance_file)) return false;
  const Json json = Json::parse(read_file(set / provenance_file), nullptr, false);
  return json.is_object() && json.contains("wheelworks") && json.value("recipe", Json()) == recipe;
}

store::Tree files_of_set(const fs::path& set) {
  store::Tree files;
  const auto add_text = [&](const std::string& path, const std::string& text) {
    files.add(path, store::TreeEntry::file({.digest = Digest::of(text), .size = text.size()}));
  };
  const auto digest_in = [](const Json& file) {
    return Digest::parse(file.value("sha256", "")).value_or(Digest{});
  };
  const std::string text = read_file(set / provenance_file);
  add_text(provenance_file, text);
  try {
    const Json json = Json::parse(text);
    Wheels wheels;
    for (const char* kind : {"wheels", "sdists"}) {
      for (const Json& file : json.value(kind, Json::array()))
        wheels[file.at("file")] = {.digest = digest_in(file), .size = file.at("size")};
    }
    for (const auto& [name, blob] : wheels) files.add(name, store::TreeEntry::file(blob));
    for (const auto& [path, content] : index_pages(wheels)) add_text(path, content);
    const std::string lock_file = json.at("lock").at("file");
    const std::string lock_text = read_file_if_present(set / lock_file).value_or("");
    if (Digest::of(lock_text) == digest_in(json.at("lock"))) add_text(lock_file, lock_text);
  } catch (const Json::exception& error) {
    // What it fails to list is left where it is.
    log_debug(error.what());
  }
  return files;
}

}  // namespace ww::release
