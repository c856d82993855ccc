// The mount points, the files and the user that every sandbox's root must have.
#pragma once

#include <string>

#include "core/store/store.h"

namespace ww::sandbox {

inline constexpr unsigned user_id = 1000;  // and group
inline const std::string user_name = "builder";
inline const std::string host_name = "wheelworks";

// With the network, the host's files are mounted over these.
inline const std::string resolver_file = "/etc/resolv.conf";
inline const std::string hosts_file = "/etc/hosts";
inline const std::string certificates_file = "/etc/host-certificates.crt";

// Adds the mount points (a read-only root cannot grow them later), and the user if it lacks one of that id.
void prepare_root(store::Tree& root, const store::Store& store);

// The line of /etc/passwd or /etc/group that gives our user these ids.
std::string passwd_line(unsigned user, unsigned group);
std::string group_line(unsigned group);

}  // namespace ww::sandbox
