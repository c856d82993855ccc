// Files built field by field, in every class and byte order, and damaged in the ways that matter.
#include <doctest/doctest.h>
#include <elf.h>

#include <random>

#include "core/base/text.h"
#include "formats/elf/edit.h"
#include "formats/elf/strip.h"
#include "formats/elf/tables.h"
#include "support/errors.h"

using namespace ww;
using namespace ww::elf;
using namespace std::string_literals;

namespace {

// A library that needs the function "use" of libdep.so at version DEP_1. It has no sections.
struct Sample {
  static constexpr std::uint64_t strings_at = 0x200, symbols_at = 0x300, hash_at = 0x380, indexes_at = 0x3c0,
                                 versions_at = 0x3e0, dynamic_at = 0x500, size = 0x600;

  explicit Sample(const Architecture& target) : machine(target), encoding{target.wide, target.big_endian} {}

  const Architecture& machine;
  Encoding encoding;
  std::vector<Segment> segments{
      {.type = PT_LOAD, .flags = PF_R | PF_W, .file_size = size, .memory_size = size, .alignment = 0x1000},
      {.type = PT_DYNAMIC,
       .offset = dynamic_at,
       .address = dynamic_at,
       .file_size = 9 * encoding.dynamic_size()},
      {.type = PT_GNU_STACK, .flags = PF_R | PF_W}};
  std::vector<DynamicEntry> dynamic{
      {DT_NEEDED, 1},          {DT_RUNPATH, 21},   {DT_STRTAB, strings_at}, {DT_STRSZ, 28},
      {DT_SYMTAB, symbols_at}, {DT_HASH, hash_at}, {DT_VERSYM, indexes_at}, {DT_VERNEED, versions_at}};
  std::uint64_t symbol_count = 2;
  std::uint64_t next_version = 0;

  std::string bytes() const {
    std::string file(size, '\0');
    const auto put = [&](std::uint64_t at, const std::string& part) { file.replace(at, part.size(), part); };
    const auto u16 = [&](std::uint64_t value) { return encoding.encode(value, 2); };
    const auto u32 = [&](std::uint64_t value) { return encoding.encode(value, 4); };
    put(0, ELFMAG + std::string{static_cast<char>(encoding.wide ? 2 : 1),
                                static_cast<char>(encoding.big_endian ? 2 : 1)});
    const Header header{.encoding = encoding,
                        .type = ET_DYN,
                        .machine = machine.machine,
                        .flags = EF_ARM_EABI_VER5 | EF_ARM_ABI_FLOAT_HARD,
                        .segments_offset = encoding.header_size(),
                        .segment_size = static_cast<std::uint16_t>(encoding.segment_size()),
                        .segment_count = static_cast<std::uint16_t>(segments.size())};
    put(0, header.encode(file) + encode_all(segments, encoding));
    put(strings_at, "\0libdep.so\0use\0DEP_1\0/stray\0"s);
    put(symbols_at + encoding.symbol_size(), u32(11));
    put(symbols_at + encoding.symbol_size() + (encoding.wide ? 4 : 12), "\x12");
    const unsigned hash_word = machine.machine == EM_S390 ? 8 : 4;
    put(hash_at + hash_word, encoding.encode(symbol_count, hash_word));
    put(indexes_at + 2, u16(2));
    put(versions_at,
        u16(1) + u16(1) + u32(1) + u32(16) + u32(0) + u32(0) + u16(0) + u16(2) + u32(15) + u32(next_version));
    put(dynamic_at, encode_all(dynamic, encoding));
    return file;
  }
};

Edit bundling() {
  return {.soname = "libself-1.so",
          .rename_needed = {{"libdep.so", "libdep-2.so"}},
          .search_path = {{"$ORIGIN"}}};
}

std::string complaint_about(const Sample& sample) {
  const Error error =
      testing::error_from([&] { edit(sample.bytes(), bundling()), summarize(sample.bytes()); });
  return error.message();
}

}  // namespace

TEST_CASE("every architecture is read and edited") {
  for (const Architecture& architecture : architectures()) {
    CAPTURE(architecture.name);
    const std::string original = Sample(architecture).bytes();
    const Summary before = summarize(original);
    CHECK(before.architecture == &architecture);
    CHECK(before.search_path == std::vector{"/stray"s});
    CHECK(before.required_symbols == std::vector{"use"s});

    const std::string edited = edit(original, bundling()).to_string();
    const Summary after = summarize(edited);
    CHECK(after.soname == "libself-1.so");
    CHECK(after.needed == std::vector{"libdep-2.so"s});
    CHECK(after.versions == std::vector<VersionNeed>{{"libdep-2.so", "DEP_1", {"use"}}});
    CHECK((after.search_path == std::vector{"$ORIGIN"s} && !after.uses_runpath));
    CHECK(Tables(edited).find_segment(PT_LOAD)->alignment == architecture.largest_page);
    CHECK_NOTHROW(check_edited(edited, bundling().applied_to(before)));
    CHECK_THROWS_AS(check_edited(edited, before), Error);
  }
}

TEST_CASE("a file that says nothing of its stack gets its architecture's default") {
  for (const auto& [name, executable] : {std::pair("x86_64", true), std::pair("aarch64", false)}) {
    Sample sample(*find_architecture(name));
    CHECK_FALSE(summarize(sample.bytes()).executable_stack);
    sample.segments.pop_back();
    CHECK(summarize(sample.bytes()).executable_stack == executable);
  }
}

TEST_CASE("a library whose versions are needed cannot be dropped") {
  const std::string bytes = Sample(architectures()[0]).bytes();
  CHECK(contains(testing::error_from([&] { edit(bytes, {.remove_needed = {"libdep.so"}}); }).message(),
                 "must stay"));
}

TEST_CASE("damage is named") {
  Sample sample(architectures()[0]);
  SUBCASE("a name beyond the string table") {
    sample.dynamic[0].value = ~std::uint64_t{0};
    CHECK(contains(complaint_about(sample), "outside its string table"));
  }
  SUBCASE("a string table longer than its segment") {
    sample.dynamic[3].value = ~std::uint64_t{0};
    CHECK(contains(complaint_about(sample), "the string table is cut short"));
  }
  SUBCASE("four billion symbols") {
    sample.symbol_count = 0xffffffff;
    CHECK(contains(complaint_about(sample), "damaged ELF file"));
  }
  SUBCASE("a chain of versions that would wrap around") {
    sample.next_version = 0xfffffff0;
    CHECK(contains(complaint_about(sample), "cut short"));
  }
  SUBCASE("a segment whose end overflows") {
    sample.segments[0].offset = ~std::uint64_t{0} - 8;
    CHECK(contains(complaint_about(sample), "a segment is cut short"));
  }
  SUBCASE("two places for the dynamic section") {
    sample.segments[1].address -= 16;
    CHECK(contains(complaint_about(sample), "address and offset disagree"));
  }
  SUBCASE("a program that would need a terabyte of padding") {
    sample.segments[0].memory_size = std::uint64_t{1} << 40U;
    sample.segments.push_back({.type = PT_INTERP});
    CHECK(contains(complaint_about(sample), "padding"));
  }
}

TEST_CASE("many names that share one long string are refused before they fill the memory") {
  constexpr std::uint64_t length = 100000;
  Sample sample(architectures()[0]);
  std::vector<DynamicEntry> dynamic(4000, {DT_NEEDED, 0});
  dynamic.insert(dynamic.end(), {{DT_STRTAB, Sample::size}, {DT_STRSZ, length + 1}, {}});
  const std::string table = encode_all(dynamic, sample.encoding);
  sample.segments[0].file_size = sample.segments[0].memory_size = Sample::size + length + 1 + table.size();
  sample.segments[1].offset = sample.segments[1].address = Sample::size + length + 1;
  sample.segments[1].file_size = table.size();
  const std::string bytes = sample.bytes() + std::string(length, 'x') + '\0' + table;
  CHECK(contains(testing::error_from([&] { summarize(bytes); }).message(), "repeat far more data"));
}

TEST_CASE("random damage gives our own error or none") {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = Sample(architectures()[random() % architectures().size()]).bytes();
    for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      summarize(bytes);
      const std::string stripped = strip(bytes).to_string();
      const std::string edited = edit(stripped, {.search_path = std::vector<std::string>{}}).to_string();
      const Summary after = summarize(edited);
      CHECK(after.search_path.empty());
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 500 && refused < 4500));
}
