"""What is found in one attachment and in all that it holds, and how much of that is read."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from spamfilter.message.file_types import opened_as
from spamfilter.message.links import MAX_URL, Found, find_in_text

MAX_BYTES = 25 << 20  # of a file, unpacked; as much as the large mail services take
# Characters. Spam says what it wants on its first pages, and a long report touches every topic.
MAX_TEXT = 10_000
MAX_LINKS = 200
MAX_DEPTH = 5  # a picture in a document in a zip in a forwarded message is 4 deep
MAX_FILES = 60


class Request(Struct, array_like=True):
    name: str
    content_type: str
    encoding: str
    encoded: memoryview


class Reply(Struct, array_like=True):
    text: str
    links: list[tuple[str, str, str]]
    signs: dict[str, str]
    members: list[str]
    unread: str


class Unreadable(Exception):
    """Its text is one of `opened.CAUSES`."""


Reader = Callable[[bytes, "Contents"], None]


class Contents:
    """`readers` has one for each kind of file. Each adds what it finds."""

    def __init__(self, readers: Mapping[str, Reader]) -> None:
        self.links: Found = {}
        self.unread = ""
        self.pixels = 0
        self._readers = readers
        self._texts: list[str] = []
        self._signs: dict[str, str] = {}
        self._members: list[str] = []
        self._path: list[str] = []
        self._files = self._size = 0

    @property
    def is_full(self) -> bool:
        return self._size >= MAX_TEXT

    def open(self, data: bytes, name: str = "", content_type: str = "", kind: str = "") -> None:
        """Reads a file. One that cannot be read costs only itself, and what it gave is kept."""
        if name and self._path and len(self._members) < MAX_FILES:
            self._members.append(name[-255:])
        kind = kind or opened_as(data, name, content_type)
        if kind not in self._readers:
            return
        self._files += 1
        self._path.append(name[-80:])
        try:
            if len(self._path) > MAX_DEPTH:
                raise Unreadable("nested")
            if len(data) > MAX_BYTES or self._files > MAX_FILES:
                raise Unreadable("large")
            self._readers[kind](data, self)
        except Unreadable as error:
            self.unread = str(error)
        except MemoryError:
            self.unread = "large"
        except Exception:  # each library has errors of its own for a bad file, and raises others
            self.unread = "damaged"
        finally:
            self._path.pop()

    def add_text(self, text: str) -> None:
        lines = (" ".join(line.split()) for line in text[: 100 * MAX_TEXT].splitlines())
        if text := "\n".join(filter(None, lines)).replace("\0", ""):
            find_in_text(text[: 10 * MAX_TEXT], self.links)
            if not self.is_full and text not in self._texts:
                self._texts.append(text)
                self._size += len(text)

    def add_link(self, url: str, source: str = "anchor") -> None:
        if url.lstrip()[:7].lower().startswith(("http:", "https:", "ftp:", "mailto:", "//")):
            self.links[url, "", source] = None

    def add_sign(self, sign: str, detail: str = "") -> None:
        """`sign` is one of `opened.SIGNS`."""
        inner = "/".join(filter(None, self._path[1:]))
        self._signs.setdefault(sign, " ".join(filter(None, (inner, detail[:120]))))

    def reply(self) -> Reply:
        # A code's link is first, so that no number of others can crowd it out.
        links = sorted(self.links, key=lambda link: link[2] != "qr")
        if len(links) > MAX_LINKS:
            links = links[: MAX_LINKS // 2] + links[-MAX_LINKS // 2 :]
        return Reply(
            _clean("\n".join(self._texts)[:MAX_TEXT]),
            [(_clean(url[:MAX_URL]), _clean(text), source) for url, text, source in links],
            {sign: _clean(detail) for sign, detail in self._signs.items()},
            [*map(_clean, self._members)],
            self.unread,
        )


def _clean(text: str) -> str:
    """Without the halves of surrogate pairs, which UTF-8 cannot carry."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
