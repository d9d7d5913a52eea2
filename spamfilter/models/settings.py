"""The `model` settings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Method = Literal["none", "information-gain", "chi-square", "tf-idf", "bm25", "groups", "l1"]


class ModelSettings(Struct, frozen=True):
    svm: bool = True
    tune_rules: bool = True
    selection: Method = "none"
    keep_features: Annotated[int, Meta(ge=1)] = 20_000
    encoder: str = ""  # a name on the Hugging Face hub, or a folder
