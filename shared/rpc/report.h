/* What metrics and logs say of calls. Private to this directory. */
#pragma once

#include "rpc/call.h"

/* On acceptance. */
void report_start(struct call *call);

/* As its status is sent. */
void report_end(const struct call *call, const struct error *error);
