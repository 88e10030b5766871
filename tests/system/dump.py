"""Everything that is in Redis, with snapshots decoded apart from the product's own code."""

import re

from google.protobuf.internal.decoder import _DecodeVarint

CHUNK_SIZE, BUCKET_ROWS = 256 * 1024 - 16, 512


def fields_of(record):
    fields, at = {}, 0
    while at < len(record):
        tag, at = _DecodeVarint(record, at)
        value, after = _DecodeVarint(record, at) if tag & 7 != 1 else (None, at + 8)
        if tag & 7 == 2:
            value, after = record[after : after + value], after + value
        fields[tag >> 3] = int.from_bytes(record[at:after], "little") if value is None else value
        at = after
    return fields


def take_table(data, columns):
    """Returns its rows, and what follows it."""
    count, at = int.from_bytes(data[:4], "little"), 4 + 9 * columns
    layout = [(int.from_bytes(data[i : i + 8], "little"), data[i + 8]) for i in range(4, at, 9)]
    rows = []
    for _ in range(count):
        rows.append([])
        for minimum, width in layout:
            rows[-1].append(minimum + int.from_bytes(data[at : at + width], "little"))
            at += width
    return rows, data[at + 8 :]


def ids_in_bucket(data):
    rows, rest = take_table(data, 4)
    prefix, suffixes = rest[1 : 1 + rest[0]], rest[1 + rest[0] :]
    ends = [0] + [row[3] for row in rows]
    return [prefix + suffixes[start:end] for start, end in zip(ends, ends[1:]) if end > start]


def ids_in_delta(data):
    data = data[8:]
    for columns in (1, 1, 3):
        _, data = take_table(data, columns)
    return ids_in_bucket(data)


def read_base(store, manifest):
    """Returns the ids in its buckets and its directory, and how many entries its index has."""
    base = fields_of(fields_of(manifest[:-8]).get(4, b""))
    offset, buckets = base.get(3, 0), -(-base.get(2, 0) // BUCKET_ROWS)
    numbers = range((offset + base.get(4, 0)) // CHUNK_SIZE + 1)
    data = b"".join(store.client.get(f"rf:{{{base.get(1)}.{n}}}chunk") or b"" for n in numbers)
    if len(data) <= offset:
        return [], 0
    extents, last_rows = take_table(data[offset:], 3)
    blocks = [data[start : start + size] for start, size, _ in extents]
    ids = [id for bucket in (*blocks[:buckets], last_rows) for id in ids_in_bucket(bucket)]
    return ids, sum(len(take_table(take_table(page, 1)[1], 1)[0]) for page in blocks[buckets:])


def contents(store, key):
    client = store.client
    read = {
        b"string": client.get,
        b"hash": client.hgetall,
        b"set": client.smembers,
        b"list": lambda key: b"".join(client.lrange(key, 0, -1)),
        b"zset": lambda key: client.zrange(key, 0, -1),
        b"stream": client.xrange,
        b"none": lambda key: b"",
    }
    value = read[client.type(key)](key)
    if value and re.search(rb"}\d+\.\d+$", key):
        return key, value, ids_in_delta(value)
    if value and key.endswith(b"}snapshot") and b"manifest" in value:
        return key, value, read_base(store, value[b"manifest"])
    return key, value


def traces(store, *texts):
    """The keys that hold any of the texts."""
    dumped = {key: repr(contents(store, key)) for key in store.keys("*")}
    return [key for key, dump in dumped.items() if any(text in dump for text in texts)]
