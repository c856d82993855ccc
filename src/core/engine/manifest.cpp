#include "core/engine/manifest.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/version.h"

namespace ww::engine {
namespace {

constexpr std::string_view header = "wheelworks manifest 1\n";
constexpr const char* version_label = "wheelworks version";

// The lengths keep one field from passing for two.
void append_field(std::string& text, char kind, const std::string& label, const std::string& value) {
  text += fmt::format("{} {} {}\n", kind, label.size(), value.size());
  text.append(label).append("=").append(value).append("\n");
}

bool take_field(std::string_view& text, Manifest& manifest) {
  const auto lines = split_once(text, "\n");
  const std::vector<std::string> head = split(lines ? lines->first : "", ' ');
  if (!lines || head.size() != 3) return false;
  const std::size_t label_size = parse_unsigned(head[1]).value_or(0);
  const std::size_t value_size = parse_unsigned(head[2]).value_or(0);
  if (lines->second.size() < label_size + value_size + 2) return false;
  const std::string label(lines->second.substr(0, label_size));
  const std::string_view value = lines->second.substr(label_size + 1, value_size);
  if (head[0] == "i") {
    manifest.inputs[label] = Digest::parse(value).value_or(Digest{});
  } else {
    manifest.settings[label] = value;
  }
  text = lines->second.substr(label_size + value_size + 2);
  return true;
}

}  // namespace

std::string Manifest::text() const {
  std::string text(header);
  for (const auto& [label, value] : settings) append_field(text, 's', label, value);
  for (const auto& [name, tree] : inputs) append_field(text, 'i', name, tree.hex());
  return text;
}

std::string Manifest::program_version() const {
  return value_or(settings, version_label);
}

std::optional<Manifest> Manifest::load(const store::Store& store, const Digest& key) {
  const std::string whole = read_file_if_present(store.layout().blob(key)).value_or("");
  std::string_view rest = whole;
  if (Digest::of(whole) != key || !take_prefix(rest, header)) return std::nullopt;
  Manifest manifest;
  while (!rest.empty()) {
    if (!take_field(rest, manifest)) return std::nullopt;
  }
  return manifest;
}

Manifest manifest_of(const Step& step, const std::function<std::optional<Digest>(StepId)>& output_of) {
  Manifest manifest{.settings = step.operation->settings()};
  manifest.settings[version_label] = code_version();
  for (const auto& [name, producer] : step.inputs) {
    if (const std::optional<Digest> output = output_of(producer)) manifest.inputs[name] = *output;
  }
  return manifest;
}

std::optional<Digest> UndatedKeys::add(StepId id, const Step& step,
                                       const std::function<std::optional<Digest>(StepId)>& output_of) {
  std::string date = step.stamped_date;
  for (const auto& [name, producer] : step.inputs) {
    if (const auto dated = outputs_.find(producer); dated != outputs_.end()) date = dated->second.date;
  }
  if (date.empty()) return std::nullopt;

  Manifest manifest = manifest_of(step, [&](StepId producer) {
    const auto dated = outputs_.find(producer);
    return dated == outputs_.end() ? output_of(producer) : dated->second.undated_key;
  });
  // A later step may name the stamped version, in a requirement or a file's name. A recipe's own use of the
  // date is a real input.
  const std::string dated_part = step.stamped_date.empty() ? ".dev" + date : date;
  for (auto& [label, value] : manifest.settings) value = replace_all(value, dated_part, "");
  const Digest key = manifest.key();

  // The key can stand for the output only if nothing else went into that.
  const StepInfo& info = step.info;
  // A delivery hands on the wheels that it has written.
  const bool takes_from_world = info.meets_world && info.host_use != HostUse::writes;
  if (output_of(id) && !info.is_impure && !takes_from_world) outputs_[id] = {date, key};
  return key;
}

}  // namespace ww::engine
