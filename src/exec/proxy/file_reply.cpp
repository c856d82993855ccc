// Serves a file as a web server does: whole, in the ranges that a request names, or not at all if the client
// has it already.
#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "exec/proxy/handler.h"

namespace ww::proxy {
namespace {

constexpr std::string_view boundary = "5c1f0e7d9b3a4862";

// Of the reply's body: some text, and then some bytes of the file.
struct Part {
  std::string text;
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};

// Those ranges that lie in the file. Nothing if the header is malformed, which HTTP says to ignore.
std::optional<std::vector<Part>> parse_ranges(const std::string& header, std::uint64_t file_size) {
  const auto unit = split_once(header, "=");
  if (!unit || to_lower(unit->first) != "bytes" || unit->second.empty()) return std::nullopt;
  std::vector<Part> parts;
  for (const std::string& range : split(unit->second, ',')) {
    const auto ends = split_once(trim(range), "-");
    if (!ends) return std::nullopt;
    const std::optional<std::uint64_t> first = parse_unsigned(ends->first);
    const std::optional<std::uint64_t> last = parse_unsigned(ends->second);
    if (ends->first.empty() && last) {
      const std::uint64_t size = std::min(*last, file_size);
      if (size > 0) parts.push_back({.start = file_size - size, .size = size});
      continue;
    }
    if (!first || (last ? *last < *first : !ends->second.empty())) return std::nullopt;
    if (*first >= file_size) continue;
    parts.push_back(
        {.start = *first, .size = std::min(last.value_or(file_size), file_size - 1) - *first + 1});
  }
  return parts;
}

bool is_unchanged(const Reply& head, const http::Headers& asked) {
  if (const auto tags = asked.find("if-none-match"); tags != asked.end()) {
    const std::string tag = replace_all(value_or(head.headers, "etag"), "W/", "");
    return tags->second == "*" || std::ranges::any_of(split(tags->second, ','), [&](const std::string& each) {
             return !tag.empty() && replace_all(trim(each), "W/", "") == tag;
           });
  }
  const std::optional<std::time_t> since = http::parse_date(value_or(asked, "if-modified-since"));
  const std::optional<std::time_t> modified = http::parse_date(value_or(head.headers, "last-modified"));
  return since && modified && *modified <= *since;
}

// A client that resumes says which version of the file it has the start of.
bool may_send_ranges(const Reply& head, const http::Headers& asked) {
  const std::string version = value_or(asked, "if-range");
  return version.empty() || version == value_or(head.headers, "etag") ||
         version == value_or(head.headers, "last-modified");
}

void describe_ranges(Reply& reply, std::vector<Part>& parts, std::uint64_t file_size) {
  const auto content_range = [&](const Part& part) {
    return fmt::format("bytes {}-{}/{}", part.start, part.start + part.size - 1, file_size);
  };
  reply.status = parts.empty() ? 416 : 206;
  if (parts.size() <= 1) {
    reply.headers["content-range"] =
        parts.empty() ? fmt::format("bytes */{}", file_size) : content_range(parts.front());
    return;
  }
  const std::string type = reply.content_type.empty() ? "application/octet-stream" : reply.content_type;
  for (Part& part : parts) {
    part.text = fmt::format("\r\n--{}\r\nContent-Type: {}\r\nContent-Range: {}\r\n\r\n", boundary, type,
                            content_range(part));
  }
  parts.push_back({.text = fmt::format("\r\n--{}--\r\n", boundary)});
  reply.content_type = fmt::format("multipart/byteranges; boundary={}", boundary);
}

void send_part(File& file, const Part& part, const ByteSink& sink) {
  sink(part.text);
  file.seek(part.start);
  std::string buffer(std::min<std::uint64_t>(part.size, 256U << 10U), '\0');
  for (std::uint64_t left = part.size; left > 0;) {
    const std::size_t count = file.read(buffer.data(), std::min<std::uint64_t>(left, buffer.size()));
    if (count == 0) throw Error(Fault::damaged_cache, file.name() + " has shrunk");
    sink({buffer.data(), count});
    left -= count;
  }
}

}  // namespace

Reply reply_with_file(Reply head, const std::shared_ptr<File>& file, const http::Headers& asked) {
  const std::uint64_t file_size = file->size();
  std::vector<Part> parts{{.size = file_size}};
  if (head.status == 200 && is_unchanged(head, asked)) {
    head.status = 304;
    parts.clear();
  } else if (head.status == 200 && may_send_ranges(head, asked)) {
    if (auto ranges = parse_ranges(value_or(asked, "range"), file_size)) {
      parts = std::move(*ranges);
      describe_ranges(head, parts, file_size);
    }
  }
  std::uint64_t size = 0;
  for (const Part& part : parts) size += part.text.size() + part.size;
  head.size = size;
  head.body = [file, parts = std::move(parts)](const ByteSink& sink) {
    for (const Part& part : parts) send_part(*file, part, sink);
  };
  return head;
}

}  // namespace ww::proxy
