/* Tells the schedulers that an edition is changing, and with it the rollups that it feeds. */
#pragma once

#include "ranking/boards/edition.h"

/* Call it before a write. The first time, it waits until those periods are enrolled. */
const struct error *herald_prepare(const struct edition *edition, struct arena *arena);

/* Call it after one too. It keeps the marks renewed, and no write waits for that. */
void herald_note_write(const struct edition *edition);

/* Has their snapshots refreshed now, rather than on their cadence. */
const struct error *herald_hurry(const struct edition *edition, struct arena *arena);
