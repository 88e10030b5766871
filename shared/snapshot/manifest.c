#include "snapshot/manifest.h"

#include "base/record.h"

enum { CHECKSUM_SIZE = 8 };

struct bytes shelf_key(struct shelf shelf, struct arena *arena, const char *name) {
    return bytes_join(arena,
                      BYTES_LIST(BYTES("{"), bytes_decimal(arena, shelf.subject.incarnation),
                                 BYTES(":"), bytes_signed_decimal(arena, shelf.subject.period),
                                 BYTES("}"), bytes_of(name)));
}

struct bytes shelf_delta_key(struct shelf shelf, struct arena *arena, uint64_t base_id,
                             size_t number) {
    return bytes_join(arena, BYTES_LIST(shelf_key(shelf, arena, ""), bytes_decimal(arena, base_id),
                                        BYTES("."), bytes_decimal(arena, number)));
}

struct bytes manifest_key(struct shelf shelf, struct arena *arena) {
    return shelf_key(shelf, arena, "snapshot");
}

struct bytes manifest_pack(struct arena *arena, const pb_msgdesc_t *type, const void *record) {
    struct bytes encoded = record_encode(arena, type, record);
    return bytes_join(
        arena, BYTES_LIST(encoded, bytes_of_number(arena, bytes_hash(encoded, 0), CHECKSUM_SIZE)));
}

static bool unpack(struct bytes stored, const pb_msgdesc_t *type, void *record) {
    if (stored.size < CHECKSUM_SIZE) {
        return false;
    }
    struct bytes encoded = {stored.data, stored.size - CHECKSUM_SIZE};
    return bytes_get_number(stored.data + encoded.size, CHECKSUM_SIZE) == bytes_hash(encoded, 0) &&
           record_decode(encoded, type, record);
}

static struct redis_command *ask_for_manifest(struct shelf shelf, struct arena *arena) {
    return redis_read(
        shelf.redis, arena, "HMGET", manifest_key(shelf, arena),
        BYTES_LIST(BYTES("manifest"), BYTES("upcoming"), BYTES("erasing"), BYTES("blanked")));
}

static const struct error *take_manifest(struct redis_command *asked, struct published *published) {
    const struct reply *fields = nullptr;
    const struct error *error = redis_wait(asked, &fields);
    *published = (struct published){.stored = reply_at(fields, 0)->text,
                                    .erasing = reply_at(fields, 2)->text,
                                    .blanked = reply_at(fields, 3)->text};
    unpack(published->stored, Manifest_fields, &published->manifest);
    unpack(reply_at(fields, 1)->text, Base_fields, &published->upcoming);
    return error;
}

const struct error *manifest_read(struct shelf shelf, struct arena *arena,
                                  struct published *published) {
    const struct error *error = take_manifest(ask_for_manifest(shelf, arena), published);
    if (error || published->manifest.version > 0) {
        return error;
    }
    /* In this order, a first snapshot that is published meanwhile does not look like a lost one. */
    const struct reply *version = nullptr;
    error = redis_wait(
        redis_read(shelf.redis, arena, "GET", shelf_key(shelf, arena, "version"), BYTES_NONE),
        &version);
    error = error || version->type == REPLY_NIL
                ? error
                : take_manifest(ask_for_manifest(shelf, arena), published);
    if (!error && published->manifest.version == 0) {
        published->manifest.version = reply_number(version);
        published->damaged = published->manifest.version > 0 || published->stored.size > 0;
    }
    return error;
}
