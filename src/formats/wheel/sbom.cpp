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

std::string licence_path(const WheelFile& wheel, const LibraryOrigin& provenance,
                         const LicenceFile& licence) {
  return wheel.info_path(
      fmt::format("licenses/bundled/{}/{}", replace_all(provenance.name, "/", "_"), licence.name));
}

Json sha256_list(const std::string& hex) {
  return Json::array({{{"alg", "SHA-256"}, {"content", hex}}});
}

Json property(std::string_view name, const std::string& value) {
  return {{"name", fmt::format("wheelworks:{}", name)}, {"value", value}};
}

Json describe_licences(const WheelFile& wheel, const LibraryOrigin& provenance) {
  static const RE2 expression(R"(\(*[\w.+-]+\)*( (AND|OR|WITH) \(*[\w.+-]+\)*)*)");
  const auto named = [](const std::string& name) { return Json{{"license", {{"name", name}}}}; };
  if (RE2::FullMatch(provenance.licence, expression))
    return Json::array({{{"expression", provenance.licence}}});
  if (!provenance.licence.empty()) return Json::array({named(provenance.licence)});
  Json list = Json::array();
  for (const LicenceFile& licence : provenance.licences)
    list.push_back(named("as in " + licence_path(wheel, provenance, licence)));
  return list;
}

Json describe_library(const WheelFile& wheel, const BundledLibrary& library) {
  const LibraryOrigin provenance = library.origin();
  Json component{{"type", "library"}, {"bom-ref", library.member}, {"name", provenance.name}};
  if (!provenance.version.empty()) component["version"] = provenance.version;
  if (!provenance.package_url.empty()) component["purl"] = provenance.package_url;
  if (const Json licences = describe_licences(wheel, provenance); !licences.empty())
    component["licenses"] = licences;
  component["hashes"] = sha256_list(library.digest.hex());
  Json properties = Json::array({property("soname", library.soname)});
  if (!provenance.source_url.empty()) {
    Json source{{"type", "distribution"}, {"url", provenance.source_url}};
    if (!provenance.sha256.empty()) source["hashes"] = sha256_list(provenance.sha256);
    component["externalReferences"] = Json::array({source});
  } else if (!provenance.sha256.empty()) {
    properties.push_back(property("source-sha256", provenance.sha256));
  }
  for (const LicenceFile& licence : provenance.licences) {
    properties.push_back(property("license-file", licence_path(wheel, provenance, licence)));
  }
  component["properties"] = properties;
  return component;
}

std::string make_sbom(const WheelFile& wheel, const std::vector<BundledLibrary>& bundled) {
  const WheelName& name = wheel.name();
  const std::string project = packaging::normalize_project_name(name.distribution);
  const std::string purl = fmt::format("pkg:pypi/{}@{}", project, escape_url(name.version));
  Json components = Json::array();
  for (const BundledLibrary& library : bundled) components.push_back(describe_library(wheel, library));
  const Json references = transformed(bundled, &BundledLibrary::member);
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

}  // namespace

std::map<std::string, std::string> describe_bundle(const WheelFile& wheel,
                                                   const std::vector<BundledLibrary>& bundled) {
  if (bundled.empty()) return {};
  unsigned number = 1;
  while (wheel.find(wheel.info_path(sbom_name(number))) != nullptr) ++number;
  std::map<std::string, std::string> files{{wheel.info_path(sbom_name(number)), make_sbom(wheel, bundled)}};
  for (const BundledLibrary& library : bundled) {
    const LibraryOrigin origin = library.origin();
    for (const LicenceFile& licence : origin.licences)
      files.emplace(licence_path(wheel, origin, licence), licence.content);
  }
  return files;
}

std::string origin_of(const LibraryOrigin& provenance) {
  return provenance.version.empty() ? provenance.name : provenance.name + ' ' + provenance.version;
}

void read_origins(const WheelFile& wheel, std::vector<Binary>& binaries) {
  std::map<std::string, std::string> origins;
  for (unsigned number = 1;; ++number) {
    const zip::Member* member = wheel.find(wheel.info_path(sbom_name(number)));
    if (member == nullptr || member->size > largest_sbom) break;
    const auto document = nlohmann::json::parse(member->read().view(), nullptr, false);
    if (!document.contains("components")) continue;
    for (const nlohmann::json& component : document["components"]) {
      origins[text_at(component, "bom-ref")] =
          origin_of({.name = text_at(component, "name"), .version = text_at(component, "version")});
    }
  }
  for (Binary& binary : binaries) binary.origin = value_or(origins, binary.member, binary.origin);
}

}  // namespace ww::wheel
