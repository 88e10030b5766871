#include "ranking/reading/entry.h"

#include "rpc/message.h"

enum {
    LONGEST_NUMBERS = 112, /* All of an encoded entry but its id and metadata. */
    LENGTH_SIZE = 2,       /* Enough for any entry. Protobuf allows a varint to be padded. */
};

/* Returns the size of the id. */
static size_t fill(const struct screen *screen, const struct entry *entry,
                   Rankfeed__V1__Entry *message) {
    struct standing standing = row_standing(screen->edition.board->store.directions, entry->row);
    bool erased = (screen_is_final(screen) || screen->snapshot.erasing.size > 0) &&
                  screen_is_erased(screen, entry->row->member);
    message->member_id = message_string(erased ? "" : entry->row->member.data);
    message->score = standing.score;
    message->subscore = standing.subscore;
    *message->achieve_time = timestamp_of(standing.time_ms);
    message->rank = entry->rank;
    message->group_rank = entry->group_rank;
    message->top_percent =
        entry->rank ? 100.0 * (double)entry->rank / (double)screen->answer.total : 0;
    message->hidden = entry->hidden;
    message->metadata = message_bytes(erased ? BYTES("") : entry->metadata);
    return erased ? 0 : entry->row->member.size;
}

Rankfeed__V1__Entry *entry_message(const struct screen *screen, struct entry entry) {
    Rankfeed__V1__Entry *message = message_new(screen->arena, &rankfeed__v1__entry__descriptor);
    message->achieve_time = arena_alloc(screen->arena, sizeof *message->achieve_time);
    fill(screen, &entry, message);
    return message;
}

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *out++ = (uint8_t)(value | 0x80);
    }
    *out = (uint8_t)value;
    return out + 1;
}

static uint8_t *put_tag(uint8_t *out, unsigned field, ProtobufCWireType type) {
    return put_varint(out, field << 3 | type);
}

static uint8_t *put_integer(uint8_t *out, unsigned field, int64_t value) {
    return value ? put_varint(put_tag(out, field, PROTOBUF_C_WIRE_TYPE_VARINT), (uint64_t)value)
                 : out;
}

static uint8_t *put_bytes(uint8_t *out, unsigned field, const void *data, size_t size) {
    return size ? mempcpy(
                      put_varint(put_tag(out, field, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED), size),
                      data, size)
                : out;
}

/* The field numbers are those of Entry and of Timestamp. */
static uint8_t *put_entry(uint8_t *out, const Rankfeed__V1__Entry *entry, size_t id_size) {
    out = put_bytes(out, 1, entry->member_id, id_size);
    out = put_integer(out, 2, entry->score);
    out = put_integer(out, 3, entry->subscore);
    out = put_integer(out, 4, entry->rank);
    out = put_integer(out, 5, entry->group_rank);

    uint64_t percent = 0;
    memcpy(&percent, &entry->top_percent, sizeof percent);
    percent = GUINT64_TO_LE(percent);
    out = mempcpy(put_tag(out, 6, PROTOBUF_C_WIRE_TYPE_64BIT), &percent, sizeof percent);

    uint8_t *time_size = put_tag(out, 7, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    out = put_integer(time_size + 1, 1, entry->achieve_time->seconds);
    out = put_integer(out, 2, entry->achieve_time->nanos);
    *time_size = (uint8_t)(out - time_size - 1);

    out = put_integer(out, 8, entry->hidden);
    return put_bytes(out, 9, entry->metadata.data, entry->metadata.len);
}

/* protobuf-c copies a message's unknown fields to the wire as they are. */
void entries_set(const struct screen *screen, ProtobufCMessage *response, struct entries entries) {
    unsigned field =
        protobuf_c_message_descriptor_get_field_by_name(response->descriptor, "entries")->id;
    response->n_unknown_fields = (unsigned)entries.count;
    response->unknown_fields =
        arena_alloc(screen->arena, entries.count * sizeof *response->unknown_fields);
    Google__Protobuf__Timestamp time;
    Rankfeed__V1__Entry message = {.achieve_time = &time};
    for (size_t i = 0; i < entries.count; i++) {
        size_t id_size = fill(screen, &entries.at[i], &message);
        uint8_t *start =
            arena_alloc(screen->arena, LONGEST_NUMBERS + id_size + message.metadata.len);
        size_t size = (size_t)(put_entry(start + LENGTH_SIZE, &message, id_size) - start);
        start[0] = (uint8_t)((size - LENGTH_SIZE) | 0x80);
        start[1] = (uint8_t)((size - LENGTH_SIZE) >> 7);
        response->unknown_fields[i] = (ProtobufCMessageUnknownField){
            field, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, size, start};
    }
}
