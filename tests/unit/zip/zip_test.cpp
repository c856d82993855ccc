#include <doctest/doctest.h>

#include <random>

#include "core/base/folder.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "formats/zip/deflate.h"
#include "formats/zip/writer.h"
#include "support/errors.h"

using namespace ww;
using namespace ww::zip;

namespace {

std::string archive_of(const std::vector<NewMember>& entries, const WriterOptions& options = {}) {
  const TempFolder folder;
  File file = File::for_writing(folder / "archive");
  Writer writer(file, options);
  writer.add(entries);
  writer.finish();
  return read_file(folder / "archive");
}

// `letters` sets how well it compresses.
std::string noise(std::mt19937& random, std::size_t size, unsigned letters) {
  std::string text(size, '\0');
  for (char& letter : text) letter = static_cast<char>(random() % letters);
  return text;
}

std::string complaint_about(const std::string& archive) {
  const Error error = testing::error_from([&] {
    for (const Member& member : read_members(archive)) member.read();
  });
  CHECK(error.fault() == Fault::input);
  return error.message();
}

}  // namespace

TEST_CASE("pieces join into one stream, whatever kind of block ends them") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string content;
    std::string stream;
    for (int left = 3; left >= 0; --left) {
      const std::size_t size = 1 + (random() % (round % 50 == 0 ? 700000 : 2000));
      const std::string piece = noise(random, size, 1U << (random() % 9));
      content += piece;
      stream += deflate_piece(piece, left > 0);
    }
    std::string whole(content.size(), '\0');
    std::string streamed;
    REQUIRE(inflate_whole(stream, whole));
    REQUIRE(inflate_in_pieces(stream, content.size(), [&](std::string_view part) { streamed += part; }));
    REQUIRE((whole == content && streamed == content));
    REQUIRE_FALSE(inflate_whole(stream + 'x', whole));
    REQUIRE_FALSE(inflate_in_pieces(stream, content.size() - 1, [](std::string_view) {}));
  }
}

TEST_CASE("zip64 records appear from the limit on, and Python reads them") {
  std::mt19937 random(2);
  const std::string large = noise(random, 50000, 4);
  const std::vector<NewMember> entries{{"a", false, "small"}, {"b", true, large}, {"c", false, ""}};
  CHECK_FALSE(contains(archive_of(entries), format::end_record64));

  const std::string archive = archive_of(entries, {.zip64_from = 1000, .piece_size = 1000});
  CHECK(archive == archive_of(entries, {.threads = 5, .zip64_from = 1000, .piece_size = 1000}));
  CHECK(contains(archive, format::end_record64));
  CHECK(archive.substr(28, 3) == std::string("\0\0a", 3));  // the first member needs no extra field
  const std::vector<Member> members = read_members(archive);
  REQUIRE(members.size() == 3);
  CHECK((members[1].executable && members[1].read().view() == large && members[2].size == 0));
  // Copying builds the extra fields afresh.
  CHECK(archive_of({{.name = "b", .copy_of = &members[1]}}).substr(28, 3) == std::string("\0\0b", 3));

  const TempFolder folder;
  write_file(folder / "a.zip", archive);
  CHECK(run_process({.argv = {"python3", "-m", "zipfile", "-e", folder / "a.zip", folder / "out"}})
            .succeeded());
  CHECK(read_file(folder / "out/b") == large);
}

TEST_CASE("names must be plain relative paths in UTF-8") {
  for (const char* name : {"a", "a/b..c", "..a", "\xc3\xa9", "\xf0\x9f\x98\x80", "a b,\"c\""})
    CHECK(is_safe_name(name));
  for (const char* name :
       {"", "/a", "a/", "a//b", "./a", "a/../b", "..", "a\\b", "a\nb", "\xe9", "\xc0\xaf", "\xed\xa0\x80"}) {
    CHECK_FALSE(is_safe_name(name));
  }
}

TEST_CASE("archives that would unpack without bound are refused") {
  const std::string data(1100000, 'x');
  Member member{.deflated = true, .size = 1100000000, .data = data};
  CHECK(
      contains(complaint_about(archive_of({{.name = "a", .copy_of = &member}})), "which no real wheel does"));
  member.size = ~std::uint64_t{0};
  CHECK(contains(complaint_about(archive_of({{.name = "a", .copy_of = &member}})), "cannot have the size"));
}

TEST_CASE("members that share their bytes are refused") {
  const std::string inner = archive_of({{"b", false, "x"}}).substr(0, format::local_header_size + 2);
  const Member wrapper{.crc = crc32_of(inner), .size = inner.size(), .data = inner};
  std::string archive = archive_of({{.name = "a", .copy_of = &wrapper}, {"b", false, "x"}});
  archive[archive.rfind(format::directory_entry) + 42] = format::local_header_size + 1;
  CHECK(contains(complaint_about(archive), "b overlaps another member"));
}

TEST_CASE("no cut and no changed byte gives wrong content") {
  const std::string content(300, 'a');
  const std::string archive =
      archive_of({{"one", false, content}, {"two", false, content}}, {.zip64_from = 50});
  for (std::size_t at = 0; at < archive.size(); ++at) {
    CAPTURE(at);
    CHECK_FALSE(complaint_about(archive.substr(0, at)).empty());
    std::string changed = archive;
    changed[at] = static_cast<char>(~static_cast<unsigned char>(changed[at]));
    try {
      std::string found;
      for (const Member& member : read_members(changed))
        found += member.name + std::string(member.read().view());
      CHECK(found == join({"one", content, "two", content}, ""));
    } catch (const Error& error) {
      CHECK(error.fault() == Fault::input);
    }
  }
}
