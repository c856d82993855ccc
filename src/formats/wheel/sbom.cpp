#include "formats/wheel/sbom.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <nlohmann/json.hpp>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "formats/packaging/requirement.h"

namespace ww::wheel {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::uint64_t largest_sbom = std::uint64_t{4} << 20U;

// A wheel that is repaired twice keeps the first document beside the second.
std::string sbom_name(unsigned number) {
  return number == 1 ? "sboms/wheelworks.cdx.json" : fmt::format("sboms/wheelworks-{}.cdx.json", number);
}

Json sha256_list(const std::string& hex) {
  return Json::array({{{"alg", "SHA-256"}, {"content", hex}}});
}

Json property(std::string_view name, const std::string& value) {
  return {{"name", fmt::format("wheelworks:{}", name)}, {"value", value}};
}

// The licence texts that the wheel gets.
class LicenceTexts {
 public:
  explicit LicenceTexts(const WheelFile& wheel) : wheel_(wheel) {
    for (const zip::Member& member : wheel.members()) {
      if (member.name.starts_with(wheel.info_path("licenses/"))) paths_.emplace(member.digest(), member.name);
    }
  }

  // Returns their paths. A hundred crates have a few texts among them, which they `share`.
  std::vector<std::string> add(const LibraryOrigin& origin, bool share) {
    return transformed(origin.licences, [&](const LicenceFile& licence) {
      const std::string folder = share ? origin.name + '-' + origin.version : origin.name;
      std::string path = wheel_.info_path(
          fmt::format("licenses/bundled/{}/{}", replace_all(folder, "/", "_"), licence.name));
      // Two libraries may have one name, and different terms.
      while (files.contains(path) && files.at(path) != licence.content) path += ".other";
      const auto [first, is_new] = paths_.emplace(Digest::of(licence.content), path);
      if (share && !is_new) return first->second;
      files.emplace(path, licence.content);
      return path;
    });
  }

  std::map<std::string, std::string> files;

 private:
  const WheelFile& wheel_;
  std::map<Digest, std::string> paths_;
};

Json describe_licences(const std::string& stated, const std::vector<std::string>& paths) {
  static const RE2 expression(R"(\(*[\w.+-]+\)*( (AND|OR|WITH) \(*[\w.+-]+\)*)*)");
  const auto named = [](const std::string& name) { return Json{{"license", {{"name", name}}}}; };
  if (RE2::FullMatch(stated, expression)) return Json::array({{{"expression", stated}}});
  if (!stated.empty()) return Json::array({named(stated)});
  return transformed(paths, [&](const std::string& path) { return named("as in " + path); });
}

std::string purl_of(const LibraryOrigin& origin) {
  if (!origin.package_url.empty()) return origin.package_url;
  return join_names({"pkg:generic/" + escape_url(origin.name), escape_url(origin.version)}, "@");
}

Json describe_component(const LibraryOrigin& origin, const std::string& reference, Json properties,
                        const std::vector<std::string>& licence_paths) {
  Json component{{"type", "library"}, {"bom-ref", reference}, {"name", origin.name}};
  if (!origin.version.empty()) component["version"] = origin.version;
  // An image is no package.
  if (origin.kind != LibraryOrigin::Kind::place) component["purl"] = purl_of(origin);
  if (const Json licences = describe_licences(origin.licence, licence_paths); !licences.empty())
    component["licenses"] = licences;
  if (!origin.source_url.empty()) {
    Json source{{"type", "distribution"}, {"url", origin.source_url}};
    if (!origin.sha256.empty()) source["hashes"] = sha256_list(origin.sha256);
    component["externalReferences"] = Json::array({source});
  } else if (!origin.sha256.empty()) {
    properties.push_back(property("source-sha256", origin.sha256));
  }
  for (const std::string& path : licence_paths) properties.push_back(property("license-file", path));
  component["properties"] = properties;
  return component;
}

Json describe_components(const RepairResult& repaired, LicenceTexts& texts) {
  Json components = Json::array();
  for (const BundledLibrary& library : repaired.bundled) {
    const LibraryOrigin origin = library.origin();
    components.push_back(describe_component(
        origin, library.member, Json::array({property("soname", library.soname)}), texts.add(origin, false)));
    components.back()["hashes"] = sha256_list(library.digest.hex());
  }
  for (const BundledLibrary& library : repaired.linked) {
    const LibraryOrigin origin = library.origin();
    components.push_back(describe_component(origin, "static:" + purl_of(origin),
                                            Json::array({property("archive", library.soname)}),
                                            texts.add(origin, false)));
  }
  for (const LibraryOrigin& crate : repaired.crates)
    components.push_back(
        describe_component(crate, "crate:" + crate.package_url, Json::array(), texts.add(crate, true)));
  return components;
}

std::string make_sbom(const WheelFile& wheel, const Json& components) {
  const WheelName& name = wheel.name();
  const std::string project = packaging::normalize_project_name(name.distribution);
  const std::string purl = fmt::format("pkg:pypi/{}@{}", project, escape_url(name.version));
  const Json references = transformed(components, [](const Json& each) { return each.at("bom-ref"); });
  const Json document{{"bomFormat", "CycloneDX"},
                      {"specVersion", "1.4"},
                      {"version", 1},
                      {"metadata",
                       {{"tools", Json::array({{{"name", "wheelworks"}, {"version", program_version()}}})},
                        {"component",
                         {{"type", "library"},
                          {"bom-ref", purl},
                          {"name", project},
                          {"version", name.version},
                          {"purl", purl}}}}},
                      {"components", components},
                      {"dependencies", Json::array({{{"ref", purl}, {"dependsOn", references}}})}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string text_at(const nlohmann::json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

const nlohmann::json& list_at(const nlohmann::json& object, const char* key) {
  static const nlohmann::json none = nlohmann::json::array();
  const auto found = object.find(key);
  return found != object.end() && found->is_array() ? *found : none;
}

}  // namespace

std::map<std::string, std::string> describe_contents(const WheelFile& wheel, const RepairResult& repaired) {
  LicenceTexts texts(wheel);
  const Json components = describe_components(repaired, texts);
  if (components.empty()) return {};
  unsigned number = 1;
  while (wheel.find(wheel.info_path(sbom_name(number))) != nullptr) ++number;
  texts.files[wheel.info_path(sbom_name(number))] = make_sbom(wheel, components);
  return std::move(texts.files);
}

std::vector<Component> read_components(const WheelFile& wheel) {
  std::vector<Component> found;
  std::vector<Component> others_crates;
  const auto is_crate = [](const Component& each) { return each.purl.starts_with("pkg:cargo/"); };
  for (const zip::Member& member : wheel.members()) {
    if (!member.name.starts_with(wheel.info_path("sboms/")) || member.size > largest_sbom) continue;
    const auto document = nlohmann::json::parse(member.read().view(), nullptr, false);
    for (const nlohmann::json& each : list_at(document, "components")) {
      Component component{.name = text_at(each, "name"),
                          .version = text_at(each, "version"),
                          .purl = text_at(each, "purl"),
                          .reference = text_at(each, "bom-ref")};
      for (const nlohmann::json& fact : list_at(each, "properties")) {
        if (matches_any(text_at(fact, "name"), {"wheelworks:soname", "wheelworks:archive"}))
          component.file = text_at(fact, "value");
      }
      // auditwheel lists the wheel itself, and maturin the crates that only the build used.
      const bool is_the_wheel = component.purl.starts_with("pkg:pypi/") && component.file.empty();
      if (component.name.empty() || is_the_wheel || text_at(each, "scope") == "excluded") continue;
      const bool is_ours = contains(member.name, "/sboms/wheelworks");
      (is_crate(component) && !is_ours ? others_crates : found).push_back(std::move(component));
    }
  }
  // maturin also lists macros and the crates of other systems, so ours are the better answer.
  if (std::ranges::none_of(found, is_crate)) append(found, std::move(others_crates));
  return found;
}

std::string origin_of(const LibraryOrigin& provenance) {
  return provenance.version.empty() ? provenance.name : provenance.name + ' ' + provenance.version;
}

void read_origins(const WheelFile& wheel, std::vector<Binary>& binaries) {
  std::map<std::string, std::string> origins;
  for (const Component& each : read_components(wheel))
    origins[each.reference] = origin_of({.name = each.name, .version = each.version});
  for (Binary& binary : binaries) binary.origin = value_or(origins, binary.member, binary.origin);
}

}  // namespace ww::wheel
