// The structs that a build's description holds as they are.
#pragma once

#include <nlohmann/json.hpp>

#include "model/recipe/recipe.h"

// Writes and reads a struct as a JSON object. The binding does not compile unless the list names every
// member.
#define WW_JSON_STRUCT(Type, ...)                       \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, __VA_ARGS__) \
  inline void bind_every_member(const Type& value) {    \
    [[maybe_unused]] const auto& [__VA_ARGS__] = value; \
  }

namespace ww::recipe {
WW_JSON_STRUCT(LoadOptions, set, date, allowed, only_notify, all_platforms, architectures, from_source,
               overrides, constraints)
WW_JSON_STRUCT(BuiltPackage, name, version, file, sha256, place, may_be_pure, published_modules,
               first_version)
}  // namespace ww::recipe
