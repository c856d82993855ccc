#include "steps/image/conda/tool_wrappers.h"

#include "steps/image/embedded.h"

namespace ww::image {

store::TreeEntry embedded_script(const std::string& name, const store::Store& store) {
  return store.put_entry(embedded_files().at(name), true);
}

void wrap_program(store::Tree& tools, const std::string& program, const std::string& script,
                  const store::Store& store) {
  const store::TreeEntry* real = tools.find("bin/" + program);
  if (real == nullptr) return;
  tools.add(wrapped_programs + '/' + program, store::TreeEntry(*real));
  tools.add("bin/" + program, embedded_script(script, store));
}

}  // namespace ww::image
