// When two plans are the same.
#pragma once

#include <string>

#include "data/plan/step.h"
#include "runtime/fingerprint.h"

namespace headrace {

// A digest of the steps, their functions and what they capture, but not of their lines.
StatusOr<std::string> Fingerprint(const Step& plan, Scrutiny scrutiny,
                                  const Snapshots& snapshots = {});

}  // namespace headrace
