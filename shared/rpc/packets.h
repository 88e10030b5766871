/* Lets the messages of one loop turn share packets. Private to this directory. */
#pragma once

/* Around a call into gRPC that may send, on the loop's thread. */
void packets_begin_sharing();
void packets_end_sharing();
