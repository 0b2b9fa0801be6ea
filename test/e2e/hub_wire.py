"""A builder's side of docs/hub-format.md, which shares no code with the product."""

import json
import struct

LARGEST_BLOCK = 128 << 10


def frame(content):
    """A zstd frame of uncompressed blocks (RFC 8878)."""
    starts = range(0, max(len(content), 1), LARGEST_BLOCK)
    blocks = [content[start:start + LARGEST_BLOCK] for start in starts]
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(content)) + b"".join(
        (len(block) << 3 | (start == starts[-1])).to_bytes(3, "little") + block for start, block in zip(starts, blocks))


def body(message, logs=b""):
    return frame(json.dumps({"format": 1} | message).encode() + b"\n" + logs)
