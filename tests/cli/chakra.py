"""Writes Chakra traces, straight in protobuf's wire format."""

import gzip
import json
from pathlib import Path

ALL_REDUCE, REDUCE, ALL_GATHER, GATHER, SCATTER, BROADCAST, ALL_TO_ALL, REDUCE_SCATTER, _, BARRIER = range(10)
INT32, INT64, UINT32, UINT64, SINT64, BOOL, STRING = 7, 9, 11, 13, 17, 27, 29


def varint(number):
    number %= 2**64
    out = bytearray()
    while number >= 128:
        out.append(number % 128 + 128)
        number //= 128
    return bytes([*out, number])


def field(number, value):
    if isinstance(value, int):
        return varint(number * 8) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number * 8 + 2) + varint(len(value)) + value


def attribute(name, value):
    """A value may be a pair of a field's number and what it holds."""
    number, value = value if isinstance(value, tuple) else (STRING if isinstance(value, str) else INT64, value)
    return field(10, field(1, name) + field(number, value))


def node(number, kind, after=(), name="", micros=0, extra=b"", **attributes):
    fields = {1: number, 2: name, 3: kind, 5: b"".join(map(varint, after)), 7: micros}
    body = b"".join(field(*item) for item in fields.items() if item[1])
    return body + extra + b"".join(attribute(*item) for item in attributes.items() if item[1] is not None)


def compute(number, micros, after=(), **more):
    return node(number, 4, after, micros=micros, **more)


def host(number, micros, after=()):
    return compute(number, micros, after, is_cpu_op=(BOOL, 1))


def send(number, peer, size, after=(), tag=None, **more):
    return node(number, 5, after, comm_dst=peer, comm_size=size, comm_tag=tag, **more)


def receive(number, peer, size, after=(), tag=None, **more):
    return node(number, 6, after, comm_src=peer, comm_size=size, comm_tag=tag, **more)


def collective(number, operation, size, after=(), group=None, **more):
    return node(number, 7, after, comm_type=operation, comm_size=size, pg_name=group, **more)


def group_node(number, groups):
    values = json.dumps([{"pg_name": name, "ranks": ranks} for name, ranks in groups.items()])
    return node(number, 1, name="## process_group:init ##", extra=field(8, field(1, f"['{values}']")))


def file_of(nodes):
    return b"".join(varint(len(record)) + record for record in [field(1, "0.0.4"), *nodes])


def save(ranks, groups=None, folder="trace", zipped=False):
    """Returns the folder, having replaced what was in it."""
    Path(folder).mkdir(exist_ok=True)
    for old in Path(folder).iterdir():
        old.unlink()
    for rank, nodes in enumerate(ranks):
        data = file_of(nodes)
        Path(folder, f"job.{rank}.et{'.gz' * zipped}").write_bytes(gzip.compress(data) if zipped else data)
    if groups:
        Path(folder, "job.json").write_text(json.dumps(groups))
    return folder
