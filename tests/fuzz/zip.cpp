// Any bytes either give a clear error or are an archive that survives being written and read again.
#include <fcntl.h>

#include <cstdlib>
#include <deque>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "formats/zip/deflate.h"
#include "formats/zip/writer.h"

namespace {

using namespace ww;

void require(bool holds) {
  if (!holds) std::abort();
}

std::string rewritten(const std::vector<zip::Member>& members, const std::deque<zip::Buffer>& contents) {
  static const TempFolder folder;
  std::vector<zip::NewMember> entries;
  for (std::size_t i = 0; i < members.size(); ++i) {
    entries.push_back({.name = members[i].name, .executable = members[i].executable});
    if (i % 2 == 0) {
      entries.back().content = contents[i].view();
    } else {
      entries.back().copy_of = &members[i];
    }
  }
  File file(folder / "archive", O_RDWR | O_CREAT | O_TRUNC);
  zip::Writer writer(file, {.zip64_from = 300, .piece_size = 1000});
  writer.add(entries);
  writer.finish();
  file.seek(0);
  return file.read_all();
}

void check_round_trip(const std::vector<zip::Member>& members, const std::deque<zip::Buffer>& contents) {
  const std::string archive = rewritten(members, contents);
  const std::vector<zip::Member> again = zip::read_members(archive);
  require(again.size() == members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    require(again[i].name == members[i].name && again[i].executable == members[i].executable);
    require(again[i].read().view() == contents[i].view());
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<zip::Member> members;
  std::deque<zip::Buffer> contents;
  try {
    members = zip::read_members({reinterpret_cast<const char*>(data), size});
    for (const zip::Member& member : members) {
      member.peek(4);
      // Only huge members take this way in earnest.
      if (member.deflated) zip::inflate_in_pieces(member.data, member.size, [](std::string_view) {});
      contents.push_back(member.read());
    }
  } catch (const Error& error) {
    require(error.fault() == Fault::input);
    return 0;
  }
  check_round_trip(members, contents);
  return 0;
}
