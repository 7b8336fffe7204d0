"""Writes algorithms in MSCCL's XML."""


def step(kind, source="i0", target="i0", count=1, wait=(-1, -1)):
    """A place is a buffer's letter and an offset."""
    return {"type": kind, "srcbuf": source[0], "srcoff": source[1:], "dstbuf": target[0], "dstoff": target[1:]} | {
        "cnt": count,
        "depid": wait[0],
        "deps": wait[1],
    }


def block(steps, send=-1, recv=-1):
    return {"send": send, "recv": recv, "chan": 0}, steps


def ring(ranks):
    """An all-reduce in place: each chunk is summed on its way round, and then goes round again."""
    kinds = ["s", *["rrs"] * (ranks - 2), "rrcs", *["rcs"] * (ranks - 2), "r"]

    def steps_of(rank):
        places = [f"i{(rank - turn) % ranks}" for turn in range(len(kinds))]
        return [step(kind, place, place) for kind, place in zip(kinds, places, strict=True)]

    return [[block(steps_of(rank), (rank + 1) % ranks, (rank - 1) % ranks)] for rank in range(ranks)]


def chain(ranks):
    """A broadcast in place, in which each rank passes all chunks on to the next."""
    kinds = ["s", *["rcs"] * (ranks - 2), "r"]
    return [
        [block([step(kind, count=ranks)], rank + 1 if kind != "r" else -1, rank - 1)] for rank, kind in enumerate(kinds)
    ]


def all_pairs(ranks):
    """An all-to-all out of place, with a block for each peer."""

    def block_of(rank, peer):
        if peer == rank:
            return block([step("cpy", f"i{rank}", f"o{rank}")])
        return block([step("s", f"i{peer}"), step("r", target=f"o{peer}")], peer, peer)

    return [[block_of(rank, peer) for peer in range(ranks)] for rank in range(ranks)]


def xml_of(gpus, **heading):
    def attributes(values):
        return " ".join(f'{key}="{value}"' for key, value in values.items())

    ranks = len(gpus)
    usual = {"name": "mine", "proto": "Simple", "nchannels": 1, "nchunksperloop": ranks, "ngpus": ranks}
    heading = usual | {"coll": "allreduce", "inplace": 1} | heading
    lines = [f"<algo {attributes(heading)}>"]
    for rank, blocks in enumerate(gpus):
        lines.append(
            f'  <gpu id="{rank}" i_chunks="{ranks}" o_chunks="{ranks * (1 - heading["inplace"])}" s_chunks="0">'
        )
        for number, (peers, steps) in enumerate(blocks):
            lines.append(f'    <tb id="{number}" {attributes(peers)}>')
            lines += [f'      <step s="{index}" {attributes(one)}/>' for index, one in enumerate(steps)]
            lines.append("    </tb>")
        lines.append("  </gpu>")
    return "\n".join([*lines, "</algo>\n"])
