#include "redis/link.h"

#include "base/address.h"

#include <errno.h>
#include <hiredis/hiredis.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

static const char closed_by_peer[] = "it closed the connection";

static const char *tls_cause() {
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char *cause =
        ERR_SYSTEM_ERROR(code) ? g_strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return cause ? cause : closed_by_peer;
}

static void free_context(void *context) {
    SSL_CTX_free(context);
}

/* The files are read for each connection, so new ones need no restart. */
static const struct error *prepare_tls(struct arena *arena, const struct redis_options *options,
                                       SSL **tls) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    arena_defer(arena, free_context, context);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_default_passwd_cb_userdata(context, ""); /* Or it would ask at the terminal. */
    if (options->tls_ca ? !SSL_CTX_load_verify_file(context, options->tls_ca)
                        : !SSL_CTX_set_default_verify_paths(context)) {
        return error_new(arena, REASON_STORAGE_REFUSED, "cannot use --redis-tls-ca: %s",
                         tls_cause());
    }
    if (options->tls_cert &&
        (!SSL_CTX_use_certificate_chain_file(context, options->tls_cert) ||
         !SSL_CTX_use_PrivateKey_file(context, options->tls_key, SSL_FILETYPE_PEM))) {
        return error_new(arena, REASON_STORAGE_REFUSED,
                         "cannot use --redis-tls-cert and --redis-tls-key: %s", tls_cause());
    }
    *tls = SSL_new(context);
    return nullptr;
}

static const struct error *shake_hands(struct arena *arena, struct link *link, const char *name) {
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(link->tls), name)) {
        SSL_set1_host(link->tls, name);
        SSL_set_tlsext_host_name(link->tls, name);
    }
    ERR_clear_error();
    SSL_set_fd(link->tls, link->socket);
    if (SSL_connect(link->tls) == 1) {
        return nullptr;
    }
    const char *cause = ERR_peek_error() ? tls_cause() : "it did not answer in TLS";
    long verdict = SSL_get_verify_result(link->tls);
    return verdict == X509_V_OK ? error_new(arena, REASON_STORAGE_UNAVAILABLE, "%s", cause)
                                : error_new(arena, REASON_STORAGE_REFUSED,
                                            "Redis's certificate is not accepted for %s: %s", name,
                                            X509_verify_cert_error_string(verdict));
}

const struct error *link_open(struct arena *arena, const struct target *target, const char *address,
                              int64_t wait_ms, struct link **link) {
    struct address parsed;
    if (!address_parse(arena, address, &parsed)) {
        return error_new(arena, REASON_STORAGE_UNAVAILABLE, "the node has no address");
    }
    struct timeval timeout = {wait_ms / 1000, wait_ms % 1000 * 1000};
    redisContext *plain = redisConnectWithTimeout(parsed.host, parsed.port, timeout);
    const struct error *error = nullptr;
    if (plain->err || redisSetTimeout(plain, timeout) != REDIS_OK) {
        error = error_new(arena, REASON_STORAGE_UNAVAILABLE, "%s", plain->errstr);
        redisFree(plain);
        return error;
    }
    *link = g_new0(struct link, 1);
    (*link)->socket = redisFreeKeepFd(plain);
    if (target->tls) {
        const char *name = target->options.tls_name ? target->options.tls_name : parsed.host;
        error = prepare_tls(arena, &target->options, &(*link)->tls);
        error = error ? error : shake_hands(arena, *link, name);
    }
    if (error) {
        g_clear_pointer(link, link_close);
    }
    return error;
}

void link_close(struct link *link) {
    SSL_free(link->tls);
    close(link->socket);
    g_free(link);
}

static ssize_t outcome(const struct link *link, ssize_t size, const char **cause) {
    if (size > 0) {
        return size;
    }
    if (!link->tls) {
        *cause = size == 0 ? closed_by_peer : g_strerror(errno);
        return size < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
    }
    int kind = SSL_get_error(link->tls, (int)size);
    *cause = tls_cause();
    return kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE ? 0 : -1;
}

/* gRPC may have left errors of its own on this thread, which would pass for ours. */
static SSL *with_no_errors(SSL *tls) {
    ERR_clear_error();
    return tls;
}

ssize_t link_read(struct link *link, char *buffer, size_t size, const char **cause) {
    return outcome(link,
                   link->tls ? SSL_read(with_no_errors(link->tls), buffer, (int)size)
                             : read(link->socket, buffer, size),
                   cause);
}

ssize_t link_write(struct link *link, struct bytes bytes, const char **cause) {
    if (!link->tls) {
        return outcome(link, write(link->socket, bytes.data, bytes.size), cause);
    }
    /* A record at a time. A failure after the first is met again by the next write. */
    ssize_t total = 0;
    ssize_t size = 1;
    for (struct bytes rest = bytes; size > 0 && rest.size > 0;
         rest = bytes_after(bytes, (size_t)total)) {
        int most = (int)MIN(rest.size, INT_MAX);
        size = outcome(link, SSL_write(with_no_errors(link->tls), rest.data, most), cause);
        total += MAX(size, 0);
    }
    return total > 0 ? total : size;
}
