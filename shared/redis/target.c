#include "redis/target.h"

#include "base/address.h"
#include "base/check.h"

enum {
    REDIS_PORT = 6379,
    SENTINEL_PORT = 26379,
};

/* GUri allows one host only. A password may have any character but % as it is. */
static const char url_pattern[] = "^redis(s?)(|\\+cluster|\\+sentinel)://(?:([^:]*):(.*)@)?"
                                  "([^@/]+)(?:/([^@/?#]*))?(?:/([^@/?#]*))?\\z";

enum part { WHOLE, SECURE, KIND, USER, PASSWORD, HOSTS, FIRST_SEGMENT, SECOND_SEGMENT, PARTS };

/* Leaves null for those that are empty. */
static bool split_url(struct arena *arena, const char *url, char **parts) {
    g_autoptr(GRegex) pattern = g_regex_new(url_pattern, G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    bool valid = g_regex_match(pattern, url, 0, &match);
    for (int i = SECURE; valid && i < PARTS; i++) {
        g_autofree char *escaped = g_match_info_fetch(match, i);
        if (escaped && *escaped) {
            parts[i] = g_uri_unescape_string(escaped, nullptr);
            arena_defer(arena, g_free, parts[i]);
            valid = parts[i] != nullptr;
        }
    }
    return valid;
}

static bool read_seeds(struct arena *arena, const char *hosts, struct target *target) {
    g_auto(GStrv) given = g_strsplit(hosts, ",", -1);
    int port = target->deployment == DEPLOYMENT_SENTINEL ? SENTINEL_PORT : REDIS_PORT;
    target->seeds = ARENA_NEW(arena, char *, g_strv_length(given) + 1);
    bool valid = target->deployment != DEPLOYMENT_SINGLE || !given[1];
    for (size_t i = 0; valid && given[i]; i++) {
        bool has_port = strchr(given[i], ':') && !g_str_has_suffix(given[i], "]");
        target->seeds[i] = has_port ? arena_printf(arena, "%s", given[i])
                                    : arena_printf(arena, "%s:%d", given[i], port);
        valid = address_parse(arena, target->seeds[i], &(struct address){});
    }
    return valid;
}

static bool read_url(struct arena *arena, const char *url, struct target *target) {
    char *parts[PARTS] = {};
    if (!split_url(arena, url, parts)) {
        return false;
    }
    bool sentinel = g_strcmp0(parts[KIND], "+sentinel") == 0;
    target->deployment = sentinel      ? DEPLOYMENT_SENTINEL
                         : parts[KIND] ? DEPLOYMENT_CLUSTER
                                       : DEPLOYMENT_SINGLE;
    target->tls = parts[SECURE] != nullptr;
    target->login = (struct login){parts[USER], parts[PASSWORD]};
    target->primary_name = sentinel ? parts[FIRST_SEGMENT] : nullptr;
    const char *database = parts[sentinel ? SECOND_SEGMENT : FIRST_SEGMENT];
    target->database = g_strcmp0(database, "0") == 0 ? nullptr : database;
    return read_seeds(arena, parts[HOSTS], target) &&
           (sentinel ? target->primary_name != nullptr : !parts[SECOND_SEGMENT]) &&
           (!target->database || (target->deployment != DEPLOYMENT_CLUSTER &&
                                  !database[strspn(database, "0123456789")]));
}

const struct error *target_parse(struct arena *arena, const struct redis_options *options,
                                 struct target *target) {
    *target = (struct target){.key_prefix = bytes_of(options->key_prefix), .options = *options};
    const char *fault = nullptr;
    if (!read_url(arena, options->url, target)) {
        fault = "--redis must be redis://HOST[:PORT][/DATABASE], redis+cluster://HOST[:PORT],... "
                "or redis+sentinel://HOST[:PORT],.../NAME[/DATABASE], with rediss for TLS, and "
                "[USER]:PASSWORD@ before the hosts if needed. Write % as %25";
    } else if (!target->tls && (options->tls_ca || options->tls_cert || options->tls_name)) {
        fault = "--redis-tls options are given, but --redis does not begin with rediss";
    } else if (!options->tls_cert != !options->tls_key) {
        fault = "--redis-tls-cert and --redis-tls-key go together";
    } else if (strpbrk(options->key_prefix, "{}")) {
        fault = "--key-prefix has a brace, which Redis would take for a hash tag";
    }
    return fault ? error_new(arena, REASON_INVALID_ARGUMENT, "%s", fault)
                 : check_optional_id(arena, "--key-prefix", options->key_prefix);
}
