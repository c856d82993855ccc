#include "steps/image/conda/locale_archive.h"

#include <array>

#include "core/base/bytes.h"

namespace ww::image {
namespace {

std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  return offset > bytes.size() ? std::string_view() : bytes.substr(offset, size);
}

// The `index`th of the numbers at `offset`, or 0 past the end.
std::size_t number_at(std::string_view bytes, std::size_t offset, std::size_t index) {
  return from_little_endian(slice(bytes, offset + index * 4, 4));
}

}  // namespace

// A header leads to a table of (hash, name, record). A record has a count, then a place and a size for each
// category.
store::Tree extract_locale(std::string_view archive, const std::string& name, const store::Store& store) {
  constexpr std::size_t magic = 0xde020109;
  constexpr std::array categories{"LC_CTYPE",
                                  "LC_NUMERIC",
                                  "LC_TIME",
                                  "LC_COLLATE",
                                  "LC_MONETARY",
                                  "LC_MESSAGES/SYS_LC_MESSAGES",
                                  "",
                                  "LC_PAPER",
                                  "LC_NAME",
                                  "LC_ADDRESS",
                                  "LC_TELEPHONE",
                                  "LC_MEASUREMENT",
                                  "LC_IDENTIFICATION"};
  store::Tree files;
  if (number_at(archive, 0, 0) != magic) return files;
  const std::string_view table = slice(archive, number_at(archive, 0, 2), number_at(archive, 0, 4) * 12);
  for (std::size_t row = 0; row < table.size(); row += 12) {
    if (slice(archive, number_at(table, row, 1), name.size() + 1) != name + '\0') continue;
    const std::size_t record = number_at(table, row, 2);
    for (std::size_t i = 0; i < categories.size(); ++i) {
      const std::string_view bytes =
          slice(archive, number_at(archive, record, 1 + 2 * i), number_at(archive, record, 2 + 2 * i));
      if (*categories.at(i) != '\0') files.add(categories.at(i), store.put_entry(bytes));
    }
  }
  return files;
}

}  // namespace ww::image
