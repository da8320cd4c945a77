// A number of any real type.
#pragma once

#include "judge_thin/options.h"

namespace judge_thin::core {

class Scalar {
 public:
  Scalar() : Scalar(int64_t{0}) {}
#define JUDGE_THIN_EACH(type, name, value) \
  Scalar(type number);                     \
  type to##name() const;
  JUDGE_THIN_ELEMENTS(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH
  Scalar(long long number) : Scalar(static_cast<int64_t>(number)) {}

  template <typename T> T to() const = delete;
  bool isFloatingPoint() const;
  bool isIntegral(bool includeBool) const;
  bool isBoolean() const;

 private:
  // Torch's own Scalar. Holding a real number, it needs no destructor.
  alignas(16) unsigned char real_[32];
};

#define JUDGE_THIN_EACH(type, name, value) template <> type Scalar::to<type>() const;
JUDGE_THIN_ELEMENTS(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH

}  // namespace judge_thin::core
