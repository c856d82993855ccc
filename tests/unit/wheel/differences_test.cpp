// How two outputs of a step are said to differ.
#include "formats/wheel/differences.h"

#include "support/errors.h"

TEST_CASE("a symlink that is named like a wheel is not opened") {
  const ww::TempFolder folder;
  const ww::store::Store store(folder.path());
  const auto linking_to = [&](const std::string& target) {
    ww::store::Tree tree;
    tree.add("latest.whl", ww::store::TreeEntry::symlink(target));
    return store.put_tree(tree);
  };
  CHECK(ww::wheel::compare_outputs(store, linking_to("a"), linking_to("b")) ==
        std::vector<std::string>{"latest.whl changed"});
}
