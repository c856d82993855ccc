#include "model/recipe/value_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/file.h"
#include "core/base/text.h"
#include "formats/packaging/platform.h"
#include "formats/packaging/version.h"

namespace ww::recipe {
namespace {

bool check_line(std::string_view text, const yaml::Value& value) {
  if (text.empty()) {
    value.fail(value.subject() + " is empty", "give it a value, or remove it");
  } else if (text.find_first_of("\r\n") != std::string_view::npos) {
    value.fail(value.subject() + " must be on one line", "write several items as a list");
  } else if (text.starts_with('-')) {
    value.fail(value.subject() + " cannot start with `-`", "it takes no command-line options");
  } else {
    return true;
  }
  return false;
}

bool is_empty_list(const yaml::Value& value) {
  return value && value.list().empty();
}

std::string python_suggestion(const std::string& text) {
  const std::size_t three = text.find('3');
  if (three != std::string::npos) {
    const std::vector<std::string> parts = split(text.substr(three + 1), '.');
    const std::size_t minor = parts.size() > 1 && parts[0].empty() ? 1 : 0;
    if (!parts.empty() && packaging::Interpreter::parse("3." + parts[minor]))
      return fmt::format("did you mean `{}3.{}`?",
                         text.starts_with("pp") || contains(to_lower(text), "pypy") ? "pypy" : "",
                         parts[minor]);
  }
  return "write it as 3.12, as 3.14t for a free-threaded Python, or as pypy3.11 or graalpy3.12";
}

std::string missing_path_suggestion(const fs::path& path) {
  std::vector<std::string> neighbours;
  std::error_code failure;
  for (fs::directory_iterator each(path.parent_path(), failure); !failure && each != fs::directory_iterator();
       each.increment(failure)) {
    neighbours.push_back(each->path().filename());
  }
  std::sort(neighbours.begin(), neighbours.end());
  if (const auto meant = closest_match(path.filename().string(), neighbours)) {
    return fmt::format("did you mean `{}`?", *meant);
  }
  return "paths are relative to the recipe's folder";
}

}  // namespace

yaml::Value ValueReader::filled(const yaml::Value& value) {
  const auto result = substitution_.fill(value, {});
  return result ? value.with_text(result->expand({})) : value.as_absent();
}

std::optional<std::string> ValueReader::line(const yaml::Value& value) {
  const auto result = filled(value).text();
  if (!result || !check_line(trim(*result), value)) return std::nullopt;
  return std::string(trim(*result));
}

std::vector<Located> ValueReader::located_lines(const yaml::Value& value) {
  std::vector<Located> result;
  for (const yaml::Value& item : value.list()) {
    if (auto each = located(item)) result.push_back(std::move(*each));
  }
  return result;
}

std::vector<std::string> ValueReader::lines(const yaml::Value& value) {
  return transformed(located_lines(value), &Located::text);
}

std::optional<Located> ValueReader::located(const yaml::Value& value) {
  auto result = line(value);
  if (!result) return std::nullopt;
  return Located{std::move(*result), value.where()};
}

std::vector<Located> ValueReader::images(const yaml::Value& value) {
  if (is_empty_list(value)) value.fail("`image` names no image", "name one, or remove the key");
  return without_repeats(located_lines(value));
}

std::vector<Located> ValueReader::pythons(const yaml::Value& value) {
  if (is_empty_list(value)) value.fail("`python` names no version", "name one, or remove the key to get all");
  std::vector<Located> result;
  for (const yaml::Value& item : value.list()) {
    // Commas let one variable hold several versions.
    for (const std::string& part : split(line(item).value_or(""), ',')) {
      const std::string version(trim(part));
      if (packaging::Interpreter::parse(version)) {
        result.push_back({version, item.where()});
      } else {
        item.fail(fmt::format("`{}` is not a Python version", version), python_suggestion(version));
      }
    }
  }
  return without_repeats(std::move(result));
}

std::vector<Located> ValueReader::architectures(const yaml::Value& value) {
  if (is_empty_list(value)) value.fail("`arch` names none", "name one, or remove the key to get the host's");
  std::vector<Located> result;
  for (const yaml::Value& item : value.list()) {
    if (const auto name = filled(item).choice(packaging::architectures))
      result.push_back({*name, item.where()});
  }
  return without_repeats(std::move(result));
}

std::vector<Located> ValueReader::without_repeats(std::vector<Located> items) {
  std::set<std::string> seen;
  std::erase_if(items, [&](const Located& item) {
    if (seen.insert(item.text).second) return false;
    diagnostics_.add(item.where, fmt::format("`{}` is listed twice", item.text), "remove one");
    return true;
  });
  return items;
}

fs::path ValueReader::folder_of(const yaml::Value& value) const {
  const bool is_in_other = !other_file_.empty() && value && value.where().source->name == other_file_;
  return is_in_other ? fs::weakly_canonical(fs::absolute(other_file_).parent_path()) : folder_;
}

fs::path ValueReader::absolute(const std::string& path, const yaml::Value& value) const {
  const fs::path result = (folder_of(value) / path).lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

std::optional<fs::path> ValueReader::existing_path(const yaml::Value& value) {
  const auto written = line(value);
  if (!written) return std::nullopt;
  fs::path path = absolute(*written, value);
  std::error_code failure;
  // A rebuild is given only the files that its wheel needs.
  if (files_.are_given() || fs::exists(path, failure)) return path;
  if (failure) {
    value.fail(fmt::format("cannot reach `{}`: {}", *written, failure.message()));
  } else {
    value.fail(fmt::format("`{}` does not exist", *written),
               yaml::has_plenty(diagnostics_) ? "" : missing_path_suggestion(path));
  }
  return std::nullopt;
}

std::vector<fs::path> ValueReader::existing_files(const yaml::Value& value) {
  std::vector<fs::path> result;
  for (const yaml::Value& item : value.list()) {
    const auto path = existing_path(item);
    if (!path) continue;
    if (files_.are_given() || files_.has(*path)) {
      result.push_back(*path);
    } else {
      item.fail(value.subject() + " takes files, and this is not one", "list each file");
    }
  }
  return result;
}

std::vector<Patch> ValueReader::patches(const yaml::Value& value) {
  std::vector<Patch> result;
  for (const fs::path& path : existing_files(value)) {
    // Each matrix record names it again.
    if (!files_.kept().contains(path)) files_.keep(path, HostFiles::Form::patch, files_.read(path, true));
    result.push_back({.path = path, .text = files_.kept().at(path).text});
  }
  return result;
}

Template ValueReader::text(const yaml::Value& value, AllowedNames scope) {
  return substitution_.fill(value, scope).value_or(Template());
}

Template ValueReader::script(const yaml::Value& value, AllowedNames scope) {
  if (value.is_list()) {
    value.fail(value.subject() + " takes a script, not a list",
               "write several commands in a `|` block; a script that starts with [ needs one too");
    return {};
  }
  if (value && !value.is_scalar() && !value.is_mapping()) {
    // An empty value has its own fault.
    if (value.text()) value.fail(value.subject() + " takes a script, not null", "remove the key");
    return {};
  }
  if (value.is_scalar() && trim(value.text().value_or("")).empty()) {
    value.fail(value.subject() + " is empty", "give it a script, or remove it");
  }
  return text(value, scope);
}

Condition ValueReader::condition(const yaml::Value& value, AllowedNames scope) {
  return substitution_.condition(value, scope).value_or(Condition());
}

Requirements ValueReader::requirements(const yaml::Mapping& section, AllowedNames scope,
                                       const StepOptions& options) {
  Requirements result{.prereleases = filled(section["prereleases"]).boolean().value_or(false),
                      .folder = folder_of(section["requires"]),
                      .env = options.env};
  for (const yaml::Value& item : section["constraints"].list()) {
    const std::string written = item.is_scalar() ? filled(item).text().value_or("") : "";
    if (const RequirementFile file = RequirementFile::at(written, folder_of(item)); file.is_in_source) {
      result.constraints.push_back(file);
    } else if (written.find_first_of("=<>") != std::string::npos && !files_.has(absolute(written, item))) {
      if (const auto constraint = line(item)) result.constraint_lines.push_back(*constraint);
    } else {
      for (const fs::path& path : existing_files(item)) result.constraints.push_back({.path = path});
    }
  }
  for (const yaml::Value& item : section["requires"].list()) {
    const auto written = item.text();
    if (written &&
        check_line(file_of_requirement(trim(*written)).value_or(std::string(trim(*written))), item)) {
      result.specs.push_back(text(item.with_text(std::string(trim(*written))), scope));
    }
  }
  return result;
}

void ValueReader::check_name(const std::string& name, const Location& where, std::string_view noun) {
  if (name.size() > limits::name_length) {
    diagnostics_.add(where,
                     fmt::format("the name of a {} is limited to {} characters", noun, limits::name_length));
  } else if (name.empty() || name.find_first_not_of(name_letters) != std::string::npos ||
             name.find_first_of(".+-") == 0) {
    diagnostics_.add(
        where, fmt::format("`{}` cannot be the name of a {}", name, noun),
        "it becomes a file name: use A-Z, a-z, 0-9 and _, and after the first character also . + -");
  }
}

}  // namespace ww::recipe
