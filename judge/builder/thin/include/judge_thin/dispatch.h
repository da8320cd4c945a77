// The AT_DISPATCH family, for real types.
#pragma once

namespace judge_thin::internal {
template <core::ScalarType> struct ElementOf;
#define JUDGE_THIN_EACH(element, name, value) template <> struct ElementOf<core::ScalarType::name> { using type = element; };
JUDGE_THIN_ELEMENTS(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH
}  // namespace judge_thin::internal

#define AT_DISPATCH_SWITCH(TYPE, NAME, ...)                                                                     \
  [&] {                                                                                                         \
    const ::at::ScalarType judge_thin_type = TYPE;                                                              \
    constexpr const char* judge_thin_name = NAME;                                                               \
    switch (judge_thin_type) {                                                                                  \
      __VA_ARGS__                                                                                               \
      default:                                                                                                  \
        JUDGE_THIN_RAISE(not_implemented,                                                                       \
                         ::c10::str('"', judge_thin_name, "\" not implemented for '", judge_thin_type, "'"));   \
    }                                                                                                           \
  }()

#define AT_DISPATCH_CASE(TYPE, ...)                                                     \
  case TYPE: {                                                                          \
    using scalar_t [[maybe_unused]] = typename ::judge_thin::internal::ElementOf<TYPE>::type; \
    return __VA_ARGS__();                                                               \
  }

#define AT_DISPATCH_CASE_FLOATING_TYPES(...) AT_DISPATCH_CASE(::at::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(::at::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(::at::kHalf, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) AT_DISPATCH_CASE(::at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(::at::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                           \
  AT_DISPATCH_CASE(::at::kByte, __VA_ARGS__) AT_DISPATCH_CASE(::at::kChar, __VA_ARGS__) \
  AT_DISPATCH_CASE(::at::kInt, __VA_ARGS__) AT_DISPATCH_CASE(::at::kLong, __VA_ARGS__) AT_DISPATCH_CASE(::at::kShort, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)

#define JUDGE_THIN_AND0(SET, TYPE, NAME, ...) AT_DISPATCH_SWITCH(TYPE, NAME, AT_DISPATCH_CASE_##SET(__VA_ARGS__))
#define JUDGE_THIN_AND1(SET, A, TYPE, NAME, ...) \
  AT_DISPATCH_SWITCH(TYPE, NAME, AT_DISPATCH_CASE_##SET(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__))
#define JUDGE_THIN_AND2(SET, A, B, TYPE, NAME, ...) \
  AT_DISPATCH_SWITCH(TYPE, NAME, AT_DISPATCH_CASE_##SET(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__) AT_DISPATCH_CASE(B, __VA_ARGS__))
#define JUDGE_THIN_AND3(SET, A, B, C, TYPE, NAME, ...)                                                 \
  AT_DISPATCH_SWITCH(TYPE, NAME, AT_DISPATCH_CASE_##SET(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__)  \
                                 AT_DISPATCH_CASE(B, __VA_ARGS__) AT_DISPATCH_CASE(C, __VA_ARGS__))

#define AT_DISPATCH_FLOATING_TYPES(...) JUDGE_THIN_AND0(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) JUDGE_THIN_AND1(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) JUDGE_THIN_AND2(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) JUDGE_THIN_AND3(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) JUDGE_THIN_AND0(FLOATING_TYPES_AND_HALF, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) JUDGE_THIN_AND0(REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) JUDGE_THIN_AND0(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) JUDGE_THIN_AND1(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) JUDGE_THIN_AND0(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) JUDGE_THIN_AND1(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) JUDGE_THIN_AND2(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) JUDGE_THIN_AND3(ALL_TYPES, __VA_ARGS__)

#define JUDGE_THIN_INDEX_CASE(TYPE, ELEMENT, ...) case TYPE: { using index_t [[maybe_unused]] = ELEMENT; return __VA_ARGS__(); }
#define AT_DISPATCH_INDEX_TYPES(TYPE, NAME, ...) \
  AT_DISPATCH_SWITCH(TYPE, NAME, JUDGE_THIN_INDEX_CASE(::at::kInt, int, __VA_ARGS__) JUDGE_THIN_INDEX_CASE(::at::kLong, int64_t, __VA_ARGS__))
