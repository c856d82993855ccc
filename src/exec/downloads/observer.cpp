#include "exec/downloads/observer.h"

namespace ww::downloads {

fetch::Observer observe_download(const engine::StepContext& context) {
  const std::string& step = context.info.name;
  return {.progress =
              [&](std::uint64_t done, std::uint64_t total) {
                context.emit(engine::StepProgress{.step = step, .done = done, .total = total});
              },
          .failed =
              [&](const std::string& file, const std::string& location, const std::string& reason) {
                context.emit(engine::LocationFailed{
                    .step = step, .file = file, .location = location, .reason = reason});
              },
          .note = [&](const std::string& line) { context.log(line + '\n'); }};
}

}  // namespace ww::downloads
