// Audits and the policy table, written for people and for programs.
#pragma once

#include "core/base/error.h"
#include "formats/wheel/audit.h"
#include "formats/wheel/policy.h"

namespace ww::wheel {

std::string to_text(const AuditReport& report);

// Each gives one line.
std::string to_json(const AuditReport& report);
std::string failed_audit_to_json(const std::string& wheel, const Error& error);
std::string to_json(const Policy& policy, std::size_t level);

}  // namespace ww::wheel
