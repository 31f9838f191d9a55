"""The bytes of tensor files, and random shapes and layouts."""
import math
import struct

FORMATS = {"f32": "f", "f16": "e", "f64": "d", "s32": "i", "s8": "b", "u8": "B", "s64": "q"}


def pack(values, type_name):
    if type_name == "bf16":
        return b"".join(struct.pack("<f", value)[2:] for value in values)
    return struct.pack(f"<{len(values)}{FORMATS[type_name]}", *values)


def unpack(data, type_name):
    if type_name == "bf16":
        return [struct.unpack("<f", b"\0\0" + data[i:i + 2])[0] for i in range(0, len(data), 2)]
    return [value for (value,) in struct.iter_unpack("<" + FORMATS[type_name], data)]


def random_tag(chance, rank, most_padding=math.inf):
    order = chance.sample("abcdefgh"[:rank], rank) if chance.random() < 0.7 else list("abcdefgh"[:rank])
    blocks = [(chance.choice([2, 3, 4, 5, 7, 8, 16, 16]), chance.choice(order)) for _ in range(chance.choice([0, 0, 1, 1, 2, 3]))]
    if math.prod(size for size, _ in blocks) > most_padding:
        return random_tag(chance, rank, most_padding)
    blocked = {letter for _, letter in blocks}
    tag = "".join(letter.upper() if letter in blocked else letter for letter in order)
    return tag + "".join(f"{size}{letter}" for size, letter in blocks), math.prod(size for size, _ in blocks)


def random_dims(chance, rooms):
    rank = chance.choice([1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8])
    room = chance.choice(rooms)
    dims = []
    for left in range(rank, 0, -1):
        dims.append(chance.randint(1, max(1, round(room ** chance.uniform(0.7 / left, min(1, 2 / left))))))
        room = max(1, room // dims[-1])
    chance.shuffle(dims)
    if chance.random() < 0.02:
        dims[0] = 0
    return dims
