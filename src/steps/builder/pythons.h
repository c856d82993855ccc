// Chooses among the Pythons of a builder's image.
#pragma once

#include "steps/builder/builder.h"

namespace ww::builder {

// Those that are `listed`, or all of the image's CPythons if none is. One that the image lacks gets a
// diagnostic.
std::vector<image::Python> listed_pythons(const Builder& builder, const std::vector<recipe::Located>& listed);

// Whether --python lets it be planned.
bool is_chosen(const Builder& builder, const image::Python& python);
std::vector<image::Python> chosen_pythons(const Builder& builder, const std::vector<recipe::Located>& listed);

// A Python for work that any can do. If the recipe lists some, it is one that the run needs anyway.
image::Python some_python(const Builder& builder);

// A Python for work that must not depend on --python, since each choice would then do that work anew.
std::optional<image::Python> steady_choice(const std::vector<image::Python>& pythons);

}  // namespace ww::builder
