#include "core/engine/secret_search.h"

#include <algorithm>
#include <cstring>

namespace ww::engine {
namespace {

constexpr std::size_t sample_size = sizeof(std::uint32_t);
constexpr std::size_t longest_stride = 32;
// A sample's hash is the top of its product with a large odd number.
constexpr std::uint32_t hash_multiplier = 0x9e3779b1U;
constexpr unsigned hash_bits = 21;
constexpr std::uint8_t within_needle = 1;
constexpr std::uint8_t begins_needle = 2;

[[gnu::always_inline]] inline std::uint32_t sample_at(const char* bytes) {
  std::uint32_t sample = 0;
  std::memcpy(&sample, bytes, sample_size);
  return sample;
}

[[gnu::always_inline]] inline std::uint32_t hash_of(std::uint32_t sample) {
  return (sample * hash_multiplier) >> (32 - hash_bits);
}

// Calls `take` with each way to fill `start` up to a sample, from the needle's character `next` on.
template <class Take>
void complete_samples(const std::string& start, const Needle& needle, std::size_t next, const Take& take) {
  if (start.size() >= sample_size) {
    take(sample_at(start.data()));
  } else {
    for (const std::string& form : *needle[next]) complete_samples(start + form, needle, next + 1, take);
  }
}

// One form may begin as another does, like % and %25, so several readings are followed at once.
void try_needle(const Needle& needle, std::string_view text, std::size_t begin, SecretSearch::Found& found) {
  std::vector<std::size_t> ends{begin};
  std::vector<std::size_t> next;
  for (const Forms* forms : needle) {
    for (const std::size_t end : ends) {
      const std::string_view rest = text.substr(end);
      for (const std::string& form : *forms) {
        if (rest.starts_with(form)) {
          if (!contains(next, end + form.size())) next.push_back(end + form.size());
        } else if (form.starts_with(rest)) {
          found.undecided = std::min(found.undecided, begin);
        }
      }
    }
    if (next.empty()) return;
    ends.swap(next);
    next.clear();
  }
  found.spans.push_back({.begin = begin, .end = std::ranges::max(ends)});
}

template <class ByFirstByte>
void try_each_place(const ByFirstByte& needles, std::string_view text, std::size_t from,
                    SecretSearch::Found& found) {
  for (std::size_t at = from; at < text.size(); ++at) {
    for (const Needle* needle : needles[static_cast<unsigned char>(text[at])])
      try_needle(*needle, text, at, found);
  }
}

void add_once(std::vector<const Needle*>& needles, const Needle& needle) {
  if (needles.empty() || needles.back() != &needle) needles.push_back(&needle);
}

}  // namespace

SecretSearch::SecretSearch(const std::vector<std::string>& secrets)
    : spellings_(secrets), stride_(longest_stride), filter_(std::size_t{1} << hash_bits) {
  for (const Needle& needle : spellings_.needles()) {
    const bool is_short = needle.size() < sample_size;
    has_short_ = has_short_ || is_short;
    if (!is_short) stride_ = std::min(stride_, needle.size() - sample_size + 1);
    for (const std::string& form : *needle.front())
      add_once((is_short ? too_short_ : sampled_).at(static_cast<unsigned char>(form[0])), needle);
  }
  for (const Needle& needle : spellings_.needles()) {
    if (needle.size() >= sample_size) index_samples(needle);
  }
}

void SecretSearch::index_samples(const Needle& needle) {
  for (const std::string& form : *needle.front()) {
    complete_samples(form, needle, 1, [&](std::uint32_t sample) {
      filter_[hash_of(sample)] |= begins_needle;
      add_once(by_first_sample_[sample], needle);
    });
  }
  const auto take = [&](std::uint32_t sample) { filter_[hash_of(sample)] |= within_needle; };
  for (std::size_t character = 0; character < stride_; ++character) {
    for (const std::string& form : *needle[character]) {
      for (std::size_t skipped = 0; skipped < form.size(); ++skipped)
        complete_samples(form.substr(skipped), needle, character + 1, take);
    }
  }
}

void SecretSearch::try_samples(std::string_view text, Found& found) const {
  const char* const bytes = text.data();
  const std::uint8_t* const filter = filter_.data();
  for (std::size_t at = stride_ - 1, size = text.size(); at + sample_size <= size; at += stride_) {
    if (filter[hash_of(sample_at(bytes + at))] == 0) continue;
    for (std::size_t begin = at + 1 - stride_; begin <= at; ++begin) {
      const std::uint32_t sample = sample_at(bytes + begin);
      if ((filter[hash_of(sample)] & begins_needle) == 0) continue;
      const auto needles = by_first_sample_.find(sample);
      if (needles == by_first_sample_.end()) continue;
      for (const Needle* needle : needles->second) try_needle(*needle, text, begin, found);
    }
  }
}

SecretSearch::Found SecretSearch::find(std::string_view text) const {
  Found found{.undecided = text.size()};
  try_samples(text, found);
  // What begins this near the end may have had no whole sample.
  try_each_place(sampled_, text, text.size() - std::min(text.size(), stride_ + sample_size), found);
  if (has_short_) try_each_place(too_short_, text, 0, found);
  return found;
}

}  // namespace ww::engine
