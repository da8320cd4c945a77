// Stands for <ATen/Parallel.h>.
#pragma once

#include "judge_thin/as/aten.h"

namespace at {
using namespace ::judge_thin::parallel;
}
