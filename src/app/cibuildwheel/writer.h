// Pieces of a recipe's text. Each gives whole lines, or nothing for an empty value, and reads back literally.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace ww::cibuildwheel {

std::string write_text(const std::string& key, const std::string& text);
std::string write_list(const std::string& key, const std::vector<std::string>& items);
std::string write_mapping(const std::string& key, const std::map<std::string, std::string>& entries);
// A list of one is written as its item.
std::string write_lists(const std::string& key,
                        const std::map<std::string, std::vector<std::string>>& entries);
// `body` is made of such pieces.
std::string write_section(const std::string& key, const std::string& body);
std::string indent(const std::string& lines);

}  // namespace ww::cibuildwheel
