"""Writes an array in one of the ways that a job can name, and gives the fields of its entry."""

import h5py
import numpy as np

MEMBER_NAMES = [("r", "i"), ("re", "im"), ("real", "imag"), ("Re", "Im"), ("REAL", "IMAG")]


def number_text(value):
    value = complex(value)
    return f"{value.real!r}{value.imag:+}i" if value.imag else repr(value.real).removesuffix(".0")


def inline(array):
    return [inline(part) for part in array] if np.ndim(array) else number_text(array)


def narrowed(draft, array):
    """The array in a random type. Rounding treats equal and opposite numbers alike, so symmetries survive."""
    kind = draft.pick(["c16"] * 5 + ["c8", "c8", "f8", "f4"] + ["i2", "i8"] * (not draft.uneven))
    if kind[0] != "c":
        array = np.round(3 * array.real) if kind[0] == "i" else array.real
    return np.asarray(array, draft.pick("<<>") + kind)


def padded(draft, array, rank):
    """Adds numbers that `take` must leave out."""
    leading = array.ndim - rank
    shape = [length + (axis >= leading) * draft.between(0, 2) for axis, length in enumerate(array.shape)]
    larger = np.full(shape, 99, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def write_hdf5(draft, parts):
    members, order = draft.pick(MEMBER_NAMES), draft.pick([1, -1])
    compress = draft.chance(0.2)
    for (path, dataset), array in parts.items():
        stored = array
        if np.iscomplexobj(array):
            stored = np.empty(array.shape, [(member, array.real.dtype) for member in members[::order]])
            stored[members[0]], stored[members[1]] = array.real, array.imag
        with h5py.File(path, "a") as file:
            file.create_dataset(dataset, data=stored, compression="gzip" if compress and array.ndim else None)
    return {}


def write_npy(draft, parts):
    order = draft.pick("CCF")
    for (path, _), array in parts.items():
        with path.open("wb") as file:
            np.save(file, np.array(array, order=order))
    return {}


def write_raw(draft, parts):
    offset = draft.pick([0, 0, 13, 64])
    for (path, _), array in parts.items():
        path.write_bytes(b"x" * offset + array.tobytes() + b"x" * (offset // 2))
    return {"dtype": array.dtype.str, "shape": list(array.shape)} | ({"offset": offset} if offset else {})


def store(draft, name, keys, array, place="anywhere"):
    """The array's leading axes are the keys'. `place` may also be "inline", "file", or "exact" for full precision."""
    rank = array.ndim - len(keys)
    if place == "inline" or (place == "anywhere" and array.size <= 100 and draft.chance(0.2)):
        return {"values": inline(array)}

    fields = {}
    if rank and draft.chance(0.2):
        fields["take"] = list(array.shape[len(keys) :])
        array = padded(draft, array, rank)
    array = array if place == "exact" else narrowed(draft, array)
    write = draft.pick([write_hdf5, write_npy, write_npy] + [write_raw] * (rank > 0))
    file, dataset = name + draft.pick([".{cfg}", ".{cfg:05d}", ""]), f"/{name}"
    named = draft.some(list(range(len(keys))), draft.between(0, 1) if len(keys) < 3 else 1) if keys else []
    for axis in named:
        mark = "_{" + keys[axis] + draft.pick(["", ":03d"]) + "}"
        file, dataset = (file, dataset + mark) if write is write_hdf5 and draft.chance(0.7) else (file + mark, dataset)
    file += draft.pick([".dat", {write_hdf5: ".h5", write_npy: ".npy", write_raw: ".bin"}[write]])

    parts = {}
    array = np.moveaxis(array, named, range(len(named)))
    for values in np.ndindex(array.shape[: len(named)]):
        filled = {keys[axis]: value for axis, value in zip(named, values, strict=True)} | {"cfg": draft.configuration}
        parts[draft.folder / file.format(**filled), dataset.format(**filled)] = array[(*values, ...)]
    return {"file": file} | ({"dataset": dataset} if write is write_hdf5 else {}) | write(draft, parts) | fields
