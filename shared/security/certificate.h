/* Checks on PEM text, so that a mistake is named when it is made and not at some handshake. */
#pragma once

#include <stdint.h>

/* Whether it has certificates, and none that is cut short. `expiry_s` is the first one's. */
bool certificates_read(const char *pem, int64_t *expiry_s);

/* Whether it is the first certificate's private key, with no passphrase. */
bool certificate_has_key(const char *certificates_pem, const char *key_pem);
