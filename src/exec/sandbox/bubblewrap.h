// The executor that needs no daemon and no root: bubblewrap.
#pragma once

#include "core/store/store.h"
#include "exec/sandbox/executor.h"

namespace ww::sandbox {

std::unique_ptr<Executor> make_bubblewrap(fs::path program, std::vector<std::string> options,
                                          const store::Store& store);

}  // namespace ww::sandbox
