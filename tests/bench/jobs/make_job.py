"""Write a benchmark job, DIR/job.yaml, and its random data."""

import argparse
import itertools
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import yaml
from basis import Basis, make_basis, spinor


class Size(NamedTuple):
    vectors: int
    sources: list[int]
    separations: list[int]


EXTENT = 64  # the source at 60 crosses the boundary
SMALL = Size(3, [60], [3, 4])
SIZES = {
    "mesons": Size(256, [28, 60], [3, 4, 5]),
    "two-mesons": Size(128, [28, 60], [3, 4, 5, 6]),
    "three-mesons": Size(48, [60], [3, 4, 5, 6]),
    "nucleon-pion": Size(32, [60], [3, 4, 5, 6]),
    "two-nucleons": Size(32, [60], [3, 4, 5, 6]),
    "three-nucleons": Size(32, [60], [3, 4, 5, 6]),
}
PERAMBULATOR = "/from_{from}/to_{to}"
ELEMENTAL = "/t_{t}/derivative_{n}/momentum_{x}_{y}_{z}"
HADRONS = {
    "pip(x,y,z,t)": "dbar(t)[a,i] g5[a,b] meson(0,x,y,z,t)[i,j] u(t)[b,j]",
    "pi0(x,y,z,t)": "g5[a,b] meson(0,x,y,z,t)[i,j] (ubar(t)[a,i] u(t)[b,j] - dbar(t)[a,i] d(t)[b,j]) / sqrt(2)",
    "cg5[a,b]": "g2[a,c] g4[c,e] g5[e,b]",
    "diquark[a,b]": "(cg5[a,b] + cg5[a,c] g4[c,b]) / 2",
    "proton(n,x,y,z,t)[s]": "baryon(n,x,y,z,t)[i,j,k] u(t)[s,i] u(t)[a,j] diquark[a,b] d(t)[b,k]",
    "neutron(n,x,y,z,t)[s]": "baryon(n,x,y,z,t)[i,j,k] d(t)[s,i] d(t)[a,j] diquark[a,b] u(t)[b,k]",
}
NUCLEONS = ("cg5", "diquark", "proton", "neutron")
CHANNELS = {  # the definitions used, and one term of a multi-hadron operator
    "mesons": ((), ""),
    "two-mesons": (("pip", "pi0"), "pip({0},t) pi0({1},t)"),
    "three-mesons": (("pip",), "pip({0},t) pip({1},t) pip({2},t)"),
    "nucleon-pion": (
        ("pip", "pi0", *NUCLEONS),
        "spinor({k})[s] (proton(0,{0},t)[s] pi0({1},t) - sqrt(2) neutron(0,{0},t)[s] pip({1},t)) / sqrt(3)",
    ),
    "two-nucleons": (NUCLEONS, "proton(0,{0},t)[0] neutron(0,{1},t)[0]"),
    "three-nucleons": (NUCLEONS, "proton(0,{0},t)[0] neutron(0,{1},t)[0] neutron(0,{2},t)[1]"),
}


def keys(*values: int) -> str:
    return ",".join(map(str, values))


def operators(name: str, basis: Basis) -> list[list[str]]:
    bilinear = "{0!r} dbar(t)[a,i] g{1}[a,b] meson({2},t)[i,j] u(t)[b,j]"
    found = [[bilinear.format(w, g, keys(n, *p)) for w, g, (n, p) in op] for op in basis.mesons]
    found += [[f"proton({keys(n, *p)},t)[0]"] for n, p in basis.nucleons]
    product, count = CHANNELS[name][1], itertools.count()
    for op in basis.multis:
        found.append([f"{w!r} " + product.format(*(keys(*p) for p in ps), k=next(count)) for w, ps in op])
    return found


def shapes(basis: Basis, vectors: int) -> dict[str, list[int]]:
    return {kind: [vectors] * rank for kind, rank in (("meson", 2), ("baryon", 3)) if basis.elementals(kind)}


def job(name: str, basis: Basis, size: Size, seed: int) -> dict[str, Any]:
    def stored(file: str, dataset: str, shape: list[int]) -> dict[str, Any]:
        if name == "three-nucleons":
            return {"random": 2 * seed + (dataset == ELEMENTAL), "shape": shape}
        return {"file": file + ".{cfg}.h5", "dataset": dataset}

    tensors = {"tau(to,from)": stored("perambulators", PERAMBULATOR, [4, 4, size.vectors, size.vectors])}
    for kind, shape in shapes(basis, size.vectors).items():
        tensors[kind + "(n,x,y,z,t)"] = stored(kind + "s", ELEMENTAL, shape)
    if name == "nucleon-pion":
        spinors = (spinor(term) for op in basis.multis for term in op)
        tensors["spinor(k)"] = {"values": [[f"{z.real}{z.imag:+}i" for z in s] + [0, 0] for s in spinors]}
    define: dict[str, Any] = {head: body for head, body in HADRONS.items() if head.startswith(CHANNELS[name][0])}
    for digits in sorted({b.gamma for op in basis.mesons for b in op if len(b.gamma) > 1}):
        path = "a" + "ce"[: len(digits) - 1] + "b"
        define[f"g{digits}[a,b]"] = " ".join(f"g{d}[{path[n]},{path[n + 1]}]" for n, d in enumerate(digits))
    rows = {f"op{n}(t)": terms for n, terms in enumerate(operators(name, basis))}
    return {
        "format": 1,
        "variables": {"cfg": seed},
        "time": {"extent": EXTENT, "sources": size.sources, "separations": size.separations},
        "spin": basis.spin,
        "tensors": tensors,
        "quarks": {"u": "tau", "d": "tau"},
        "define": define | rows,
        "correlators": {name: {"rows": list(rows)}},
    }


def write_data(name: str, basis: Basis, size: Size, seed: int, folder: Path) -> None:
    rng = np.random.default_rng(seed)

    def noise(shape: list[int], variance: float) -> np.ndarray:
        return rng.normal(0, (variance / 2) ** 0.5, [*shape, 2]).view(complex)[..., 0]

    lines = {((t0 + dt) % EXTENT, t0) for t0 in size.sources for dt in size.separations}
    times = sorted({t for line in lines for t in line})
    if name in ("two-mesons", "nucleon-pion"):
        lines |= {(t, t) for t in times}
    with h5py.File(folder / f"perambulators.{seed}.h5", "w") as f:
        for to, start in sorted(lines):
            path = PERAMBULATOR.format_map({"to": to, "from": start})
            f[path] = noise([4, 4, size.vectors, size.vectors], 1 / (4 * size.vectors))
    for kind, shape in shapes(basis, size.vectors).items():
        with h5py.File(folder / f"{kind}s.{seed}.h5", "w") as f:
            for t, (n, (x, y, z)) in itertools.product(times, basis.elementals(kind)):
                f[ELEMENTAL.format(t=t, n=n, x=x, y=y, z=z)] = noise(shape, size.vectors ** (-len(shape) / 2))


def represent_list(dumper: yaml.SafeDumper, items: list) -> yaml.Node:
    """Numbers share a line; each formula gets its own."""
    numbers = not any(isinstance(item, list) or "(" in str(item) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=numbers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SIZES)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--vectors", type=int, metavar="N", help="distillation vectors")
    parser.add_argument("--seed", type=int, default=1, metavar="S", help="changes the data and a little of the basis")
    parser.add_argument("--small", action="store_true", help="the same operators at N = 3 and two time pairs")
    args = parser.parse_args()
    size = SMALL if args.small else SIZES[args.name]
    size = size._replace(vectors=args.vectors or size.vectors)
    basis = make_basis(args.name, args.seed)
    args.dir.mkdir(parents=True, exist_ok=True)
    yaml.SafeDumper.add_representer(list, represent_list)
    text = yaml.safe_dump(job(args.name, basis, size, args.seed), sort_keys=False, width=1000)
    (args.dir / "job.yaml").write_text(text)
    if args.name != "three-nucleons":
        write_data(args.name, basis, size, args.seed, args.dir)


if __name__ == "__main__":
    main()
