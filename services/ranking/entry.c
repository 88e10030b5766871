#include "ranking/entry.h"

#include "rpc/message.h"

enum {
    LONGEST_NUMBERS = 96, /* All of an encoded entry but its id. */
    LENGTH_SIZE = 2,      /* Enough for any entry. Protobuf allows a varint to be padded. */
};

static void fill(const struct screen *screen, const struct row *row, int64_t position,
                 Rankfeed__V1__Entry *entry) {
    struct standing standing = row_standing(screen->board->directions, row);
    entry->member_id = message_string(row->member.data);
    entry->score = standing.score;
    entry->subscore = standing.subscore;
    *entry->achieve_time = timestamp_of(standing.time_ms);
    if (position != UNRANKED) {
        entry->rank = position + 1;
        entry->top_percent = 100.0 * (double)entry->rank / (double)screen->list->total;
    }
}

Rankfeed__V1__Entry *entry_new(const struct screen *screen, const struct row *row,
                               int64_t position) {
    Rankfeed__V1__Entry *entry = message_new(screen->arena, &rankfeed__v1__entry__descriptor);
    entry->achieve_time = arena_alloc(screen->arena, sizeof *entry->achieve_time);
    fill(screen, row, position, entry);
    return entry;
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

/* The field numbers are those of Entry and of Timestamp. */
static uint8_t *put_entry(uint8_t *out, const Rankfeed__V1__Entry *entry, size_t id_size) {
    out = put_varint(put_tag(out, 1, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED), id_size);
    out = mempcpy(out, entry->member_id, id_size);
    out = put_integer(out, 2, entry->score);
    out = put_integer(out, 3, entry->subscore);
    out = put_integer(out, 4, entry->rank);

    uint64_t percent = 0;
    memcpy(&percent, &entry->top_percent, sizeof percent);
    percent = GUINT64_TO_LE(percent);
    out = mempcpy(put_tag(out, 6, PROTOBUF_C_WIRE_TYPE_64BIT), &percent, sizeof percent);

    uint8_t *time_size = put_tag(out, 7, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    out = put_integer(time_size + 1, 1, entry->achieve_time->seconds);
    out = put_integer(out, 2, entry->achieve_time->nanos);
    *time_size = (uint8_t)(out - time_size - 1);
    return out;
}

/* protobuf-c copies a message's unknown fields to the wire as they are. */
void entries_set(const struct screen *screen, ProtobufCMessage *response, const struct row *rows,
                 struct window window) {
    unsigned field =
        protobuf_c_message_descriptor_get_field_by_name(response->descriptor, "entries")->id;
    response->n_unknown_fields = (unsigned)window.count;
    response->unknown_fields =
        arena_alloc(screen->arena, window.count * sizeof *response->unknown_fields);
    Google__Protobuf__Timestamp time;
    Rankfeed__V1__Entry entry = {.achieve_time = &time};
    for (size_t i = 0; i < window.count; i++) {
        fill(screen, &rows[i], window.first + (int64_t)i, &entry);
        uint8_t *start = arena_alloc(screen->arena, LONGEST_NUMBERS + rows[i].member.size);
        size_t size = (size_t)(put_entry(start + LENGTH_SIZE, &entry, rows[i].member.size) - start);
        start[0] = (uint8_t)((size - LENGTH_SIZE) | 0x80);
        start[1] = (uint8_t)((size - LENGTH_SIZE) >> 7);
        response->unknown_fields[i] = (ProtobufCMessageUnknownField){
            field, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, size, start};
    }
}
