// Plain downloads: a URL is pinned by the digest of its file, or by its refusal.
#pragma once

#include "pinning/recording.h"

namespace ww::pinning {

proxy::Reply answer_for_file(Recording& recording, const proxy::Request& request, const Cancellation& cancel);

// Brings a pinned file into the store. Without `wanted.urls`, only the mirrors can have it.
fetch::Fetched fetch_pinned_file(const World& world, const lock::DownloadName& name,
                                 const fetch::Wanted& wanted, const fetch::Observer& observer,
                                 const Cancellation& cancel);

}  // namespace ww::pinning
