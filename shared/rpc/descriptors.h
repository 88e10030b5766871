/* Room for connections. Private to this directory. */
#pragma once

/* Raises the limit on open files as far as it goes. */
void descriptors_raise_limit();
