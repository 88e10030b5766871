#pragma once

#include "loop/fiber.h"

/* Until `arena` is freed, SIGINT, SIGTERM and SIGHUP cancel the calling fiber. */
void signals_cancel_on_stop(struct arena *arena);
