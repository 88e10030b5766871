/* Tells ThreadSanitizer of an object that changes threads inside a library, where it cannot see. */
#pragma once

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define HAND_OVER __tsan_release
#define TAKE_OVER __tsan_acquire
#else
#define HAND_OVER(object) ((void)(object))
#define TAKE_OVER(object) ((void)(object))
#endif
