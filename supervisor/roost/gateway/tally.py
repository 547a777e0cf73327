"""Reading an answer's model, tokens and error as it passes, in bounded memory. No answer makes this raise."""

import json
import re
import zlib

from roost.gateway import protocols
from roost.gateway.messages import Counts
from roost.tiers import at_tier

LONGEST = 16 << 20  # bytes of one event, or of an answer that is not a stream; a longer one is passed over
PIECE = 1 << 18  # bytes that are inflated at a time
READABLE = ("gzip", "deflate", "identity")
TELLING = re.compile(rb'"(?:usage\w*|error|response\.failed)"(?!: ?null)')  # OpenAI has nulls in most events
BOM = b"\xef\xbb\xbf"


class Tally:
    def __init__(self, protocol: protocols.Protocol, encoding: str = "identity") -> None:
        self.protocol = protocol
        self.failure: int | None = None  # the status of an error inside the answer
        self.final = False  # the provider has given its last figures
        self._model: str | None = None
        self._tier: object = None
        self._usage: protocols.Json = {}
        self._inflater = None if encoding == "identity" else zlib.decompressobj(32 + zlib.MAX_WBITS)
        self._readable = encoding in READABLE
        self._streams: bool | None = None  # known from its first byte, as some providers name no content type
        self._held = bytearray()  # the event that is not yet whole, or the whole answer
        self._overlong = False
        self._after_return = False

    @property
    def model(self) -> str | None:
        return at_tier(self._model, self._tier)

    @property
    def usage(self) -> Counts | None:
        return protocols.counts(self.protocol, self._usage) if self._usage else None

    def feed(self, data: bytes) -> None:
        try:
            while data and self._readable:
                if self._inflater is None:
                    return self._take(data)
                self._take(self._inflater.decompress(data, PIECE))
                data, self._readable = self._inflater.unconsumed_tail, not self._inflater.eof
        except zlib.error:
            self._readable = False
        return None

    def finish(self) -> None:
        """The answer has ended."""
        if not self._overlong:
            if self._streams:
                self._read_event(bytes(self._held))
            else:
                self._read(self._held)
        self._held.clear()

    def _take(self, data: bytes) -> None:
        if self._streams is None and (data := data.lstrip(b" \t\r\n" + BOM)):
            self._streams = data[:1] not in b"{["
        if not data:
            return
        if self._streams:
            data = self._with_plain_newlines(data)
            # The blank line that ends an event may begin in the last piece.
            seam = bytes(self._held[-1:])
            del self._held[-1:]
            *ends, data = (seam + data).split(b"\n\n")
            for end in ends:
                if not self._overlong and len(self._held) + len(end) <= LONGEST:
                    self._read_event(bytes(self._held) + end)
                self._held.clear()
                self._overlong = False
        self._held += data
        if len(self._held) > LONGEST:
            del self._held[:-1]
            self._overlong = True

    def _with_plain_newlines(self, data: bytes) -> bytes:
        rest = data.removeprefix(b"\n") if self._after_return else data
        self._after_return = data.endswith(b"\r")
        return rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n")

    def _read_event(self, event: bytes) -> None:
        if TELLING.search(event) or (self._model is None and b'"model' in event):
            self._read(b"\n".join(line[5:] for line in event.split(b"\n") if line.startswith(b"data:")))

    def _read(self, text: bytes | bytearray) -> None:
        try:
            document = json.loads(text.decode(errors="replace"))
        except (ValueError, RecursionError):
            return
        for event in document if isinstance(document, list) else [document]:
            if not isinstance(event, dict):
                continue
            self.failure = self.failure or protocols.failure(event)
            model, usage, final = protocols.reported(event)
            if model and isinstance(model, str):
                self._model = model[:200].encode(errors="replace").decode()  # JSON can hold half a surrogate pair
            if usage and isinstance(usage, dict):
                # Anthropic's last event may give only the counts that have changed.
                earlier = self._usage if self.protocol == "anthropic" and len(self._usage) < 100 else {}
                self._usage = earlier | {name: value for name, value in usage.items() if value}
                self.final, self._tier = final, protocols.tier(self.protocol, event, self._usage)
