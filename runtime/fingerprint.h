// Digests of nodes and the resources they capture. Equal in every process, and blind to locations.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "resources/resource_mgr.h"
#include "runtime/attrs.h"

namespace headrace {

// 128 bits, as 32 hexadecimal digits.
std::string Digest(std::string_view bytes);

// How closely to look at a captured resource.
enum class Scrutiny {
  // All of its present contents.
  kContents,
  // All of its contents; but one whose contents can be replaced equals only itself.
  kIdentity,
  // A sample of its contents, and none that can be replaced. Quick, whatever its size.
  kSketch,
};

// `captures` holds the resource behind every handle in `node` and its nested functions. Under
// kContents, replaceable contents are those in `snapshots`, where it has them.
StatusOr<std::string> Fingerprint(const proto::NodeDef& node, std::span<const Held> captures,
                                  Scrutiny scrutiny, const Snapshots& snapshots = {});

}  // namespace headrace
