"""The framing of `src/protocol/frames.ts`."""

import json
import struct
from collections.abc import Iterator, Sequence
from io import BufferedReader, BufferedWriter

MARK = b"\x1elanegate-1\x1e"
END = b"\x1eend\n"
LENGTHS = struct.Struct("<IQ")


def read_frames(stream: BufferedReader) -> Iterator[tuple[object, memoryview]]:
    while prefix := stream.read(len(MARK) + LENGTHS.size):
        if not prefix.startswith(MARK):
            raise ValueError("other input was mixed into the requests")
        header_bytes, payload_bytes = LENGTHS.unpack_from(prefix, len(MARK))
        header = stream.read(header_bytes)
        payload = bytearray(payload_bytes)
        stream.readinto(payload)
        if stream.read(len(END)) != END:
            raise ValueError("a request was cut short")
        yield json.loads(header), memoryview(payload)


def write_frame(stream: BufferedWriter, header: object, payloads: Sequence[bytearray]) -> None:
    text = json.dumps(header).encode()
    stream.writelines([MARK, LENGTHS.pack(len(text), sum(map(len, payloads))), text, *payloads, END])
    stream.flush()


class Payloads:
    """The payloads of one request and of its reply."""

    def __init__(self, received: memoryview) -> None:
        self._rest = received
        self.given: list[bytearray] = []

    def take(self, count: int) -> memoryview:
        taken, self._rest = self._rest[:count], self._rest[count:]
        return taken
