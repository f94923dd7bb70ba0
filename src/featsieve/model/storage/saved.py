"""The saved-model file: a zip of NumPy arrays and one JSON manifest. Nothing is pickled."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from sklearn.utils.validation import check_is_fitted

from featsieve.model.storage import format_1, format_2
from featsieve.model.storage.fields import require
from featsieve.model.storage.records import MalformedError, NotSavableError
from featsieve.model.storage.schema import MODEL, schema
from featsieve.model.storage.staging import staged

FORMAT = "featsieve-model"
FORMAT_VERSION = 3


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted featsieve estimator to a file, which is replaced whole or not at all."""
    check_is_fitted(model)
    document, path = schema().write(model), Path(path)
    try:
        model_of(document)
    except MalformedError as error:
        raise NotSavableError(
            f"The model cannot be saved, as it would not open: {error}."
        ) from None
    arrays = _packed(document)
    with staged(path.parent) as scratch, (scratch / path.name).open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load(path: str | PathLike[str]) -> Any:
    """Read an estimator that `save` wrote, with this release or an earlier one."""
    refusal = f"{path} is not a featsieve model, or is damaged or cut short"
    with Path(path).open("rb") as file:
        try:
            require(ZipFile(file).testzip() is None, "a member of the zip fails its check")
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            manifest = json.loads(arrays["manifest"].tobytes())
            require(manifest["format"] == FORMAT, "its manifest is of another format")
            if manifest["version"] <= FORMAT_VERSION:
                return model_of(document_of(manifest, arrays))
        except MalformedError as error:
            raise ValueError(
                f"{refusal}: {error}. It was written by featsieve {manifest.get('written_by')}."
            ) from None
        except Exception as error:  # zipfile alone has a dozen kinds for damaged bytes
            raise ValueError(f"{refusal} ({type(error).__name__}: {error}).") from error
    raise ValueError(
        f"{path} has model format {manifest['version']}, and this featsieve reads formats up to "
        f"{FORMAT_VERSION}. Upgrade featsieve to open it."
    )


def model_of(document: Any) -> Any:
    return schema().attributes({"model": MODEL}, {"model": document}, {})["model"]


def document_of(manifest: dict[str, Any], arrays: Mapping[str, Any]) -> Any:
    """The document in today's format, with its arrays in their places."""
    if manifest["version"] == 1:
        return format_1.migrated(manifest["model"], arrays)
    document = _with_arrays(manifest["model"], arrays)
    return format_2.migrated(document) if manifest["version"] == 2 else document


def _with_arrays(node: Any, arrays: Mapping[str, Any]) -> Any:
    match node:
        case {"$array": key}:
            return arrays[key]
        case dict():
            return {word: _with_arrays(item, arrays) for word, item in node.items()}
        case list():
            return [_with_arrays(item, arrays) for item in node]
    return node


def _packed(document: Any) -> dict[str, Any]:
    """The members of the zip: the manifest, and the arrays that it refers to."""
    arrays: dict[str, Any] = {}

    def reference(array: Any) -> dict[str, str]:
        key = f"array{len(arrays)}"
        arrays[key] = array
        return {"$array": key}

    manifest = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": version("featsieve"),
        "model": document,
    }
    text = json.dumps(manifest, default=reference)
    return {"manifest": np.frombuffer(text.encode(), np.uint8), **arrays}
