// What a collection's published set has beyond any other: metadata files, older versions, and file names that
// never get other bytes.
#pragma once

#include "formats/wheel/wheel_file.h"
#include "steps/release/publish.h"

namespace ww::release {

// In the publishing folder. Each line has a digest and a name that was published with it.
inline const std::string published_names_file = ".wheelworks-names";

// Stores the wheel as it is under `name`, which has another build tag.
store::Blob with_build_tag(const wheel::WheelFile& wheel, const packaging::WheelName& name,
                           const store::Store& store, unsigned threads);

// The wheels with their metadata. One whose name `folder` has given to other bytes gets the next build tag.
// The names are then taken for good. `sets` are those in `folder`, which must be locked.
SetFiles name_for_publishing(const SetFiles& wheels, const fs::path& folder,
                             const std::vector<fs::path>& sets, const engine::StepContext& context);

// Adds those of the sets' own wheels that no installer would prefer to `current`. The newest set comes first.
SetFiles with_older_versions(const SetFiles& current, const std::vector<fs::path>& sets);

}  // namespace ww::release
