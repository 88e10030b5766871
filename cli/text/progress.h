/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include <stddef.h>

/* `share` is from 0 to 1, or negative if the end is not known. Call it as often as you like. */
void progress_show(const char *doing, size_t rows, double share);

/* Wipes it, before something else is printed. */
void progress_clear();
