"""Prints docs/reference.md, given a descriptor set that has the protos' comments."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

FILES = [f"rankfeed/v1/{name}.proto" for name in ("ranking", "recent", "snapshot", "feed", "board")]
# Numbers of the fields in descriptor.proto, by which a comment says what it is about.
MESSAGE, ENUM, SERVICE, MEMBER, ONEOF = 4, 5, 6, 2, 8

HEAD = """# API reference

`./dev docs` writes this page from the comments in [`proto/rankfeed/v1`](../proto/rankfeed/v1).
[API](api.md) has what the methods share. A message with no table has no fields.
"""


def type_of(field: Any) -> str:
    name: str = field.type_name.rpartition(".")[2]
    name = name or FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    text = f"[{name}](#{name.lower()})" if field.type_name.startswith(".rankfeed") else name
    return f"{text}, repeated" if field.label == FieldDescriptorProto.LABEL_REPEATED else text


class File:
    def __init__(self, proto: Any) -> None:
        self.proto = proto
        self.comments = {
            tuple(at.path): at.leading_comments for at in proto.source_code_info.location
        }
        self.numbers = {message.name: n for n, message in enumerate(proto.message_type)}

    def comment(self, *path: int) -> str:
        return " ".join(self.comments.get(path, "").split())

    def message(self, name: str, heading: str) -> Iterator[str]:
        number = self.numbers.pop(name)
        message = self.proto.message_type[number]
        yield self.comment(MESSAGE, number)
        rows = [f"| {heading} | Type | |", "|---|---|---|"]
        for n, field in enumerate(message.field):
            text = self.comment(MESSAGE, number, MEMBER, n)
            if field.HasField("oneof_index"):
                text += f" One `{message.oneof_decl[field.oneof_index].name}` at most. "
                text += self.comment(MESSAGE, number, ONEOF, field.oneof_index)
            rows.append(f"| `{field.name}` | {type_of(field)} | {text} |")
        yield "\n".join(rows) if message.field else ""

    def methods(self) -> Iterator[str]:
        for number, service in enumerate(self.proto.service):
            yield from (f"## {service.name}", self.comment(SERVICE, number))
            for n, method in enumerate(service.method):
                yield from (f"### {method.name}", self.comment(SERVICE, number, MEMBER, n))
                name = f"{method.name}Request"
                # One that a batch holds is linked to by its own name.
                yield f'<a id="{name.lower()}"></a>' * any(
                    field.type_name.endswith(name)
                    for each in self.proto.message_type
                    for field in each.field
                )
                yield from self.message(name, "Request")
                reply = "Each message of the stream" if method.server_streaming else "Response"
                yield from self.message(f"{method.name}Response", reply)

    def types(self) -> Iterator[str]:
        for name in list(self.numbers):
            yield f"### {name}"
            yield from self.message(name, "Field")
        for number, enum in enumerate(self.proto.enum_type):
            yield from (f"### {enum.name}", self.comment(ENUM, number))
            values = list(enumerate(enum.value))[1:]
            rows = [
                f"| `{value.name}` | {self.comment(ENUM, number, MEMBER, n)} |"
                for n, value in values
            ]
            yield "\n".join(["| Value | |", "|---|---|", *rows])


def main() -> None:
    protos = {
        file.name: file
        for file in FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes()).file
    }
    files = [File(protos[name]) for name in FILES]
    parts = [HEAD.strip(), *(part for file in files for part in file.methods()), "## Types"]
    parts += [part for file in reversed(files) for part in file.types()]
    print("\n\n".join(filter(None, parts)))


if __name__ == "__main__":
    main()
