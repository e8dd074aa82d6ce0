"""HDF5 and NumPy files in their less plain forms."""

import itertools
import re
import unittest
from pathlib import Path

import h5py
import numpy as np
from support import InEmptyFolder, write_job

T = 4
SHAPE = (T, 2, 3, 5)


def copying(entries, indices="a,i,j"):
    return {
        "time": {"extent": T},
        "tensors": {f"x{n}(t)": entry for n, entry in enumerate(entries)},
        "correlators": {f"x{n}[{indices}]": f"x{n}(t)[{indices}]" for n in range(len(entries))},
    }


def dataset(name, **more):
    return {"file": "a.h5", "dataset": name, **more}


def write_typed(file, name, element, shape, values, chunks=None):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    if chunks:
        creation.set_chunk(chunks)
    made = h5py.h5d.create(file.id, name.encode(), element, h5py.h5s.create_simple(shape), creation)
    made.write(h5py.h5s.ALL, h5py.h5s.ALL, np.ascontiguousarray(values), mtype=element)


class Forms(InEmptyFolder):
    def setUp(self):
        super().setUp()
        self.values = np.round(8 * self.noise(*SHAPE)) + 0.5

    def check(self, entries, values=None):
        """Each entry is read whole and in part."""
        values = self.values if values is None else values
        take = [max(length - 1, 1) for length in values.shape[1:]]
        got = self.run_job(copying([*entries, *(entry | {"take": take} for entry in entries)]))
        for n, entry in enumerate(entries):
            np.testing.assert_array_equal(got[f"x{n}"][0], values, err_msg=str(entry))
            part = values[(slice(None), *map(slice, take))]
            np.testing.assert_array_equal(got[f"x{n + len(entries)}"][0], part, err_msg=str(entry))

    def test_array_types(self):
        with h5py.File("a.h5", "w") as file:
            colour = h5py.h5t.array_create(h5py.h5t.py_create(self.values.dtype), SHAPE[2:])
            write_typed(file, "plain", colour, SHAPE[:2], self.values)
            write_typed(file, "chunked", colour, SHAPE[:2], self.values, chunks=(3, 1))
            write_typed(file, "nested", h5py.h5t.array_create(colour, SHAPE[1:2]), SHAPE[:1], self.values)
            pairs = np.stack([self.values.real, self.values.imag], -1).astype("f2")
            write_typed(file, "halves", h5py.h5t.py_create(np.dtype(("f2", (5, 2)))), SHAPE[:3], pairs)
        self.check([*map(dataset, ("plain", "chunked", "nested")), dataset("halves", complex="last_axis")])

    def test_a_last_axis_of_two_reals(self):
        pairs = np.stack([self.values.real, self.values.imag], -1)
        np.save("c.npy", pairs.astype(">f4"))
        np.save("f.npy", np.asfortranarray(pairs))
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("x", data=pairs, chunks=(3, 1, 2, 2, 1), compression="gzip")
            file["y"] = self.values.real
        self.check([entry | {"complex": "last_axis"} for entry in ({"file": "c.npy"}, {"file": "f.npy"}, dataset("x"))])
        self.refused_job(["last axis of length 2", "[4, 2, 3, 5]"], copying([dataset("y", complex="last_axis")]))

    def test_packed_baryons(self):
        triples = list(itertools.combinations(range(5), 3))
        packed, whole = self.noise(T, len(triples)).astype("c8"), np.zeros((T, 5, 5, 5), complex)
        for (n, triple), order in itertools.product(enumerate(triples), itertools.permutations(range(3))):
            whole[(slice(None), *(triple[k] for k in order))] = (
                round(np.linalg.det(np.eye(3)[list(order)])) * packed[:, n]
            )
        np.save("a.npy", packed)
        np.save("pairs.npy", np.stack([packed.real, packed.imag], -1))
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("x", data=packed.astype(">c16"), chunks=(3, 4))
            file["odd"] = packed[:, 1:]
        entries = ({"file": "a.npy"}, {"file": "pairs.npy", "complex": "last_axis"}, dataset("x"))
        self.check([entry | {"packed": "i<j<k"} for entry in entries], whole)
        self.refused_job(["N (N-1) (N-2) / 6", "[4, 9]"], copying([dataset("odd", packed="i<j<k")]))

    def test_lzf(self):
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("x", data=self.values, compression="lzf", shuffle=True, chunks=(3, 2, 3, 4))
            self.assertLess(file["x"].id.get_storage_size(), self.values.nbytes)
        self.check([dataset("x")])

    def write_virtual(self):
        """The slices 0 and 2 interleave with the others, which come from a flat dataset and from the file itself."""
        Path("in").mkdir()
        with h5py.File("in/even.h5", "w") as file:
            file.create_dataset("x", data=self.values[[0, 0, 2]], chunks=(2, 1, 2, 2), compression="gzip")
        with h5py.File("in/flat.h5", "w") as file:
            file["x"] = self.values[1].ravel()
        with h5py.File("in/a.h5", "w") as file:
            file["own"] = self.values[3]
            for name in ("holes", "x"):
                layout = h5py.VirtualLayout(SHAPE, "c16")
                layout[::2] = h5py.VirtualSource("even.h5", "x", (3, *SHAPE[1:]))[1:]
                layout[1] = h5py.VirtualSource(str(Path("in/flat.h5").resolve()), "x", (30,))
                if name == "x":
                    layout[3] = h5py.VirtualSource(".", "own", SHAPE[1:])
                file.create_virtual_dataset(name, layout)
        return {"file": "in/a.h5", "dataset": "x", "zeros": "allowed"}

    def test_virtual_datasets(self):
        entry = self.write_virtual()
        self.check([entry])
        self.refused_job(["x0(3)", "maps no source"], copying([entry | {"dataset": "holes"}]))
        self.refused(["flat.h5"], "run", write_job(copying([entry])), "-o", "in/flat.h5", "--force")
        for words, shape, dtype in (
            ("never written", 30, "c16"),
            ("lacks cells", 29, "c16"),
            ("another type", 30, "f8"),
        ):
            with h5py.File("in/flat.h5", "w") as file:
                file.create_dataset("x", shape, dtype)
            self.refused_job([words, "flat.h5"], copying([entry]))
        Path("in/even.h5").unlink()
        self.refused_job(["even.h5"], copying([entry]))

    def test_npz(self):
        for save in (np.savez, np.savez_compressed):
            save("a.npz", c=self.values, f=np.asfortranarray(self.values.astype(">c8")))
            self.check([{"file": "a.npz", "dataset": name} for name in "cf"])
            self.refused_job(["no dataset z", "c, f"], copying([{"file": "a.npz", "dataset": "z"}]))
            self.assertIn('dataset: "f"', self.quarkloom("inspect", "a.npz").stdout)
            damaged = bytearray(Path("a.npz").read_bytes())
            damaged[300] ^= 1
            Path("a.npz").write_bytes(damaged)
            self.refused_job(["a.npz", "damaged"], copying([{"file": "a.npz", "dataset": "c"}]))

    def test_more_shared_chunks_than_memory_keeps(self):
        values = self.rng.integers(1, 100, (T, 8, 300, 300)).astype("c16")
        np.save("f.npy", np.asfortranarray(values))
        np.savez("a.npz", x=values)
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("x", data=values, chunks=(3, 3, 70, 110))
            file.create_dataset("rows", data=values, chunks=(3, 3, 70, 300))
        job = copying([{"file": "f.npy"}, dataset("x"), {"file": "a.npz", "dataset": "x"}, dataset("rows")])
        job["correlators"] = {"c": "x0(t)[a,i,j] x1(t)[a,j,i]", "d": "x2(t)[a,i,j] x3(t)[a,i,j]"}
        got = self.run_job(job, "--threads=2")
        np.testing.assert_array_equal(got["c"][0], np.einsum("taij,taji->t", values, values))
        np.testing.assert_array_equal(got["d"][0], np.einsum("taij,taij->t", values, values))

    def test_what_only_hdf5_2_reads(self):
        if not hasattr(h5py.h5t, "COMPLEX_IEEE_F64LE"):
            self.skipTest("this h5py was not built with HDF5 2")
        with h5py.File("a.h5", "w") as file:
            write_typed(file, "x", h5py.h5t.COMPLEX_IEEE_F64LE, SHAPE, self.values)
            write_typed(file, "y", h5py.h5t.COMPLEX_IEEE_F32BE, SHAPE, self.values.astype(">c8"), chunks=(3, 1, 2, 2))
        with h5py.File("latest.h5", "w", libver="latest") as file:
            file.create_dataset("x", data=self.values, compression="gzip")
        entries = [dataset("x"), dataset("y"), dataset("x", file="latest.h5")]
        if re.search(r"HDF5\W+1\.", self.quarkloom("--version").stdout):
            self.assertNotIn("libver", self.refused_job(["too old", "HDF5 2"], copying(entries[:1])))
            self.refused_job(["HDF5"], copying(entries[2:]))
        else:
            self.check(entries)


if __name__ == "__main__":
    unittest.main()
