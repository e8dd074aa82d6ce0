"""What the tests of data files share: running the program, and writing .sbt files."""

import json
import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(os.environ["QUARKLOOM_ROOT"])


class InEmptyFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        self.rng = np.random.default_rng(7)

    def noise(self, *shape):
        return self.rng.normal(size=shape) + 1j * self.rng.normal(size=shape)

    def attempt(self, *words):
        command = [os.environ["QUARKLOOM"], *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=200, check=False)

    def quarkloom(self, *words, status=0):
        done = self.attempt(*words)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("HDF5-DIAG", done.stderr)
        return done

    def refused(self, words, *command):
        message = self.quarkloom(*command, status=2).stderr
        for word in words:
            self.assertIn(word, message)
        return message

    def run_job(self, job, *options, output="out.h5"):
        """Runs a job, given as a path or a dictionary, and returns its correlators."""
        if isinstance(job, dict):
            job = write_job(job)
        self.quarkloom("run", job, "-o", output, "--force", "--device=cpu", "--threads=1", *options)
        return correlators(output)

    def refused_job(self, words, job, *options):
        message = self.refused(words, "run", write_job(job), "-o", "never.h5", "--device=cpu", *options)
        Path("never.h5.checkpoint").unlink(missing_ok=True)
        self.assertEqual(list(Path().glob("*never*")), [])
        return message

    def assert_close(self, got, expected, tolerance=1e-13):
        self.assertEqual(np.shape(got), np.shape(expected))
        self.assertLessEqual(np.abs(got - expected).max(), tolerance * np.abs(expected).max())


def write_job(job):
    Path("job.json").write_text(json.dumps(job, ensure_ascii=False), encoding="utf-8")
    return "job.json"


def correlators(path):
    found = {}
    with h5py.File(path) as file:
        file["correlators"].visititems(lambda n, x: found.update({n: x[()]}) if isinstance(x, h5py.Dataset) else None)
    return found


def write_sbt(path, array, blocks, *, checksums=2, metadata="", piece=1000):
    """Writes the blocks, each an (origin, size) that may wrap, two to a chunk, in the array's type and byte order."""
    order = ">" if array.dtype.byteorder == ">" else "<"

    def reals(*numbers):
        return struct.pack(f"{order}{len(numbers)}d", *numbers)

    def checksum(data):
        crcs = [zlib.crc32(data[at : at + piece]) for at in range(0, len(data), piece)]
        return zlib.crc32(struct.pack(f"{order}{len(crcs)}I", *crcs))

    def values(origin, size):
        cells = [(o + np.arange(n)) % length for o, n, length in zip(origin, size, array.shape, strict=True)]
        return array[np.ix_(*cells)].astype(array.dtype).tobytes()

    kind = {"f4": 0, "f8": 1, "c8": 2, "c16": 3, "i4": 5}[array.dtype.str[1:]]
    text = metadata.encode()
    index = struct.pack(f"{order}6i", 314, 0, kind, checksums, array.ndim, len(text)) + text + bytes(-len(text) % 8)
    index += reals(*array.shape, piece)
    chunks = [blocks[at : at + 2] for at in range(0, len(blocks), 2)]
    data = index + reals(len(chunks))
    for chunk in chunks:
        bounds = reals(len(chunk), *(n for origin, size in chunk for n in (*origin, *size)))
        contents = [values(*block) for block in chunk]
        index += bounds
        data += bounds + b"".join(contents) + (reals(*map(checksum, contents)) if checksums == 2 else b"")
    if checksums:
        data += reals(checksum(data) if checksums == 1 else zlib.crc32(index))
    Path(path).write_bytes(data)


def write_filedb(path, records, metadata, *, page=512, buckets=4, order="<", version=6, stale=False, crc=zlib.crc32):
    """Writes {key: value} as FILEDB lays it out, but for its hash function. With `stale`, a page that no bucket needs
    repeats some entries, and the head does not say where the buckets are."""
    none, live = 0xFFFFFFFF, 0xFFEE if version == 6 else 0xFFEEFFEE
    pages = [bytearray(page)]

    def new_page(kind, previous=None):
        pages.append(bytearray(page))
        struct.pack_into(f"{order}4I2H", pages[-1], 0, len(pages) - 1, none, none, 0xE0F1A2B9, 0, kind)
        if previous:
            struct.pack_into(f"{order}I", pages[previous], 8, len(pages) - 1)
        return len(pages) - 1

    text = struct.pack(f"{order}I", len(metadata)) + metadata.encode()
    for at in range(0, len(text), page - 28):
        pages[new_page(0x4001)][28:] = text[at : at + page - 28].ljust(page - 28, b"\0")
    first = len(pages)
    ends = [
        (new_page(0x1001), 0, page) for _ in range(buckets)
    ]  # The last page, its entries, and where its keys begin.
    data, at = None, page
    for key, value in records.items():
        bucket = zlib.crc32(key) % buckets
        number, slot, top = ends[bucket]
        if top - len(key) - 16 < 28 + 12 * (slot + 1):
            number, slot, top = new_page(0x3001, number), 0, page
        top -= len(key) + 16
        ends[bucket] = number, slot + 1, top
        if at + 20 >= page:
            data, at = new_page(0x2001), 32
        struct.pack_into(f"{order}H", pages[number], 16, slot + 1)
        struct.pack_into(f"{order}3I", pages[number], 28 + 12 * slot, top + 16, len(key), top)
        struct.pack_into(f"{order}4I{len(key)}s", pages[number], top, data, at, len(value), crc(value), key)
        rest = memoryview(struct.pack(f"{order}5I", len(value), live, 0, number, slot) + value)
        while rest:
            if at == page:
                if len(pages) % 300 == 0:
                    new_page(0)  # A value's pages need not follow each other.
                data, at = new_page(0x2001, data), 32
            piece, rest = rest[: page - at], rest[page - at :]
            pages[data][at : at + len(piece)] = piece
            at += len(piece)
    if stale:
        pages[new_page(0x3001)][12:] = pages[first + zlib.crc32(key) % buckets][12:]
    for other in pages[1:]:
        struct.pack_into(f"{order}I", other, 20, crc(other[:20] + other[24:]))
    head, doublings = pages[0], buckets.bit_length()
    struct.pack_into(
        ">7I", head, 0, 0xCECE3434, version, 1234 if order == "<" else 4321, page, 0, doublings - 1, buckets - 1
    )
    struct.pack_into(">I8xH", head, 40, len(records), 1)
    struct.pack_into(f">{doublings + 1}I", head, 72, *(first + 2**n // 2 for n in range(doublings)), len(pages))
    struct.pack_into(">I", head, 328, 0 if stale else crc(head[:328]))
    Path(path).write_bytes(b"".join(pages))
