"""Writes tensors, given in our order of indices, as Chroma does."""

import itertools
import struct

import numpy as np
from support import write_filedb, write_sbt

T = 4


def tags(**children):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in children.items())


def elements(lists):
    return "".join(
        tags(elem=elements(x) if x and isinstance(x[0], tuple) else " ".join(map(str, x))) for x in map(tuple, lists)
    )


def metadata(kind, parameters="", extent=T, **more):
    return tags(DBMetaData=tags(id=kind, lattSize=f"2 2 2 {extent}", decay_dir=3, Params=parameters, **more))


def words(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def perambulator_records(tensors, mass):
    """From {(sink, source): tensor}."""
    return {
        words(*times, b, a) + mass.encode() + b"\n": words(*tau.shape[2:]) + tau[a, b].T.astype(">c16").tobytes()
        for times, tau in tensors.items()
        for b, a in np.ndindex(4, 4)
    }


def elemental_records(tensors):
    """From {(momentum, path, time): tensor}."""
    records = {}
    for (momentum, path, time), tensor in tensors.items():
        lists = [*(path if tensor.ndim == 3 else [path]), momentum]
        key = words(time) + b"".join(words(len(items), *items) for items in lists)
        records[key] = words(10, len(tensor)) + tensor.astype(">c16").tobytes()
    return records


def write_perambulators(path, tensors, mass, parameters="", dtype="<c16"):
    if path.endswith(".sdb"):
        write_filedb(path, perambulator_records(tensors, mass), metadata("propElemOp", parameters))
        return
    n = next(iter(tensors.values())).shape[-1]
    array = np.zeros((T, T, n, n, 4, 4), dtype)
    for times, tau in tensors.items():
        array[times] = tau.transpose(2, 3, 0, 1)
    blocks = [((*times, 0, 0, 0, spin), (1, 1, n, n, 4, 1)) for times in tensors for spin in range(4)]
    write_sbt(path, array, blocks, metadata=metadata("propElemOp", parameters, mass_label=mass, tensorOrder="sqnNpP"))


def write_elementals(path, tensors, parameters="", phasings=((0, 0, 0),)):
    """In a .sbt file of mesons, the tensors with the phasings at H and h are 1 + 2 H + h times those given."""
    shape = next(iter(tensors.values())).shape
    is_baryon = len(shape) == 3
    if path.endswith(".sdb"):
        kind = "baryonElemOp" if is_baryon else "mesonElemOp"
        write_filedb(path, elemental_records(tensors), metadata(kind, parameters))
        return
    momenta, paths = (sorted({key[n] for key in tensors}, reverse=True) for n in range(2))
    array = np.zeros((len(momenta), len(paths), T, *shape), complex)
    blocks = []
    for (momentum, steps, time), tensor in tensors.items():
        place = (momenta.index(momentum), paths.index(steps), time)
        array[place] = tensor.T if is_baryon else tensor
        blocks.append(((*place, *[0] * len(shape)), (1, 1, 1, *shape)))
    lists = {
        "moms": elements(momenta),
        "displacements_left_middle_right" if is_baryon else "displacements": elements(paths),
    }
    if is_baryon:
        text = metadata("baryonElemOpSuperb", parameters, tensorOrder="ijktdm", **lists)
    else:
        count = len(phasings)
        text = metadata("mesonElemOp", parameters, tensorOrder="ijtdmhH", phasings=elements(phasings), **lists)
        array = np.array([[(1 + 2 * sink + source) * array for source in range(count)] for sink in range(count)])
        blocks = [((0, 0, *origin), (count, count, *size)) for origin, size in blocks]
    write_sbt(path, array, blocks, metadata=text)


def every(*lists):
    return list(itertools.product(*lists))
