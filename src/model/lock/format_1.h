// Upgrades a lock of format 1, in which an English name stood for each key. No other code knows those names.
#pragma once

#include <map>
#include <string>

#include "model/lock/lock.h"

namespace ww::lock {

// Every entry is kept. One that answers nothing today gets Kind::unknown, with its old name as the subject.
Lock upgrade_format_1(const std::map<std::string, Entry>& named);

}  // namespace ww::lock
