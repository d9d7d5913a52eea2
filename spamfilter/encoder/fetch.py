"""Makes an encoder ready: gets it, converts it, has it read the examples, and stores the result.

`python -m spamfilter.encoder.fetch STATE_DIR FOLDER` does so for a folder that is not ready yet.
"""

import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from xxhash import xxh3_64_digest

from spamfilter.encoder import head, network, text
from spamfilter.encoder.convert import convert
from spamfilter.encoder.examples import Example, read_examples
from spamfilter.encoder.files import EncoderFiles
from spamfilter.errors import SpamfilterError
from spamfilter.store import state_files

_WANTED = ["config.json", "1_Pooling/config.json", "model.safetensors"]


def fetch(
    files: EncoderFiles,
    track: Callable[[Sequence[Example]], Iterable[Example]] = iter,
    *,
    again: bool = True,
) -> None:
    """What is in use stays so until the new files are complete. `track` may show the progress."""
    state_files.make_folder(files.state_dir, files.folder.parent.name)
    folder = state_files.make_folder(files.folder.parent, files.folder.name)
    with state_files.locked(folder / "lock"), TemporaryDirectory(prefix="spamfilter-") as work:
        if files.version() and not again:
            return
        source = Path(files.name) if files.is_local else _download(files.name, Path(work))
        (made := Path(work) / "made").mkdir()
        convert(source, made)
        make_head(made, track(read_examples()))
        # The head comes last, as it says that all is there.
        for path in sorted(made.iterdir(), key=lambda path: path.name == head.FILE):
            _store(path, folder)


def make_head(folder: Path, examples: Iterable[Example]) -> None:
    """Adds the head to a converted encoder."""
    vectors, categories = [], []
    try:
        with closing(network.Network(folder)) as encoder:
            for example in examples:
                vectors.append(encoder.embed(text.joined(*example[2:])))
                categories.append(example.category)
    except Exception as error:  # the libraries have no narrower class in common
        raise SpamfilterError(f"the encoder does not run: {error}. Choose another.") from None
    encoder_id = xxh3_64_digest((folder / network.GRAPH).read_bytes())
    head.fit(np.array(vectors), categories, encoder_id, folder / head.FILE)


def _download(name: str, work: Path) -> Path:
    """Takes a copy that this user's hub cache has already, and otherwise leaves none behind."""
    from huggingface_hub import snapshot_download

    wanted = [*_WANTED, network.PIECES, network.TOKENIZER]
    with suppress(OSError):
        cached = Path(snapshot_download(name, allow_patterns=wanted, local_files_only=True))
        if (cached / _WANTED[-1]).exists() and (cached / network.TOKENIZER).exists():
            return cached
    try:
        return Path(snapshot_download(name, allow_patterns=wanted, cache_dir=work / "hub"))
    except Exception as error:  # as above
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise SpamfilterError(
            f"model.encoder: cannot download {name}: {cause}. Check the name and the network, or "
            "copy the model into a folder and name that."
        ) from None


def _store(path: Path, folder: Path) -> None:
    draft = folder / "new"
    with path.open("rb") as source, open(state_files.create(draft), "wb") as target:
        shutil.copyfileobj(source, target)
    draft.replace(folder / path.name)


if __name__ == "__main__":
    try:
        fetch(EncoderFiles(Path(sys.argv[1]), sys.argv[2]), again=False)
    except (SpamfilterError, OSError) as failure:
        sys.exit(str(failure))
