#include "app/cibuildwheel/notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/lists.h"

namespace ww::cibuildwheel {
namespace {

// A note is also a comment in the recipe.
std::string on_one_line(std::string note) {
  std::ranges::replace_if(note, [](unsigned char byte) { return byte < ' '; }, ' ');
  return note;
}

}  // namespace

void Notes::add(std::string note) {
  note = on_one_line(std::move(note));
  if (!contains(all_, note)) all_.push_back(std::move(note));
}

void Notes::warn(const std::string& note) {
  add(note);
  warnings_.insert(on_one_line(note));
}

void Notes::guard(const std::string& name, const std::string& cause, const std::string& cure) {
  if (!allowed_.contains(name))
    throw Error(Fault::input, cause, fmt::format("{}, or accept it with `--allow {}`", cure, name));
  add(cause);
}

}  // namespace ww::cibuildwheel
