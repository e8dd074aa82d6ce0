"""Every format reads as NumPy reads it, and every fault in data is refused with its cause."""

import itertools
import os
import unittest
from pathlib import Path

import h5py
import numpy as np
import yaml
from support import InEmptyFolder, write_job, write_sbt

T = 3
SHAPE = (T, 4, 5)
WRAPPED = [((2, 3, 0), (2, 3, 5)), ((1, 0, 0), (1, 4, 5)), ((2, 2, 4), (2, 1, 2)), ((2, 2, 1), (2, 1, 3))]


def reading(entries, indices="i,j"):
    """A job whose correlators are its tensors."""
    return {
        "time": {"extent": T},
        "tensors": {f"{name}(t)": entry for name, entry in entries.items()},
        "correlators": {f"{name}[{indices}]": f"{name}(t)[{indices}]" for name in entries},
    }


def compound(array, real, imaginary, part, *, flipped=False, padding=0):
    size = np.dtype(part).itemsize
    names = [imaginary, real] if flipped else [real, imaginary]
    stored = np.zeros(array.shape, {"names": names, "formats": [part, part], "offsets": [0, size + padding]})
    stored[real], stored[imaginary] = array.real, array.imag
    return stored


class Reading(InEmptyFolder):
    def typed(self, dtype, shape=SHAPE):
        """Whole numbers, which every type holds exactly."""
        parts = self.rng.integers(0 if "u" in dtype else -100, 100, size=(2, *shape))
        return (parts[0] + 1j * parts[1] if "c" in dtype else parts[0]).astype(dtype)

    def check(self, stored, indices="i,j"):
        """`stored` holds (entry, array) pairs. Each is read whole and in part, in both precisions."""
        entries, expected = {}, {}
        for n, (entry, array) in enumerate(stored):
            take = [max(length - 2, 1) for length in array.shape[1:]]
            entries |= {f"whole{n}": entry, f"part{n}": {**entry, "take": take}}
            expected |= {f"whole{n}": array, f"part{n}": array[(slice(None), *map(slice, take))]}
        for precision in ("double", "single"):
            got = self.run_job(reading(entries, indices), "--precision", precision)
            for name, array in expected.items():
                np.testing.assert_array_equal(got[name][0], array, err_msg=f"{entries[name]} in {precision}")

    def test_raw_and_npy_files_of_every_type_and_order(self):
        stored = []
        kinds = ["c16", "c8", "f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1"]
        for n, dtype in enumerate(map("".join, itertools.product("<>", kinds))):
            array = self.typed(dtype)
            Path(f"{n}.bin").write_bytes(b"odd" + array.tobytes() + b"rest")
            stored.append(({"file": f"{n}.bin", "dtype": dtype, "shape": SHAPE, "offset": 3}, array))
            for order, version in (("C", (1, 0)), ("F", (2 + n % 2, 0))):
                with Path(f"{n} é{order}").open("wb") as file:
                    np.lib.format.write_array(file, np.array(array, order=order), version)
                stored.append(({"file": f"{n} é{order}"}, array))
        self.check(stored)

    def test_hdf5_types_and_layouts(self):
        z = self.typed("c16")
        with h5py.File("a.h5", "w", userblock_size=1024) as file:
            arrays = [self.typed(t) for t in ("<c16", ">c16", "<c8", ">c8", "<f8", ">f4", "<f2", "<i8", ">i2", "<u4")]
            pairs = [(array, array) for array in [*arrays, z.real > 0]]
            pairs += [
                (compound(z, "re", "im", "<f8"), z),
                (compound(z, "Real", "Imaginary", ">f4"), z),
                (compound(z, "REAL", "IMAG", "<f8", flipped=True), z),
                (compound(z, "R", "I", "<f4", flipped=True, padding=4), z),
                (compound(z, "r", "i", "<i4", flipped=True), z),
            ]
            layouts = [{}, {"chunks": (2, 3, 2)}, {"chunks": SHAPE, "compression": "gzip", "fletcher32": True}]
            stored = []
            for n, ((data, array), layout) in enumerate(itertools.product(pairs, layouts)):
                file.create_dataset(f"g/{n}", data=data, **layout)
                stored.append(({"file": "a.h5", "dataset": f"g/{n}"}, array))
            file["soft"] = h5py.SoftLink("/g/0")
        with h5py.File("b.h5", "w", libver=("v110", "v110")) as file:
            file["outside"] = h5py.ExternalLink("a.h5", "/soft")
            for n, layout in enumerate([*layouts, {"maxshape": (None, 4, 5)}, {"maxshape": (None, None, 5)}]):
                file.create_dataset(f"new{n}", data=z, **layout)
                stored.append(({"file": "b.h5", "dataset": f"new{n}"}, z))
        self.check([*stored, ({"file": "b.h5", "dataset": "/outside"}, arrays[0])])

    def test_tensors_larger_than_the_buffers(self):
        stored = []
        for n, shape in enumerate([(T, 1, 3, 70000), (T, 40, 50, 40)]):
            array = self.typed(">c16", shape)
            np.save(f"c{n}.npy", array)
            np.save(f"f{n}.npy", np.asfortranarray(array))
            stored += [({"file": f"c{n}.npy"}, array), ({"file": f"f{n}.npy"}, array)]
        self.check(stored, "i,j,k")

    def test_sbt_types_checksums_wrapping_and_parts(self):
        stored = []
        for n, (dtype, checksums) in enumerate(itertools.product(["<c16", ">c16", "<c8", ">f4", "<i4"], range(3))):
            array = self.typed(dtype)
            write_sbt(f"{n}.sbt", array, WRAPPED, checksums=checksums, metadata="<a/>", piece=100)
            for part, block in zip((0, 1, 5, 10), WRAPPED, strict=True):
                write_sbt(f"[{n}]*.sbt.part_{part}", array, [block], checksums=checksums)
            Path(f"[{n}]*.sbt.part_0.log").write_text("not a part")
            stored += [({"file": f"{n}.sbt"}, array), ({"file": f"[{n}]*.sbt"}, array)]
        self.check(stored)

    def test_symmetry_is_checked_to_the_stored_precision(self):
        array = self.noise(T, 4, 2, 4)
        array = array - array.swapaxes(1, 3) + 1e-6 * self.noise(*array.shape)
        np.save("a.npy", array.astype("c8"))
        job = reading({"x": {"file": "a.npy", "antisymmetric": [0, 2]}}, "i,j,k")
        self.assert_close(self.run_job(job)["x"][0], array, 1e-5)
        np.save("a.npy", array)
        self.refused_job(["x(", "a.npy", "not antisymmetric in the indices 0 and 2"], job)

    def test_inspect_gives_entries_that_read_the_file(self):
        array = self.noise(2, 2)
        with h5py.File('a "b".h5', "w") as file:
            file.attrs["note"] = "two\nlines"
            file["names"] = ["x", "y"]
            for p, t in itertools.product((-1, 0), (7, 12)):
                file[f"meson/p{p}_t{t:03d}"] = (p + t) * array
            file["meson/p0_t007"].attrs["momentum"] = [0, 0, 1]
        text = self.quarkloom("inspect", 'a "b".h5').stdout
        for words in ("/meson/p-1_t012  [2, 2] complex128", "momentum = 0 0 1", "= x y", "lines"):
            self.assertIn(words, text)
        job = yaml.safe_load(text) | {"correlators": {"c[i,j]": "meson(-1,12)[i,j] + meson(0,7)[i,j]"}}
        self.assert_close(self.run_job(job)["c"][0, 0], 18 * array)
        np.save("row.npy", array[0])
        array[0].tofile("data")
        write_sbt("row.sbt", array[0], [((0,), (2,))])
        for path in ("row.npy", "data", "row.sbt"):
            job = yaml.safe_load(self.quarkloom("inspect", path).stdout)
            job["correlators"] = {"c[i]": f"{Path(path).stem}[i]"}
            self.assert_close(self.run_job(job)["c"][0, 0], array[0])


class Refusing(InEmptyFolder):
    def write_faults(self):
        good = self.noise(*SHAPE)
        np.save("good.npy", good)
        np.save("long.npy", self.noise(T + 1, 4, 5))
        np.save("short.npy", good[:2])
        np.save("empty.npy", good[:, :0])
        np.save("scalar.npy", 1.0)
        np.save("text.npy", np.full(SHAPE, "a"))
        np.save("record.npy", compound(good, "r", "i", "f8"))
        np.savez("zip.npz", good)
        good.tofile("raw")
        npy = Path("good.npy").read_bytes()
        huge = npy.replace(b"(3, 4, 5), }" + b" " * 20, b"(3, 40000000000, 50000000000), }")
        files = {
            "cut.npy": npy[:-1],
            "head.npy": npy[:30],
            "bad.npy": npy.replace(b"shape", b"shope"),
            "huge.npy": huge,
        }
        with h5py.File("a.h5", "w") as file:
            file["light/good"] = good
            file["words"] = ["a", "b"]
            file["xy"] = compound(good, "x", "y", "f8")
            file.create_dataset("unwritten", SHAPE, "c16")
            file.create_dataset("holes", SHAPE, "c16", chunks=(1, 2, 5))[:, :2] = 1
            layout = h5py.VirtualLayout(SHAPE, "c16")
            layout[:] = h5py.VirtualSource("gone.h5", "x", SHAPE)
            file.create_virtual_dataset("virtual", layout)
            file.create_dataset("filtered", SHAPE, "c16", compression=500, allow_unknown_filter=True)
            file["dangling"] = h5py.ExternalLink("gone.h5", "/x")
            for t in range(T):
                file[f"ragged{t}"] = good[t, : 4 - t // 2]
        files |= {
            "cut.h5": Path("a.h5").read_bytes()[:-100],
            "nothing": b"",
            "lfs.npy": b"version https://git-lfs.github",
        }
        for name, data in files.items():
            Path(name).write_bytes(data)
        os.mkfifo("pipe")
        write_sbt("holes.sbt", good, WRAPPED[1:])
        write_sbt("twice.sbt", good, [((0, 0, 0), (T, 2, 5)), ((0, 1, 0), (T, 2, 5))])
        write_sbt("mixed.sbt.part_0", good, WRAPPED[:2])
        write_sbt("mixed.sbt.part_1", good.astype("c8"), WRAPPED[2:])

    def test_each_fault_is_named_and_all_at_once(self):
        self.write_faults()
        raw = {"file": "raw", "dtype": "<c16", "shape": SHAPE}
        faults = [
            ({"file": "gone.npy"}, "gone.npy does not exist"),
            ({"file": "."}, "is a folder"),
            ({"file": "pipe"}, "not a regular file"),
            ({"file": "nothing"}, "is empty"),
            ({"file": "lfs.npy"}, "git lfs pull"),
            ({"file": "zip.npz"}, "needs a `dataset`"),
            ({"file": "raw"}, "needs `dtype` and `shape`"),
            ({"file": "long.npy"}, "longer than the time extent"),
            ({"file": "short.npy"}, "outside its axis of length 2"),
            ({"file": "empty.npy"}, "axis of length 0"),
            ({"file": "scalar.npy"}, "no axis left for the key `t`"),
            ({"file": "text.npy"}, "has the type"),
            ({"file": "record.npy"}, "has the type `record`"),
            ({"file": "cut.npy"}, "truncated"),
            ({"file": "head.npy"}, "truncated inside"),
            ({"file": "bad.npy"}, "damaged .npy header"),
            ({"file": "huge.npy"}, "overflows"),
            ({"file": "good.npy", "take": [4, 6]}, "`take` [4, 6] goes beyond the stored shape [4, 5]"),
            ({"file": "good.npy", "take": [4]}, "one length for each index"),
            ({"file": "good.npy", "symmetric": [0, 1]}, "symmetry does not fit the shape [4, 5]"),
            ({"file": "good.npy", "dataset": "x"}, "leave out `dataset`"),
            (raw | {"dtype": "<c8"}, "twice as much"),
            (raw | {"shape": [T, 4, 6]}, "shorter"),
            (raw | {"shape": [T, 4, 4]}, "longer"),
            (raw | {"offset": 1}, "after the offset"),
            (raw | {"file": "good.npy"}, "leave out `dtype`"),
            ({"file": "a.h5"}, "needs a `dataset`"),
            ({"file": "raw", "dataset": "x"}, "not an HDF5 file"),
            ({"file": "cut.h5", "dataset": "x"}, "truncated"),
            ({"file": "a.h5", "dataset": "/ligth/good"}, "did you mean `light`"),
            ({"file": "a.h5", "dataset": "/light/t{t}"}, "the group /light holds good"),
            ({"file": "a.h5", "dataset": "/light"}, "is a group"),
            ({"file": "a.h5", "dataset": "words"}, "holds text"),
            ({"file": "a.h5", "dataset": "xy"}, "compound of `x` and `y`"),
            ({"file": "a.h5", "dataset": "unwritten"}, "never written"),
            ({"file": "a.h5", "dataset": "holes"}, "the chunk at [0, 2, 0]"),
            ({"file": "a.h5", "dataset": "virtual"}, "gone.h5"),
            ({"file": "a.h5", "dataset": "filtered"}, "HDF5_PLUGIN_PATH"),
            ({"file": "a.h5", "dataset": "dangling"}, "gone.h5"),
            ({"file": "a.h5", "dataset": "ragged{t}"}, "is [3, 5], but that of"),
            ({"file": "holes.sbt"}, "in no block"),
            ({"file": "twice.sbt"}, "overlaps"),
            ({"file": "mixed.sbt"}, "differs from"),
        ]
        job = reading({f"x{n}": entry for n, (entry, _) in enumerate(faults)})
        done = self.quarkloom("check", write_job(job), status=2)
        for n, (entry, words) in enumerate(faults):
            lines = "\n".join(line for line in (done.stdout + done.stderr).splitlines() if f" x{n}(" in line)
            self.assertIn(words, lines, done.stderr)
            self.assertIn(entry["file"], lines)

    def test_many_missing_tensors_hide_no_other_entry(self):
        h5py.File("a.h5", "w").close()
        job = reading({"x": {"file": "a.h5", "dataset": "t{t}"}, "y": {"file": "gone.npy"}})
        job["time"]["extent"] = 500
        self.refused_job(["501 problems", "x(0)", "x(1)", "x(499)", "y(0), y(1)", "492 more", "gone.npy"], job)

    def test_only_the_numbers_that_are_read_must_be_finite(self):
        array = self.noise(*SHAPE)
        for bad, words, precision in (
            (np.nan, "a NaN", "double"),
            (complex(0, np.inf), "an infinity", "single"),
        ):
            array[1, 3, 2] = bad
            np.save("a.npy", array)
            job = reading({"x": {"file": "a.npy"}})
            self.refused_job(["x(1)", "a.npy", words, "[3, 2]"], job, "--precision", precision)
        array[1, 3, 2] = 1e300
        np.save("a.npy", array)
        self.refused_job(["x(1)", "too far from the others for single"], job, "--precision", "single")
        array[1, 3, 2] = np.nan
        np.save("a.npy", array)
        self.assert_close(self.run_job(reading({"x": {"file": "a.npy", "take": [3, 5]}}))["x"][0], array[:, :3])

    def test_a_file_that_is_still_being_written(self):
        with h5py.File("a.h5", "w", locking=True) as file:
            file["x"] = self.noise(*SHAPE)
            file.flush()
            self.refused_job(["a.h5 is locked"], reading({"x": {"file": "a.h5", "dataset": "x"}}))

    def test_a_damaged_hdf5_chunk(self):
        with h5py.File("a.h5", "w") as file:
            dataset = file.create_dataset("x", data=self.noise(*SHAPE), chunks=SHAPE, fletcher32=True)
            at = dataset.id.get_chunk_info(0).byte_offset + 9
        data = bytearray(Path("a.h5").read_bytes())
        data[at] ^= 1
        Path("a.h5").write_bytes(data)
        self.refused_job(["x(", "a.h5", "checksum"], reading({"x": {"file": "a.h5", "dataset": "x"}}))

    def test_a_large_sbt_file_verifies_the_blocks_that_are_read(self):
        array = np.ones((T, 700, 700), "c16")
        write_sbt("a.sbt", array, [((t, 0, 0), (1, 700, 700)) for t in range(T)], piece=1 << 20)
        with Path("a.sbt").open("r+b") as file:
            file.seek(-100, os.SEEK_END)
            file.write(b"\x01")
        job = reading({"x": {"file": "a.sbt", "take": [1, 1]}})
        self.refused_job(["x(2)", "the block at [2, 0, 0] fails its checksum"], job)
        job["time"]["separations"] = "0..1"
        self.assert_close(self.run_job(job)["x"], np.ones((1, 2, 1, 1)))

    def test_any_changed_or_lost_byte_of_an_sbt_file(self):
        for checksums in (1, 2):
            write_sbt(
                "a.sbt", self.noise(2).astype("c8"), [((0,), (1,)), ((1,), (1,))], checksums=checksums, metadata="x"
            )
            self.quarkloom("inspect", "a.sbt")
            good = Path("a.sbt").read_bytes()
            for at in range(4, len(good), 5):
                flipped = good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1 :]
                for data in (flipped, good[:at]) if at % 4 == 0 else (flipped,):
                    Path("a.sbt").write_bytes(data)
                    self.refused(["a.sbt"], "inspect", "a.sbt")

    def test_mangled_headers_are_refused_or_read(self):
        """Without checksums some damage leaves a valid file. None may crash, which the sanitizers would show."""
        array = np.arange(60, dtype="i4").reshape(SHAPE)
        np.save("good.npy", array)
        write_sbt("good.sbt", array, WRAPPED, checksums=0)
        words = [np.float64(x).tobytes() for x in (0, 1, 2, 4, -1, 2**53, 1e300, np.nan)] + [b"9" * 8, b"(',)'[]:"]
        entries = {}
        for n in range(600):
            data = bytearray(Path("good.sbt" if n % 3 else "good.npy").read_bytes())
            at = self.rng.integers(8, 170)
            if n % 2:
                data[at // 8 * 8 : at // 8 * 8 + 8] = words[self.rng.integers(len(words))]
            else:
                data[at] = self.rng.integers(256)
            Path(f"{n}").write_bytes(data)
            entries[f"x{n}"] = {"file": f"{n}", "take": SHAPE[1:]}
        done = self.quarkloom("check", write_job(reading(entries)), status=2)
        valid = {name: entry for name, entry in entries.items() if f" {name}(" not in done.stdout + done.stderr}
        self.assertTrue(20 < len(valid) < 300, len(valid))
        self.assertEqual(len(self.run_job(reading(valid))), len(valid))


if __name__ == "__main__":
    unittest.main()
