import gzip
import io
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from riskviz import read_table
from riskviz.data import real
from riskviz.data.reading import report, workbook
from riskviz.data.tables import TableError, read_upload

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "town,price,rooms\nOrléans,1250.5,3\nLyon,-0.25,4\nNice,7,12\n"
TABLE = {"town": ["Orléans", "Lyon", "Nice"], "price": [1250.5, -0.25, 7], "rooms": [3, 4, 12]}
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
PAST_THE_SAMPLE = "a,b\n" + "1,2.5\n" * 700


def read(content, **options):
    return read_upload(content.encode() if isinstance(content, str) else content, "t", **options)


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def notes(frame):
    return " ".join(frame.attrs["notes"])


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


ROWS = [list(TABLE), *zip(*TABLE.values(), strict=True)]
SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1250", "1\xa0250"),
    "thousands commas": CLEAN.replace("1250.5", '"$1,250.50"'),
    "accountants' minus": CLEAN.replace("-0.25", "(0.25)"),
    "typographic minus": CLEAN.replace("-0.25", "−.25"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "gzip": gzip.compress(CLEAN.encode()),
    "sep line": "sep=;\n" + GERMAN,
    "title": "House prices\n\n" + CLEAN,
    "padded title": "House prices,,\n,,\n" + CLEAN,
    "title with commas": "Prices, by town, 2024\n" + GERMAN,
    "export details": "Exported,2024-01-31\nRows,3\n\n" + CLEAN,
    "long comments": "# one, two, three\n" * 600 + CLEAN,
    "comment among rows": CLEAN.replace("Lyon", "# checked\nLyon"),
    "commented header": "# " + CLEAN,
    "group names": "Where,What,\n" + CLEAN,
    "units": f"{HEADER}\n,EUR,count\n{BODY}",
    "empty rows": CLEAN.replace("Lyon", "\n  \nLyon") + ",,\n,,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after data only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "totals and source": CLEAN + "Total,1257.25,19\n\nSource: a survey\n",
    "R write.csv": '"",town,price,rooms\n"1",Orléans,1250.5,3\n"2",Lyon,-0.25,4\n"3",Nice,7,12\n',
    "R write.table": 'town price rooms\n"1" Orléans 1250.5 3\n"2" Lyon -0.25 4\n"3" Nice 7 12\n',
    "xlsx": xlsx(data=ROWS),
    "xlsx, offset": xlsx(about=[["Notes"]], data=[["Title"], [], *([None, *r] for r in ROWS)]),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_way_of_saving_gives_the_same_table(form):
    frame = read(SAME_TABLE[form]).reset_index(drop=True)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(TABLE))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2,3\n4,5,6\n", {"column 1": [1, 4], "column 2": [2, 5], "column 3": [3, 6]}),
        ("1,5;2,5\n3,5;4\n", {"column 1": [1.5, 3.5], "column 2": [2.5, 4]}),
        ("a,1\nb,2\n", {"column 1": ["a", "b"], "column 2": [1, 2]}),
        ("a,?\nb,2\nc,3\n", {"column 1": ["a", "b", "c"], "column 2": [None, 2, 3]}),
        ("x\n1\n2\n", {"x": [1, 2]}),
        ("full name\nAda King\nAl Li\n", {"full name": ["Ada King", "Al Li"]}),
        ("home town\nArea 51\nPier 39 West\n", {"home town": ["Area 51", "Pier 39 West"]}),
        ("weight\n5 kg\n6 kg\n", {"weight": [5, 6]}),
        ("a,b\nx,y\nz,y\n", {"a": ["x", "z"], "b": ["y", "y"]}),
        ("land,2019,2020\nA,1.5,2\n", {"land": ["A"], "2019": [1.5], "2020": [2]}),
        (",x\n0,1.5\n1,2.5\n", {"x": [1.5, 2.5]}),
        ("k,age,1,2\na,30,5,6\n", {"k": ["a"], "age": [30], "1": [5], "2": [6]}),
        (",x,y\n1,odd,3\n2,4,5\n3,6,7\n", {"x": ["odd", "4", "6"], "y": [3, 5, 7]}),
        ("1,2\n3,4\n", {"column 1": [1, 3], "column 2": [2, 4]}),
        ("x,x,\n1,2,3\n", {"x": [1], "x (2)": [2], "column 3": [3]}),
        ("# of rooms,y\n1,2\n", {"# of rooms": [1], "y": [2]}),
        ('<b>x</b>,=1+1,"a""b"\n1,2,3\n', {"<b>x</b>": [1], "=1+1": [2], 'a"b': [3]}),
        ('"width\n(cm)",y\n1,2\n', {"width (cm)": [1], "y": [2]}),
        ("x,y\n1,NA\n2,?\n3,***\n4,-\n5,6\n", {"x": [1, 2, 3, 4, 5], "y": [None] * 4 + [6]}),
        ("x,y\n1,\n2,\n", {"x": [1, 2], "y": [None, None]}),
        ("x,y,z\n1\n2,3,4\n", {"x": [1, 2], "y": [None, 3], "z": [None, 4]}),
        ("x,y\n1,None\n2,Some\n3,NA\n", {"x": [1, 2, 3], "y": ["None", "Some", None]}),
        ("x,y\n1,NA\n2,EU\n", {"x": [1, 2], "y": ["NA", "EU"]}),
        ("x,y\n1,TRUE\n2,false\n", {"x": [1, 2], "y": [True, False]}),
        ("zip,y\n02139,1\n10001,2\n", {"zip": ["02139", "10001"], "y": [1, 2]}),
        ("id,y\n12345678901234567891,1\n", {"id": ["12345678901234567891"], "y": [1]}),
        ("c,y\n#fff,1\n#000,2\n", {"c": ["#fff", "#000"], "y": [1, 2]}),
        ('t,y\n"a\n# b",1\nc,2\n', {"t": ["a\n# b", "c"], "y": [1, 2]}),
        ("tags,y\na;b,1\nc;d,2\n", {"tags": ["a;b", "c;d"], "y": [1, 2]}),
        ("x,y\n1,2\nx,y\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("k,y\nsum,1\nmean,2\n", {"k": ["sum", "mean"], "y": [1, 2]}),
        ("k,y\ngood,1\npoor,5\naverage,2\n", {"k": ["good", "poor", "average"], "y": [1, 5, 2]}),
        ("k,y\na,1\nb,\n", {"k": ["a", "b"], "y": [1, None]}),
        ("x,y\n1.234,1\n2.345,2\n", {"x": [1.234, 2.345], "y": [1, 2]}),
        ("x;y\n1.234;0,5\n", {"x": [1234], "y": [0.5]}),
        ('x,y\n"1,234",0.5\n', {"x": [1234], "y": [0.5]}),
    ],
)
def test_right_reading(text, expected):
    assert cells(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "value", "point", "comma"),
    [
        ('x,y\n"1,234",1\n', "1,234", 1234, 1.234),
        ("x;y\n1.234;1\n", "1.234", 1.234, 1234),
        ("x\ty\n1.360\t1\n955\t2\n", "1.360", 1.36, 1360),
        ("x\n1,234\n7\n", "1,234", 1234, 1.234),
    ],
)
def test_an_ambiguous_number_asks_for_the_decimal_mark(text, value, point, comma):
    with pytest.raises(TableError, match="decimal=") as error:
        read(text)
    assert value in str(error.value) and "line 2" in str(error.value).lower()
    assert read(text, decimal=".")["x"][0] == point
    assert read(text, decimal=",")["x"][0] == comma


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-02-01", "2024-02-13"),
        ("01/02/2024", "13/02/2024"),
        ("2/1/2024 0:00", "2/13/2024 0:00"),
        ("01.02.2024", "13.02.2024"),
        ("1 Feb 2024", "13 Feb 2024"),
        ("2024-02-01T01:00+01:00", "2024-02-13T00:00Z"),
    ],
)
def test_dates(dates):
    frame = read("day,y\n{},1\n{},2\n".format(*dates))
    assert frame["day"].tolist() == [datetime(2024, 2, 1), datetime(2024, 2, 13)]


def test_ambiguous_dates_stay_text_until_told():
    text = "day,y\n01/01/2024,1\n01/02/2024,2\n"
    assert read(text)["day"][1] == "01/02/2024"
    assert "“01/02/2024” on line 3" in notes(read(text))
    assert read(text, dayfirst=True)["day"][1] == datetime(2024, 2, 1)
    assert read(text, dayfirst=False)["day"][1] == datetime(2024, 1, 2)


def test_a_stray_word_is_missing_and_located():
    text = PAST_THE_SAMPLE + '\n"1\n",3\n2,unknown\n'
    assert read(text)["b"].isna().sum() == 1
    assert "“unknown” on line 705" in notes(read(text))
    assert read(text, missing=["unknown"])["b"].isna().sum() == 1


def test_a_late_change_of_spelling_is_not_misread():
    assert read("a;b\n" + "1;2,5\n" * 700 + "1;1.234\n")["b"].iloc[-1] == 1234
    assert read(PAST_THE_SAMPLE + '1,"1,234"\n')["b"].iloc[-1] == 1234
    assert "“1,5” on line 702" in notes(read(PAST_THE_SAMPLE + '1,"1,5"\n'))
    with pytest.raises(TableError, match="line 702"):
        read("a;b\n" + "1;2\n" * 700 + "1;1.234\n")


def test_options():
    assert cells(read("x;y\n-200,0;0,5\n-200;1\n3;2\n", missing=[-200]))["x"] == [None, None, 3]
    assert cells(read("x,y\n$5,1\n-200.0,1\n", missing=-200))["x"] == [5, None]
    assert list(read("400,410\n1,2\n", header=1)) == ["400", "410"]
    assert len(read(CLEAN, header=False)) == 4
    assert list(read("цена,y\n1,2\n".encode("cp1251"), encoding="cp1251")) == ["цена", "y"]
    assert list(read("x:y\n1:2\n", separator=":")) == ["x", "y"]
    assert list(read(xlsx(small=[["x"], [1]], big=ROWS), sheet="small")) == ["x"]


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "“House prices”"),
        ("units", "line 2"),
        ("totals and source", "line 5"),
        ("Windows", "encoding="),
        ("R write.csv", "row names"),
        ("xlsx, offset", "“about”"),
    ],
)
def test_what_was_skipped_or_assumed_is_noted(form, note):
    assert note in notes(read(SAME_TABLE[form]))


def test_a_workbooks_numbers_are_never_reinterpreted():
    content = xlsx(s=[["x", "y", "day"], [1.234, "2,5", datetime(2024, 2, 1)]])
    for options in ({}, {"decimal": ","}):
        assert read(content, **options).iloc[0].tolist() == [1.234, 2.5, datetime(2024, 2, 1)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n# nothing\n", {}, "no table"),
        ("x,y\n", {}, "no rows"),
        ("x,y\n1,2\n3,4,5\n6,7\n", {}, "Line 3 has 3 values"),
        (PAST_THE_SAMPLE + "1,2,3\n", {}, "Line 702 has 3 values"),
        (PAST_THE_SAMPLE + "1,2,3,4,5\n", {}, "Line 702 has 5 values"),
        ("id,price\n1,2,50\n2,3,75\n", {}, "Line 2 has 3 values"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", {}, "Line 2 has 4 values"),
        ("x y z\n" + "1 2 3\n" * 30 + "4   6\n", {}, "Line 32 has 2 of 3"),
        ('x,y\n1,a\n2,"b\n3,c\n', {}, "Line 3 has a quote"),
        ('x,y\n1,"a\n2,"b"\n3,c\n', {}, "Line 2 has a quote"),
        ('{"x": [1, 2]}', {}, "not a CSV"),
        (bytes(range(256)), {}, "not a CSV"),
        (CLEAN.encode("utf-16-le"), {}, "encoding="),
        (SAME_TABLE["xlsx"][:300], {}, "damaged"),
        (SAME_TABLE["gzip"][:30], {}, "damaged"),
        (SAME_TABLE["xlsx"], {"sheet": "other"}, "only “data”"),
        (CLEAN, {"encoding": "ascii"}, "does not fit"),
        (CLEAN, {"decimal": ";"}, "decimal must"),
        (CLEAN, {"separator": "::"}, "separator must"),
        (CLEAN, {"header": 0}, "counted from 1"),
        (CLEAN, {"header": 99}, "line 99"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(content, options, message):
    with pytest.raises(TableError, match=message):
        read(content, **options)


def test_limits(monkeypatch):
    far_off = openpyxl.Workbook()
    far_off.active["A1"] = far_off.active["ZZ1000000"] = 1
    far_off.save(sparse := io.BytesIO())
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2_000_000)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1_000_000)
    wide = ",".join(["1"] * report.MAX_COLUMNS)
    for content, message in [
        (bytes(report.MAX_BYTES + 1), "64 MB"),
        (gzip.compress(bytes(report.MAX_BYTES + 1), 1), "Unpacked, the file"),
        (packed.getvalue(), "Unpacked, the workbook"),
        (sparse.getvalue(), "1,000,000 rows and 702 columns"),
        (wide + ",1\n", "2,001 columns"),
        ("word " * 200_000, "Line 1"),
        (f"{wide}\n" * 30 + "1,1\n" * 20_000, "cells"),
    ]:
        with pytest.raises(TableError, match=message):
            read(content)


def test_a_path_is_only_a_path(tmp_path):
    (tmp_path / "a.csv").write_text("x\n1\n")
    (tmp_path / "[a].csv").write_text("y\n1\n")
    assert list(read_table(tmp_path / "[a].csv")) == ["y"]
    with pytest.raises(TableError, match="No such file"):
        read_table(tmp_path / "*.csv")


def test_bundled_penguins_match_pandas():
    path = real.BUNDLED["penguins"]
    pd.testing.assert_frame_equal(read_table(path), pd.read_csv(path))


@pytest.mark.parametrize("seed", range(100, 112))
def test_what_pandas_writes_is_read_back(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(5, 900)
    frame = pd.DataFrame(
        {
            "x": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows) * 1e4),
            "count": rng.integers(-5, 5000, rows),
            "label": rng.choice(["a,b", "c;d", 'e"f', "g h"], rows),
        }
    ).iloc[:, rng.permutation(3)]
    separator, decimal = [(",", "."), (";", ","), ("\t", ","), (",", ",")][seed % 4]
    text = frame.to_csv(sep=separator, decimal=decimal, index=seed % 3 == 0)
    pd.testing.assert_frame_equal(read(text), frame, rtol=1e-12)
