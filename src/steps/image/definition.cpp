#include "steps/image/definition.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "formats/packaging/platform.h"
#include "formats/yaml/reader.h"
#include "steps/image/embedded.h"

namespace ww::image {
namespace {

// "2.17" for "manylinux_2_17"; empty for any other kind of policy.
std::string glibc_of(const std::string& policy) {
  const std::vector<std::string> fields = split(policy, '_');
  const bool sound = fields.size() == 3 && fields[0] == "manylinux" && parse_unsigned(fields[1]) &&
                     parse_unsigned(fields[2]);
  return sound ? fields[1] + '.' + fields[2] : "";
}

std::vector<std::string> read_specs(const yaml::Value& value) {
  std::vector<std::string> specs;
  for (const yaml::Value& item : value.list()) {
    const std::optional<std::string> text = item.text();
    if (!text) continue;
    specs.push_back(*text);
    if (!is_package_spec(replace_all(*text, "{platform}", "linux"))) {
      item.fail(fmt::format("'{}' is not a conda-forge package", *text),
                "give a name and perhaps a version, such as `make` or `make>=4.4`");
    }
  }
  if (value && value.list().empty()) value.fail(value.subject() + " names no package");
  return specs;
}

std::vector<Python> read_pythons(const yaml::Value& value, bool pulled) {
  std::vector<Python> pythons;
  for (const yaml::Field& field : value.fields()) {
    if (!packaging::Interpreter::parse(field.name)) {
      field.value.fail(fmt::format("'{}' is not a Python version", field.name),
                       "write it as 3.12, 3.14t or pypy3.11");
      continue;
    }
    Python python{*packaging::Interpreter::parse(field.name)};
    python.executable = pulled ? field.value.text().value_or("/") : python.prefix() + "/bin/python3";
    if (!pulled) python.packages = read_specs(field.value);
    if (!python.executable.starts_with('/')) {
      field.value.fail("a pulled image's Python is named by its path", "write it as /usr/bin/python3");
    }
    pythons.push_back(std::move(python));
  }
  return pythons;
}

std::string read_policy(const yaml::Value& value, bool pulled) {
  const std::optional<std::string> policy = value.text();
  if (policy && glibc_of(*policy).empty() && !(pulled && matches_glob("musllinux_[0-9]_[0-9]", *policy))) {
    value.fail(fmt::format("'{}' is not a policy", *policy), "name the image's glibc, as in manylinux_2_28");
  }
  return policy.value_or("");
}

std::vector<SetupStep> read_setup(const yaml::Value& value) {
  std::vector<SetupStep> steps;
  for (const yaml::Value& item : value.list()) {
    if (item.is_scalar()) {
      steps.push_back({.script = item.text().value_or("")});
      continue;
    }
    const yaml::Mapping step = item.mapping({"run", "network", "secrets"});
    steps.push_back({.script = step.required("run").text().value_or(""),
                     .network = recipe::read_network(step["network"]),
                     .secrets = step["secrets"].texts()});
  }
  return steps;
}

void refuse(const yaml::Mapping& top, std::initializer_list<const char*> keys, const std::string& kind) {
  for (const char* key : keys) {
    if (top[key]) top[key].fail(fmt::format("`{}` is only for an image with {}", key, kind), "remove it");
  }
}

void read_origin(const yaml::Mapping& top, const fs::path& folder, Definition& image) {
  if (const std::optional<std::string> text = top["from"].text()) {
    image.origin = Origin::parse(replace_all(*text, "{architecture}", image.architecture), folder);
    if (!image.origin) top["from"].fail(fmt::format("'{}' is not an image reference", *text), origin_forms);
  }
  if (const std::optional<std::string> path = top["dockerfile"].text()) {
    image.origin = {.kind = Origin::Kind::dockerfile, .path = (folder / *path).lexically_normal()};
  }
  if (image.origin && !image.origin->path.empty() && !fs::is_regular_file(image.origin->path)) {
    top[top["from"] ? "from" : "dockerfile"].fail("there is no file " + image.origin->path.native(),
                                                  "paths are relative to the image file");
  }
}

Definition blank(const std::string& name, const std::string& architecture) {
  return {.name = name,
          .architecture = architecture.empty() ? host_architecture() : architecture,
          .architecture_is_default = architecture.empty(),
          .is_retargeted = !architecture.empty() && architecture != host_architecture()};
}

Definition read_definition(const yaml::Document& document, Definition image, Diagnostics& diagnostics) {
  const yaml::Mapping top =
      yaml::Value(document, diagnostics)
          .mapping({"format", "architecture", "policy", "env", "pythons", "system", "cross_system", "shell",
                    "toolchain", "from", "dockerfile", "setup"});
  top["format"].number(1, 1);
  if (const auto own = top["architecture"].choice(packaging::architectures)) {
    image.architecture = *own;
    image.architecture_is_default = image.is_retargeted = false;
  }
  for (const yaml::Field& field : top["env"].fields())
    image.env[field.name] = field.value.text().value_or("");
  const std::optional<std::string> kind = top.one_of({"system", "from", "dockerfile"});
  if (!kind) return image;
  const bool pulled = kind != "system";
  image.policy = read_policy(pulled ? top["policy"] : top.required("policy"), pulled);
  image.pythons = read_pythons(top["pythons"], pulled);
  if (pulled) {
    refuse(top, {"shell", "toolchain", "cross_system"}, "`system`");
    read_origin(top, image.file.parent_path(), image);
    image.setup = read_setup(top["setup"]);
  } else {
    refuse(top, {"setup"}, "`from` or `dockerfile`");
    image.system = read_specs(top["system"]);
    image.shell = read_specs(top.required("shell"));
    image.toolchain = read_specs(top.required("toolchain"));
    image.cross_system = top["cross_system"] ? read_specs(top["cross_system"]) : image.system;
  }
  return image;
}

}  // namespace

bool can_assemble_for(const std::string& architecture) {
  return architecture == "x86_64" || architecture == "aarch64";
}

Part Definition::part(Role role, std::string part_name, std::vector<std::string> specs) const {
  const bool is_for_host = role == Role::shell || role == Role::toolchain || role == Role::tools;
  Part made{.role = role,
            .name = std::move(part_name),
            .architecture = is_for_host ? machine() : architecture,
            .target = architecture,
            .glibc = glibc_of(policy),
            .specs = std::move(specs)};
  for (std::string& spec : made.specs)
    spec = replace_all(spec, "{platform}", conda_platform(role == Role::shell ? machine() : architecture));
  if (is_cross() && is_for_host && role != Role::shell) made.name += "-for-" + architecture;
  return made;
}

Part Definition::system_part() const {
  return is_cross() ? part(Role::system, cross_system_name, cross_system)
                    : part(Role::system, "system", system);
}

Part Definition::host_system_part() const {
  Definition native = *this;
  native.architecture = host_architecture();
  native.is_retargeted = false;
  return native.system_part();
}

Part Definition::program_part(Role role) const {
  const std::string program = role == Role::git ? "git" : "ccache";
  return {.role = role, .name = program, .architecture = machine(), .glibc = "2.17", .specs = {program}};
}

std::vector<Part> Definition::parts() const {
  std::vector<Part> all{system_part(), part(Role::shell, "shell", shell),
                        part(Role::toolchain, "toolchain", toolchain), program_part(Role::git),
                        program_part(Role::ccache)};
  for (const Python& python : pythons) all.push_back(python_part(python));
  return all;
}

lock::Key Definition::lock_key(const Part& part) const {
  lock::Key key{.kind = lock::Kind::image, .subject = name, .architecture = part.architecture};
  if (part.role == Role::toolchain || part.role == Role::tools) {
    key.purpose = part.role == Role::tools ? "tools" : "toolchain";
    if (part.target != part.architecture) key.target = part.target;
  } else {
    (part.role == Role::python ? key.python : key.purpose) = part.name;
  }
  return key;
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const auto& [file, content] : embedded_files()) {
    if (file.ends_with(".yaml")) names.push_back(fs::path(file).stem());
  }
  return names;
}

std::optional<Definition> built_in(const std::string& name, const std::string& architecture) {
  const auto found = embedded_files().find(name + ".yaml");
  if (found == embedded_files().end()) return std::nullopt;
  Diagnostics diagnostics;
  const auto document = yaml::Document::parse(std::string(found->second), name + ".yaml", diagnostics);
  Definition image = read_definition(document, blank(name, architecture), diagnostics);
  diagnostics.throw_if_any();
  return image;
}

Definition load_definition(const fs::path& file, Diagnostics& diagnostics, const std::string& architecture,
                           const recipe::HostFiles& files) {
  std::string name = file.stem();
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isspace(letter) != 0; }, '-');
  Definition image = blank(name, architecture);
  // Its lock lies beside it.
  if (!files.are_given()) image.file = file;
  return read_definition(yaml::Document::parse(files.read(file), file, diagnostics), std::move(image),
                         diagnostics);
}

Definition definition_of(const Origin& origin, const std::string& architecture) {
  Definition image = blank(origin.short_name(), architecture);
  image.origin = origin;
  return image;
}

std::optional<Definition> official_image(const std::string& reference, const std::string& architecture) {
  std::string name;
  std::string tag;
  const auto platform = RE2::FullMatch(reference, R"((?:pypa-)?(m\w+)(?::(\w[\w.-]*))?)", &name, &tag)
                            ? packaging::Platform::parse(name)
                            : std::nullopt;
  if (!platform || (!tag.empty() && !reference.starts_with("pypa-"))) return std::nullopt;
  std::optional<Definition> image = tag.empty() ? built_in("pypa-" + name, architecture) : std::nullopt;
  if (!image) {
    const std::string& own = platform->architecture;
    const std::string repository = own.empty() ? name + '_' + blank("", architecture).architecture : name;
    const std::string url = fmt::format("quay.io/pypa/{}:{}", repository, tag.empty() ? "latest" : tag);
    image = definition_of(Origin::parse(url, {}).value(),
                          own.empty() || architecture.empty() ? architecture : own);
    if (!tag.empty()) image->name = fmt::format("pypa-{}-{}", name, tag);
  }
  Origin& origin = image->origin.value();
  if (tag.empty()) {
    RE2::PartialMatch(std::string(embedded_files().at("official_digests.txt")),
                      fmt::format(R"((?m)^{} (\S+)$)", base_name(origin.repository)), &origin.digest);
  }
  return image;
}

std::string name_for_cibuildwheel(const std::string& image_name) {
  std::string name;
  return RE2::FullMatch(image_name, R"(pypa-(m\w+)(?:-.*)?)", &name) ? name : image_name;
}

fs::path lock_path(const Definition& definition) {
  return fs::path(definition.file).replace_extension(".lock");
}

Presets::Presets(const Definition& definition) {
  if (!definition.file.empty()) {
    loaders_.emplace_back([path = lock_path(definition)] { return lock::load_lock(path); });
  }
  for (const auto& file : embedded_files()) {
    if (!file.first.ends_with(".lock")) continue;
    const bool own = definition.file.empty() && fs::path(file.first).stem() == definition.name;
    loaders_.insert(own ? loaders_.begin() : loaders_.end(),
                    [&file] { return lock::parse_lock(std::string(file.second), std::string(file.first)); });
  }
}

std::optional<lock::Entry> Presets::find(const std::vector<std::string>& asked) {
  for (std::size_t index = 0; index < loaders_.size(); ++index) {
    if (!loaded_.contains(index)) loaded_[index] = loaders_[index]();
    for (const auto& [name, entry] : loaded_[index].entries) {
      if (entry.asked == asked) return entry;
    }
  }
  return std::nullopt;
}

}  // namespace ww::image
