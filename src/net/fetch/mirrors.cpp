#include "net/fetch/mirrors.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/lists.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "formats/yaml/reader.h"
#include "net/fetch/embedded.h"
#include "net/http/url.h"

namespace ww::fetch {
namespace {

std::string absolute_path(const std::string& path, const fs::path& folder) {
  const fs::path whole = path.starts_with("~/") ? home_folder() / path.substr(2) : folder / path;
  return fs::absolute(whole).lexically_normal();
}

std::string read_pattern(const yaml::Value& value) {
  const auto pattern = value.text();
  if (!pattern) return {};
  const std::string filled = replace_all(replace_all(*pattern, "{sha256}", "0"), "{filename}", "0");
  if (contains(filled, "{") || contains(filled, "}")) {
    value.fail("unknown placeholder in this URL", "the placeholders are {sha256} and {filename}");
  } else if (!http::Url::parse(filled)) {
    value.fail("this is not an http or https URL", "for a folder, use `dir`");
  } else if (filled == *pattern) {
    value.fail("this URL is the same for every file", "end it with {sha256} or {filename}, or use `prefix`");
  }
  return *pattern;
}

Mirror read_prefix(const yaml::Mapping& fields, const fs::path& folder) {
  Mirror mirror{.kind = Mirror::Kind::prefix, .place = fields["prefix"].text().value_or("")};
  const yaml::Value urls = fields["urls"];
  for (const yaml::Value& value : urls.list()) {
    std::string url = value.text().value_or("");
    const bool is_folder = url.starts_with('/') || url.starts_with("./") || url.starts_with("../");
    if (is_folder) url = absolute_path(url, folder);
    if (value.is_scalar() && !is_folder && !contains(url, "://")) {
      value.fail("this is neither a URL nor a folder", "start it with https://, / or ./");
    }
    // The rest of a URL must land in the same place, whichever of the two was written with a slash.
    if (mirror.place.ends_with('/') && !url.ends_with('/')) url += '/';
    if (!mirror.place.ends_with('/') && !mirror.place.ends_with(':') && url.ends_with('/')) url.pop_back();
    mirror.urls.push_back(std::move(url));
  }
  if (mirror.urls.empty()) fields["prefix"].fail("this prefix has no mirrors", "list them in `urls`");
  return mirror;
}

void read_mirror(const yaml::Value& value, const fs::path& folder, Mirrors& mirrors) {
  const yaml::Mapping fields = value.mapping({"dir", "url", "prefix", "urls"});
  const auto kind = fields.one_of({"dir", "url", "prefix"});
  if (!kind) return;
  if (kind != "prefix" && fields["urls"]) fields["urls"].fail("`urls` goes only with `prefix`");
  if (kind == "prefix") mirrors.list.push_back(read_prefix(fields, folder));
  if (kind == "url")
    mirrors.list.push_back({.kind = Mirror::Kind::pattern, .place = read_pattern(fields["url"])});
  if (kind == "dir")
    mirrors.list.push_back({.place = absolute_path(fields["dir"].text().value_or(""), folder)});
}

void read_credential(const yaml::Value& value, Mirrors& mirrors) {
  const yaml::Mapping fields = value.mapping({"origin", "token_env", "header", "user", "password_env"});
  const auto origin = fields.required("origin").text();
  const auto range = http::UrlRange::below(origin.value_or(""));
  if (origin && !range) fields["origin"].fail("this is not an http or https URL");
  const auto kind = fields.one_of({"token_env", "password_env"});
  if (!kind || !range) return;
  const bool is_token = kind == "token_env";
  if (const yaml::Value stray = fields[is_token ? "user" : "header"]) {
    stray.fail(fmt::format("{} does not go with `{}`", stray.subject(), *kind));
  }
  const std::string user = is_token ? "" : fields.required("user").text().value_or("");
  const auto header = fields["header"].text();
  const std::string variable = fields[*kind].text().value_or("");
  const std::string secret(trim(host_variable(variable).value_or("")));
  if (secret.find_first_of("\r\n") != std::string::npos) {
    fields[*kind].fail(fmt::format("the value of {} has a line break in it", variable));
  } else if (secret.empty()) {
    // A run that needs nothing from there should not fail for it.
    mirrors.unset_variables[range->origin] = variable;
  } else if (header) {
    mirrors.credentials[*range].emplace(to_lower(*header), secret);
  } else {
    mirrors.credentials[*range].emplace(
        "authorization", is_token ? "Bearer " + secret : http::basic_authorization(user, secret));
  }
}

void read_document(const yaml::Document& document, const fs::path& folder, Mirrors& mirrors,
                   Diagnostics& diagnostics) {
  const yaml::Mapping top =
      yaml::Value(document, diagnostics).mapping({"mirrors", "upstream", "credentials"});
  for (const yaml::Value& value : top["mirrors"].list()) read_mirror(value, folder, mirrors);
  for (const yaml::Value& value : top["credentials"].list()) read_credential(value, mirrors);
  if (!top["upstream"].boolean().value_or(true)) mirrors.upstream = false;
}

}  // namespace

std::set<http::UrlRange> Mirrors::named_urls() const {
  std::set<http::UrlRange> named;
  const auto add = [&](const std::optional<http::UrlRange>& range) {
    if (range) named.insert(*range);
  };
  for (const Mirror& mirror : list) {
    add(mirror.kind == Mirror::Kind::pattern ? http::UrlRange::of_pattern(mirror.place)
                                             : http::UrlRange::below(mirror.place));
    for (const std::string& url : mirror.urls) add(http::UrlRange::below(url));
  }
  return named;
}

Mirrors load_mirrors(const std::vector<std::string>& names) {
  Mirrors mirrors;
  Diagnostics diagnostics;
  for (const std::string& name : names) {
    std::error_code ignored;
    // A set's name wins, so that a folder called "bazel" in a project changes nothing.
    if (const auto set = embedded_files().find(name + ".yaml"); set != embedded_files().end()) {
      read_document(yaml::Document::parse(std::string(set->second), name, diagnostics), {}, mirrors,
                    diagnostics);
    } else if (fs::is_directory(name, ignored)) {
      mirrors.list.push_back({.place = absolute_path(name, {})});
    } else if (fs::exists(name, ignored)) {
      read_document(yaml::Document::load(name, diagnostics), fs::absolute(name).parent_path(), mirrors,
                    diagnostics);
    } else {
      throw Error(Fault::input, fmt::format("there is no mirror file, folder or ready-made set '{}'", name),
                  yaml::suggest(name, ready_made_sets(), "ready-made sets"));
    }
  }
  diagnostics.throw_if_any();
  return mirrors;
}

std::vector<std::string> ready_made_sets() {
  return transformed(embedded_files(), [](const auto& file) { return fs::path(file.first).stem().string(); });
}

}  // namespace ww::fetch
