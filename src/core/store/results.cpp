#include "core/store/results.h"

#include <fcntl.h>
#include <sys/stat.h>
#include "core/base/text.h"

namespace ww::store {
namespace {

constexpr const char* elsewhere_line = "from elsewhere\n";

// The second line ties the output to the key, so that a changed or misplaced record cannot pass.
std::string record_text(const Digest& key, const Digest& output) {
  return output.hex() + "\n" + Digest::of(key.hex() + output.hex()).hex() + "\n";
}

}  // namespace

std::optional<Digest> read_result(const Layout& layout, const Digest& key) {
  const std::string text = read_file_if_present(layout.result(key)).value_or("");
  const std::optional<Digest> output = Digest::parse(std::string_view(text).substr(0, text.find('\n')));
  if (!output || !text.starts_with(record_text(key, *output))) return std::nullopt;
  return output;
}

std::optional<Digest> find_result(const Store& store, const Digest& key) {
  const std::optional<Digest> output = read_result(store.layout(), key);
  if (!output || !store.has_tree(*output)) return std::nullopt;
  ::utimensat(AT_FDCWD, store.layout().result(key).c_str(), nullptr, 0);
  return output;
}

std::optional<Digest> find_whole_result(const Store& store, const Digest& key) {
  const std::optional<Digest> output = find_result(store, key);
  return output && store.has_whole_tree(*output) ? output : std::nullopt;
}

std::optional<Digest> read_log_of(const Layout& layout, const Digest& key) {
  const std::vector<std::string> lines = split_lines(read_file_if_present(layout.result(key)).value_or(""));
  return lines.size() > 2 ? Digest::parse(lines[2]) : std::nullopt;
}

bool is_from_elsewhere(const Layout& layout, const Digest& key) {
  return read_file_if_present(layout.result(key)).value_or("").ends_with(elsewhere_line);
}

void record_result(const Store& store, const Digest& key, const Digest& output,
                   const std::optional<Digest>& log, bool is_from_elsewhere) {
  const std::string text =
      record_text(key, output) + (log ? log->hex() + "\n" : "") + (is_from_elsewhere ? elsewhere_line : "");
  if (read_file_if_present(store.layout().result(key)) == text) {
    ::utimensat(AT_FDCWD, store.layout().result(key).c_str(), nullptr, 0);
    return;
  }
  store.write_entry(store.layout().result(key), text);
}

}  // namespace ww::store
