"""Reads what NumPy and SciPy save, has them read what rql exports, and reads files that are made byte by byte.

usage: against_numpy.py RQL
"""

import os
import resource
import signal
import struct
import subprocess
import sys
import tempfile
import unittest
import wave
from pathlib import Path

import numpy as np
from scipy.io import wavfile

RQL = str(Path(sys.argv.pop(1)).resolve())


def rql(*arguments, code=0, **options):
    done = subprocess.run([RQL, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == code, done.stderr
    return done.stdout if code == 0 else done.stderr


def run(query, *arguments, **options):
    Path("q.rql").write_text(query)
    return rql("run", "q.rql", *arguments, **options)


def rows(query, stream="a"):
    return [line.split(",", 1)[1] for line in run(query, "--print", stream, "--format", "csv").splitlines()[1:]]


def first_index(query):
    """Counted from 08:00."""
    return int(
        run(f"START '2024-03-01T08:00'\n{query}", "--print", "a", "--format", "csv").splitlines()[1].split(",")[0]
    )


def edf(duration, signals, records, promised=None):
    def each(width, value):
        return f"{value:{width}}" * len(signals)

    head = f"{'0':168}01.03.2409.00.00{'':8}{'EDF+D':44}{promised or len(records):<8}{duration:8}{len(signals):<4}"
    head += "".join(f"{label:16}" for label in signals) + each(88, "") + (each(8, "0") + each(8, "99")) * 2
    head += each(80, "") + "".join(f"{count:<8}" for count in signals.values()) + each(32, "")
    notes = 2 * signals["EDF Annotations"]
    data = b"".join(np.int16(samples).tobytes() + text.ljust(notes, b"\0") for samples, text in records)
    Path("a.edf").write_bytes(head.encode() + data)


class Formats(unittest.TestCase):
    def setUp(self):
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))

    def test_edf_has_a_start_and_events(self):
        records = [([1, 2], b"+0.5\x14\x14\0+1\x152\x14W\x14off\x14"), ([3, 4], b"+1.5\x14\x14\0+2\x14on\x14")]
        edf("1", {"x": 2, "EDF Annotations": 16}, records)
        self.assertEqual(first_index(rql("declare", "a.edf")), 7201)
        events = rql("declare", "a.edf", "--with", "annotations=true")
        self.assertEqual(rows(events), [",", "W,2", ",", "on,"])
        self.assertEqual(rows(events, "a_2"), [",", "off,2", ",", ","])
        query = "DECLARE text STRING[3] STREAM a, 1/2 FILE 'a.edf' WITH (annotations = true)"
        self.assertIn("nth = 1", run(query, "--print", "a", code=1))

    def test_edf_of_odd_or_no_duration(self):
        edf("0.999983", {"x": 2500, "EDF Annotations": 4}, [([7] * 2500, b"+0\x14\x14")])
        self.assertEqual(rows(rql("declare", "a.edf")), ["7"] * 2500)
        edf("0", {"x": 1, "EDF Annotations": 4}, [([1], b"+0\x14\x14"), ([2], b"+1.5\x14\x14")])
        self.assertEqual(rows(rql("declare", "a.edf")), ["1", "", "", "2"])
        edf("0", {"EDF Annotations": 16}, [([], b"+0\x14\x14\0+1\x152\x14W\x14")])
        self.assertEqual(rows(rql("declare", "a.edf")), [",", "W,2", ","])

    def test_edf_whose_size_contradicts_its_header(self):
        for promised in (1, 3):
            edf("1", {"x": 1, "EDF Annotations": 4}, [([1], b"+0\x14\x14"), ([2], b"+1\x14\x14")], promised)
            self.assertIn("length = 'file'", rql("declare", "a.edf", code=1))
            self.assertEqual(rows(rql("declare", "a.edf", "--with", "length=file")), ["1", "2"])

    def test_wfdb_skew_counts_samples_and_crosses_segments(self):
        np.arange(8, dtype="<i2").tofile("s.dat")
        Path("s.hea").write_text("s 1 1 4\ns.dat 16x2:2 1\n")
        Path("a.hea").write_text("a/2 1 1 8\ns 4\ns 4\n")
        self.assertEqual(rows(rql("declare", "a.hea")), [*"23456701234567", "", ""])

    def test_wfdb_has_a_start_and_events(self):
        Path("a.hea").write_text("a 1 2 5 9:00:00.5 01/03/2024\na.dat 16\n")
        Path("a.dat").write_bytes(bytes(10))
        Path("a.atr").write_bytes(struct.pack("<2H2s5H", 28 << 10 | 1, 63 << 10 | 2, b"(N", 59 << 10, 0, 2, 5 << 10, 0))
        self.assertEqual(first_index(rql("declare", "a.hea")), 7201)
        for arguments in (["a.atr"], ["a.hea", "--with", "annotations=atr"]):
            self.assertEqual(rows(rql("declare", *arguments)), [",", "+,(N", ",", "V,", ","])
        self.assertEqual(rows("DECLARE code INTEGER STREAM a, 1/2 FILE 'a.atr'"), ["", "28", "", "5", ""])

    def test_dates_place_the_rows_of_an_array(self):
        dates = ["2024-03-01T09", "2024-03-01T10", "2024-03-01T12"]
        np.save("a.npy", np.array(list(zip(dates, [1, 2, 3], strict=True)), [("t", "M8[ns]"), ("v", "f8")]))
        self.assertEqual(rows(rql("declare", "a.npy")), ["1", "2", "", "3"])
        self.assertEqual(first_index(rql("declare", "a.npy")), 1)
        query = "DECLARE v DOUBLE STREAM a, {} FILE 'a.npy'"
        self.assertEqual(rows(query.format(1800)), ["1", "", "2", "", "", "", "3"])
        self.assertIn("WITH (time = false)", run(query.format(7200), "--print", "a", code=1))
        self.assertEqual(rows(query.format(7200) + " WITH (time = false)"), ["1", "2", "3"])

    def test_a_field_does_not_read_another_than_the_one_that_it_names(self):
        np.save("a.npy", np.array([(1, 2)], [("x", "f8"), ("y", "f8")]))
        query = "DECLARE y DOUBLE, z DOUBLE STREAM a, 1 FILE 'a.npy'"
        self.assertIn("field 'y' would read slot 0", run(query, "--print", "a", code=1))

    def test_nothing_in_an_array_is_cut_or_rounded_unasked(self):
        np.save("a.npy", np.array(["żółć"]))
        self.assertIn("8 bytes", run("DECLARE s STRING[3] STREAM a, 1 FILE 'a.npy'", "--print", "a", code=1))
        np.save("a.npy", np.array([2**60, 2**60 + 1]))
        query = "DECLARE t DOUBLE STREAM a, 1 FILE 'a.npy'"
        self.assertIn("row 1 holds", run(query, "--print", "a", code=1))
        self.assertEqual([float(row) for row in rows(query + " WITH (round = true)")], [2.0**60] * 2)

    def test_a_late_null_widens_an_exported_array(self):
        values = np.arange(-5, 300_000, dtype="<i4")
        values.tofile("a.bin")
        query = "DECLARE x INTEGER STREAM a, 1 FILE 'a.bin'\nSELECT if(x != 299990, x) AS x STREAM b FROM a VOLATILE"
        run(query, "--export", "b=b.npy", "--time")
        np.testing.assert_array_equal(np.load("b.npy")["x"], np.where(values == 299_990, np.nan, values))

    def test_numpy_loads_a_spectrum_with_its_times(self):
        np.ones(4096).tofile("a.bin")
        query = "DECLARE x DOUBLE STREAM a, 1 FILE 'a.bin'\nSELECT * STREAM s FROM spectrum(a, 2048, 2048) VOLATILE"
        run(query, "--export", "s=s.npy", "--time")
        array = np.load("s.npy")
        self.assertEqual(array[array.dtype.names[-1]].shape, (2, 1025))

    def test_other_programs_read_an_exported_wav_file(self):
        wavfile.write("a.wav", 8000, np.int16([[1, -2], [16384, -32768], [0, 5]]))
        run(rql("declare", "a.wav"), "--export", "a=b.wav")
        np.testing.assert_array_equal(wavfile.read("b.wav")[1] * 32768, wavfile.read("a.wav")[1])
        run("DECLARE right INTEGER, left INTEGER STREAM a, 1/8000 FILE 'a.wav'", "--export", "a=b.wav")
        with wave.open("b.wav") as file:
            self.assertEqual(file.readframes(9), np.int16([-2, 1, -32768, 16384, 5, 0]).tobytes())

    def test_quiet_samples_in_the_high_bits_of_32(self):
        wavfile.write("a.wav", 8000, np.int32([256, -512]))
        data = Path("a.wav").read_bytes()
        Path("a.wav").write_bytes(data[:34] + b"\x18" + data[35:])
        self.assertEqual([float(row) * 2**23 for row in rows(rql("declare", "a.wav"))], [1, -2])

    def test_the_limits_of_flac_are_named(self):
        np.int32(np.random.default_rng(1).integers(-30_000, 30_000, 3000)).tofile("a.bin")
        query = "DECLARE x INTEGER STREAM a, 1/{} FILE 'a.bin'"
        self.assertIn("multiple of 10", run(query.format(88201), "--export", "a=a.flac", code=1))
        run(query.format(8000), "--export", "a=a.flac")
        good = Path("a.flac").read_bytes()

        def fill_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

        self.assertIn("cannot write", rql("run", "q.rql", "--export", "a=a.flac", code=1, preexec_fn=fill_disk))
        self.assertEqual(Path("a.flac").read_bytes(), good)
        piped = "DECLARE x DOUBLE STREAM a, 1/8000 FILE '-' WITH (format = 'sound')"
        self.assertIn("a pipe", run(piped, "--print", "a", code=1, input=good.decode("latin-1"), encoding="latin-1"))
        Path("a.flac").write_bytes(good[:21] + bytes([good[21] & 15 | 0xB0]) + good[22:])
        self.assertIn("have 12", rql("declare", "a.flac", code=1))

    def test_a_known_format_is_no_bare_records(self):
        Path("a.bin").write_bytes(b"PAR1")
        self.assertIn("Parquet", run("DECLARE x BYTE STREAM a, 1 FILE 'a.bin'", "--print", "a", code=1))
        self.assertEqual(rows("DECLARE x BYTE STREAM a, 1 BINFILE 'a.bin'"), ["80", "65", "82", "49"])
        self.assertIn("both", rql("run", "q.rql", "--source", "a=x", "--source", "a=y", code=2))


unittest.main()
