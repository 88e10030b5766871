#include "feed/ref.h"

static const char digits[] = "0123456789abcdef";

enum { ID_SIZE = 2 * REF_SIZE };

struct bytes ref_encode(struct arena *arena, struct ref ref) {
    char *encoded = arena_alloc(arena, REF_SIZE);
    ref_put(encoded, ref);
    return (struct bytes){encoded, REF_SIZE};
}

char *ref_to_id(struct arena *arena, struct ref ref) {
    char encoded[REF_SIZE];
    ref_put(encoded, ref);
    char *id = arena_alloc(arena, ID_SIZE + 1);
    for (size_t i = 0; i < REF_SIZE; i++) {
        id[2 * i] = digits[(uint8_t)encoded[i] >> 4];
        id[2 * i + 1] = digits[(uint8_t)encoded[i] & 15];
    }
    id[ID_SIZE] = '\0';
    return id;
}

struct ref ref_of_id(const char *id) {
    if (strspn(id, digits) != ID_SIZE || id[ID_SIZE] != '\0') {
        return REF_BEFORE_ALL;
    }
    char encoded[REF_SIZE];
    for (size_t i = 0; i < REF_SIZE; i++) {
        encoded[i] =
            (char)(16 * g_ascii_xdigit_value(id[2 * i]) + g_ascii_xdigit_value(id[2 * i + 1]));
    }
    return ref_get(encoded);
}
