"""The bytes of tensor files."""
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
