/*
 * Constants that the C libraries of old vendor toolchains lack. The Makefile puts this in front of
 * every file of a cross build, so that the code can use today's names.
 */
#pragma once

#include <elf.h>

#ifndef EM_AARCH64
#define EM_AARCH64 183
#endif

#ifndef R_AARCH64_ABS64
#define R_AARCH64_ABS64 257
#define R_AARCH64_ABS32 258
#define R_AARCH64_JUMP26 282
#define R_AARCH64_CALL26 283
#define R_AARCH64_RELATIVE 1027
#endif
