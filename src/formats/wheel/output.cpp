#include "formats/wheel/output.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "formats/wheel/checks.h"
#include "formats/wheel/wheel_file.h"
#include "formats/zip/deflate.h"

namespace ww::wheel {
namespace {

// The most new content that is held in memory at once.
constexpr std::uint64_t batch_size = std::uint64_t{256} << 20U;

}  // namespace

Output::Output(const WheelFile& wheel, const Contents& contents) : wheel_(wheel) {
  for (const zip::Member& member : wheel.members()) {
    if (is_record_file(wheel, member.name)) continue;
    if (member.deflated && member.size > 0) {
      items_[member.name] = {.executable = member.executable,
                             .copy_of = &member,
                             .digest = contents.digests[wheel.index_of(member)]};
    } else {
      put(member.name, member.executable, member.size, [&member] { return member.read(); });
    }
  }
}

void Output::put(const std::string& name, bool executable, std::uint64_t size,
                 std::function<zip::Buffer()> make) {
  items_[name] = {.executable = executable, .size = size, .make = std::move(make)};
}

void Output::put_text(const std::string& name, std::string text, bool executable) {
  const std::uint64_t size = text.size();
  put(name, executable, size, [text = std::move(text)] { return zip::Buffer::copy_of(text); });
}

void Output::set_version(const std::string& version) {
  const auto renamed = [&](const std::string& name) {
    const std::size_t slash = name.find('/');
    const std::string kind = fs::path(name.substr(0, slash)).extension();
    if (slash == std::string::npos || name.find('-') > slash || (kind != ".dist-info" && kind != ".data"))
      return name;
    return name.substr(0, name.find('-') + 1) + version + kind + name.substr(slash);
  };
  for (auto& [name, item] : std::exchange(items_, {})) items_[renamed(name)] = std::move(item);
  dist_info_ = renamed(dist_info_);
}

std::vector<Output::Batch> Output::batches() const {
  Batch all = transformed(items_, [](const auto& item) { return &item; });
  std::ranges::stable_partition(all, [&](const auto* item) { return !item->first.starts_with(dist_info_); });

  std::vector<Batch> batches(1);
  std::uint64_t size = 0;
  for (const auto* item : all) {
    if (size >= batch_size) {
      batches.emplace_back();
      size = 0;
    }
    batches.back().push_back(item);
    size += item->second.size;
  }
  return batches;
}

std::string Output::write_batch(const Batch& batch, zip::Writer& writer, const zip::WriterOptions& options) {
  std::vector<std::size_t> order(batch.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return batch[i]->second.size; });

  std::vector<zip::Buffer> contents(batch.size());
  std::vector<zip::NewMember> entries(batch.size());
  std::vector<std::string> rows(batch.size());
  parallel_for(batch.size(), options.threads, [&](std::size_t turn) {
    const std::size_t i = order[turn];
    const auto& [name, item] = *batch[i];
    if (item.copy_of == nullptr) contents[i] = item.make();
    const std::string_view content = contents[i].view();
    entries[i] = {.name = name, .executable = item.executable, .content = content, .copy_of = item.copy_of};
    rows[i] = (item.copy_of != nullptr ? RecordRow::of(name, item.digest, item.copy_of->size)
                                       : RecordRow::of(name, Digest::of(content), content.size()))
                  .to_csv();
  });
  writer.add(entries);
  return join(rows, "");
}

void Output::write(const fs::path& path, const zip::WriterOptions& options) const {
  AtomicFile draft(path);
  zip::Writer writer(draft.file(), options);
  std::string record;
  for (const Batch& batch : batches()) record += write_batch(batch, writer, options);
  const std::string record_path = dist_info_ + "RECORD";
  record += RecordRow{.path = record_path}.to_csv();
  const zip::NewMember last{.name = record_path, .content = record};
  writer.add({&last, 1});
  writer.finish();
  draft.commit();
}

bool is_our_wheel(const fs::path& path) try {
  if (path.extension() != ".whl" || !fs::is_regular_file(fs::symlink_status(path))) return false;
  const MappedFile file(path);
  const std::vector<zip::Member> members = zip::read_members(file.bytes());
  const auto record = std::ranges::find_if(members, [](const zip::Member& member) {
    return member.name.ends_with(".dist-info/RECORD") && std::ranges::count(member.name, '/') == 1;
  });
  if (record == members.end()) return false;
  const std::string dist_info = record->name.substr(0, record->name.find('/') + 1);
  auto order = transformed(members, [](const zip::Member& member) { return &member; });
  std::ranges::stable_sort(order, {}, [&](const zip::Member* member) {
    return std::tuple(member == &*record, member->name.starts_with(dist_info));
  });
  if (!zip::Writer::could_have_written(file.bytes(), order)) return false;
  // A backend may have the same layout, but not also our compressor or the date of our builds. Either will
  // do, since libdeflate changes, and `repair` takes any date.
  constexpr std::string_view second_of_january_1980{"\0\0\x22\0", 4};
  return file.bytes().substr(10, 4) == second_of_january_1980 ||
         zip::deflate_piece(record->read().view(), false) == record->data;
} catch (const Error& error) {
  if (error.fault() == Fault::cancelled) throw;
  return false;
}

}  // namespace ww::wheel
