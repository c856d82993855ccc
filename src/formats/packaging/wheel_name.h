// A wheel's file name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ww::packaging {

struct WheelName {
  std::string distribution;  // as written: "MarkupSafe", "typing_extensions"
  std::string version;
  std::string build;  // usually empty
  std::vector<std::string> pythons;
  std::vector<std::string> abis;
  std::vector<std::string> platforms;

  // Sorts each set of tags. Throws Fault::input if `file_name` is not a wheel's.
  static WheelName parse(std::string_view file_name);

  std::string file_name() const;
  // Every combination, sorted: "cp312-cp312-manylinux_2_17_x86_64".
  std::vector<std::string> expanded_tags() const;
  bool is_pure() const;
  bool is_abi3() const;
  // Whether the Python and ABI tags admit a Python such as "cp312", "cp314t", "pp311" or "gp312".
  bool supports(std::string_view python) const;
};

}  // namespace ww::packaging
