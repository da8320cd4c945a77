// Stands for <torch/all.h>.
#pragma once

#include <torch/version.h>

#include "judge_thin/as/parallel.h"
#include "judge_thin/as/types.h"
#ifdef JUDGE_THIN_NAMES_LIBRARY
#include "judge_thin/as/library.h"
#endif

// Hides at::cuda, as torch's does.
namespace torch::cuda {}
