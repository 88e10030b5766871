#include "security/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>

bool certificates_read(const char *pem, int64_t *expiry_s) {
    BIO *input = BIO_new_mem_buf(pem, -1);
    size_t count = 0;
    for (X509 *certificate = nullptr;
         (certificate = PEM_read_bio_X509(input, nullptr, nullptr, ""));) {
        struct tm expiry;
        if (count++ == 0 && ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &expiry)) {
            *expiry_s = timegm(&expiry);
        }
        X509_free(certificate);
    }
    bool at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
    ERR_clear_error();
    BIO_free(input);
    return count > 0 && at_end;
}

bool certificate_has_key(const char *certificates_pem, const char *key_pem) {
    BIO *inputs[] = {BIO_new_mem_buf(certificates_pem, -1), BIO_new_mem_buf(key_pem, -1)};
    X509 *certificate = PEM_read_bio_X509(inputs[0], nullptr, nullptr, "");
    EVP_PKEY *key = PEM_read_bio_PrivateKey(inputs[1], nullptr, nullptr, "");
    bool matches = certificate && key && X509_check_private_key(certificate, key) == 1;
    ERR_clear_error();
    EVP_PKEY_free(key);
    X509_free(certificate);
    BIO_free(inputs[0]);
    BIO_free(inputs[1]);
    return matches;
}
