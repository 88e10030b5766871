#include "cli/files/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    READ_SIZE = 64 * 1024,
    MOST_GROWTH = 4, /* From any encoding to UTF-8. */
};

struct input {
    struct arena *arena;
    gzFile file;
    off_t size;
    const char *encoding;
    GIConv converter;
    bool begun;
    const char *fault;

    size_t carried; /* The start of a character, left in `raw` by the last read. */
    char raw[READ_SIZE];
    char converted[MOST_GROWTH * READ_SIZE];
};

static void close_file(void *file) {
    gzclose(file);
}

static void close_converter(void *converter) {
    g_iconv_close(converter);
}

const struct error *input_open(struct arena *arena, const char *path, const char *encoding,
                               struct input **opened) {
    struct input *input = *opened = ARENA_NEW(arena, struct input, 1);
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "cannot open %s: %s", path,
                         g_strerror(errno));
    }
    input->arena = arena;
    input->size = S_ISREG(status.st_mode) ? status.st_size : 0;
    input->file = gzdopen(descriptor, "r");
    arena_defer(arena, close_file, input->file);
    if (S_ISDIR(status.st_mode)) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s is a directory", path);
    }
    input->encoding = encoding;
    input->converter = encoding ? g_iconv_open("UTF-8", encoding) : nullptr;
    if (GPOINTER_TO_SIZE(input->converter) == SIZE_MAX) {
        return error_new(
            arena, REASON_INVALID_ARGUMENT,
            "--encoding is none that `iconv --list` names, such as CP949, UTF-16 or CP1252");
    }
    if (encoding) {
        arena_defer(arena, close_converter, input->converter);
    }
    return nullptr;
}

static struct bytes convert(struct input *input, size_t size) {
    char *from = input->raw;
    char *to = input->converted;
    size_t room = sizeof input->converted;
    bool at_end = size < READ_SIZE;
    if (g_iconv(input->converter, &from, &size, &to, &room) == (gsize)-1 &&
        (errno != EINVAL || at_end)) {
        input->fault = arena_printf(input->arena, "this is not %s text; give another --encoding",
                                    input->encoding);
    }
    memmove(input->raw, from, size);
    input->carried = size;
    return (struct bytes){input->converted, (size_t)(to - input->converted)};
}

struct bytes input_next(struct input *input) {
    if (input->fault) {
        return BYTES("");
    }
    size_t size = input->carried +
                  gzfread(input->raw + input->carried, 1, READ_SIZE - input->carried, input->file);
    int status = Z_OK;
    const char *trouble = gzerror(input->file, &status);
    struct bytes text = input->encoding ? convert(input, size) : (struct bytes){input->raw, size};
    if (status != Z_OK) {
        /* zlib begins with its own name for the descriptor. */
        input->fault = arena_printf(input->arena, "cannot read on%s",
                                    trouble + strcspn(trouble, ">") + (trouble[0] == '<'));
    }
    text = input->begun ? text : without_byte_order_mark(text);
    input->begun = true;
    return text;
}

const char *input_fault(const struct input *input) {
    return input->fault;
}

double input_share(const struct input *input) {
    return input->size ? (double)gzoffset(input->file) / (double)input->size : -1;
}

struct bytes without_byte_order_mark(struct bytes text) {
    const struct bytes mark = BYTES("\xef\xbb\xbf");
    bool marked = text.size >= mark.size && memcmp(text.data, mark.data, mark.size) == 0;
    return bytes_after(text, marked ? mark.size : 0);
}
