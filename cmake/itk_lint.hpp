#pragma once

// Force-included for clang-tidy. Debian's ITK has a header that accepts only the compiler that
// built it, so it is included here once, with Clang posing as GCC.

#if __has_include(<itk_compiler_detection.h>)
#pragma push_macro("__clang__")
#pragma push_macro("__GNUC__")
#undef __clang__
#undef __GNUC__
#define __GNUC__ 12
#include <itk_compiler_detection.h>
#pragma pop_macro("__GNUC__")
#pragma pop_macro("__clang__")
#endif
