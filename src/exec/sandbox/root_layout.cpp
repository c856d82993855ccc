#include "exec/sandbox/root_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"

namespace ww::sandbox {
namespace {

using store::TreeEntry;

void put_text(store::Tree& root, const store::Store& store, const std::string& path, std::string_view text) {
  root.add(path.substr(1), store.put_entry(text));
}

void ensure_account(store::Tree& root, const store::Store& store, const std::string& path,
                    const std::string& root_line, const std::string& our_line) {
  const TreeEntry* entry = root.find(path.substr(1));
  std::string text = entry != nullptr && entry->is_file() ? store.read_blob(entry->blob.digest) : root_line;
  const auto is_ours = [](const std::string& line) {
    const std::vector<std::string> fields = split(line, ':');
    return fields.size() > 2 && parse_unsigned(fields[2]) == user_id;
  };
  if (std::ranges::any_of(split_lines(text), is_ours)) return;
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  put_text(root, store, path, text + our_line);
}

}  // namespace

std::string passwd_line(unsigned user, unsigned group) {
  return fmt::format("{}:x:{}:{}::/build/home:/bin/bash\n", user_name, user, group);
}

std::string group_line(unsigned group) {
  return fmt::format("{}:x:{}:\n", user_name, group);
}

void prepare_root(store::Tree& root, const store::Store& store) {
  for (const char* folder : {"build", "dev", "proc", "sys", "tmp"}) {
    root.erase(folder);
    root.add(folder, TreeEntry::folder());
  }
  // For a source at cibuildwheel's place, and cargo's settings above it.
  for (const char* folder : {"project", ".cargo"}) {
    if (root.find(folder) == nullptr) root.add(folder, TreeEntry::folder());
  }
  put_text(root, store, resolver_file, "");
  put_text(root, store, certificates_file, "");
  put_text(root, store, hosts_file, fmt::format("127.0.0.1 localhost {}\n::1 localhost\n", host_name));
  put_text(root, store, "/etc/hostname", host_name + "\n");
  ensure_account(root, store, "/etc/passwd", "root:x:0:0::/root:/bin/bash\n", passwd_line(user_id, user_id));
  ensure_account(root, store, "/etc/group", "root:x:0:\n", group_line(user_id));
}

}  // namespace ww::sandbox
