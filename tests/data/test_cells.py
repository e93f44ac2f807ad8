"""What a column of text becomes, what is said about it, and that each remedy works."""

import io
import re
import zipfile
from datetime import date, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from riskviz.data.tables import inspect_upload

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS = [f"{value:.1f}" for value in np.random.default_rng(100).uniform(20, 80, 30)]
VALUES = list(map(float, NUMBERS))


def inspect(text, /, **options):
    return inspect_upload(text.encode() if isinstance(text, str) else text, "t", **options)


def table(cells):
    return "k\tx\n" + "".join(f"a\t{cell}\n" for cell in cells)


def said(reading):
    return " ".join(note.text for note in reading.notes)


def mended(text, choice=0):
    reading = inspect(text)
    return inspect(text, **(reading.refusal or reading.notes[-1]).remedies[choice].options)


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (["48,84 EUR", "1.005,30 EUR"], [48.84, 1005.3], "“EUR”"),
        (["CHF 1'210.50", "CHF -3.00"], [1210.5, -3], "“CHF”"),
        (["₹1,10,456.00", "₹5"], [110456, 5], "“₹”"),
        (["21.5 °C", "0", "-3 °C"], [21.5, 0, -3], "“°C”"),
        (["70.5K", "1.2M", "950"], [70500, 1.2e6, 950], "thousands"),
        (["１２．５", "3.5-"], [12.5, -3.5], ""),
        (["1.5", ":", "#WERT!", "2"], [1.5, None, None, 2], "“:” on line 3, “#WERT!”"),
        (["<0.5", *NUMBERS, "5.0 p"], [None, *VALUES, None], "“<0.5” on line 2, “5.0 p”"),
        (["3 kg", "300 g"], ["3 kg", "300 g"], "mixes"),
        (["12E3", "45E1"], ["12E3", "45E1"], "code"),
        (["1e5", "1.5E3"], [1e5, 1500], ""),
        (["0-", "15-", "30-"], ["0-", "15-", "30-"], "range"),
        (["50-", "3"], [-50, 3], ""),
        (["*", "**", "***"], ["*", "**", "***"], ""),
        (["F1", "F2"], ["F1", "F2"], ""),
        (["1", "2", "3", "4", "5+"] * 2, ["1", "2", "3", "4", "5+"] * 2, "“5+”"),
        (["3/1/24", "3/28/24"], pd.to_datetime(["2024-03-01", "2024-03-28"]), "2024-03-28"),
        (["2022-01", "2022-02"], pd.to_datetime(["2022-01-01", "2022-02-01"]), ""),
        (["1/13/2024 1:05 PM"] * 2, pd.to_datetime(["2024-01-13 13:05"] * 2), ""),
        (["13/01/2024", "01/14/2024"], ["13/01/2024", "01/14/2024"], "day or the month"),
        (["0:04:00", "26:00:30"], pd.to_timedelta(["4min", "26h 30s"]), ""),
        (["12:30 AM", "1:05\u202fpm"], pd.to_timedelta(["30min", "13h 5min"]), ""),
        (["1:01.250", "0:59.5"], pd.to_timedelta(["61.25s", "59.5s"]), ""),
        (["-8:30", "0:05"], pd.to_timedelta(["-510min", "5min"]), "hours and minutes"),
        (["Feb-24", "Mar-99"], pd.to_datetime(["2024-02-01", "1999-03-01"]), "2024-02-01"),
        (["2024/01/03 3:04 PM GMT+1"] * 2, pd.to_datetime(["2024-01-03 14:04"] * 2), ""),
        (["3\xa0Jan\xa02024"] * 2, pd.to_datetime(["2024-01-03"] * 2), ""),
        (["6.1D+01", "-2.5d-01"], [61, -0.25], ""),
        (["1.0.10", "1.2.10"], ["1.0.10", "1.2.10"], ""),
        (["x" * 135_000, "y"], ["x" * 135_000, "y"], ""),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_column_is_typed_and_what_was_assumed_is_said(cells, expected, note):
    reading = inspect(table(cells))
    assert [None if pd.isna(cell) else cell for cell in reading.frame["x"]] == list(expected)
    assert note in said(reading) and bool(note) == bool(reading.notes)


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p GMT+0", "%d.%m.%Y %H:%MZ"])
def test_a_long_column_of_dates_keeps_its_order(form):
    days = pd.date_range("2020-01-01", periods=6_000, freq="h")
    assert inspect(table(days.strftime(form))).frame["x"].tolist() == list(days)


@pytest.mark.parametrize("codes", [[-999], [-200] * 3, [-1] * 2, [9999], [-99.99], [998, 999]])
def test_a_code_for_missing_is_pointed_out_and_kept_until_marked(codes):
    text = table([*NUMBERS, *codes])
    assert inspect(text).frame["x"].tolist() == VALUES + codes
    assert all(f"{code}, in" in said(inspect(text)) for code in codes)
    assert mended(text).frame["x"].count() == len(VALUES) + len(set(codes)) - 1
    assert not inspect(text, missing=set(codes)).notes
    assert inspect(text, missing=list(map(str, codes))).frame["x"].dropna().tolist() == VALUES


@pytest.mark.parametrize("extra", [[99], [0] * 9, [412.7], [-3.2, -15.1]])
def test_an_extreme_value_is_no_code(extra):
    assert not inspect(table([*NUMBERS, *extra])).notes


@pytest.mark.parametrize(
    "text",
    [
        "day,y\n" + "".join(f"2024-01-{day},5\n" for day in range(10, 24)) + "2024-01-24,70\n",
        "x,y\n" + "".join(f"{x},5\n" for x in range(14)) + "14,70\n",
        "shop,y\n" + "".join(f"F{x},5\n" for x in range(14)) + "F14,70\n",
        "land,gold,silver\nA,20,9\nB,6,7\nC,4,5\nD,4,5\nE,3,1\nF,2,3\nG,1,0\n",
        "id,child,name\n1,1,Ann\n2,2,Bo\n3,3,Cy\n4,4,Di\n",
        "shop,trial\n" + "a,1\nb,2\nc,3\n" * 5,
        "k,y\na,10\nb,20\nc,30\nd,60\n",
        "name,age,score\nBob,unknown,absent\n" + "".join(f"Al,{x},{x}\n" for x in NUMBERS),
        "dose,effect\npending,pending\n" + "".join(f"{x},{x}\n" for x in NUMBERS),
        "card,suit\n" + "".join(f"{card},hearts\n" for card in [*range(2, 11), *"JQKA"]),
    ],
    ids=lambda text: text[:12],
)
def test_real_rows_are_kept(text):
    assert len(inspect(text).frame) == text.count("\n") - 1


def test_a_total_of_durations_is_skipped_and_a_rough_total_is_pointed_out():
    hours = "k,took\n" + "".join(f"{k},{n}:30:00\n" for n, k in enumerate("abcde"))
    assert len(inspect(hours + "Total,12:30:00\n").frame) == 5
    rough = table(NUMBERS) + f"All\t{1.2 * sum(VALUES):.1f}\n"
    assert (len(inspect(rough).frame), len(mended(rough).frame)) == (31, 30)


def test_a_comma_among_decimal_points_is_pointed_out():
    assert mended('picked,y\n"1,2",0.5\n3,1.5\n').frame["picked"].tolist() == ["1,2", "3"]


def test_each_remedy_does_what_it_says():
    assert len(mended("k,y\na,10\nb,20\nc,30\nSumme,60\n").frame) == 3
    assert len(mended("k,y\na,10\nb,20\nc,30\nd,40\nSumme,100\n").frame) == 5
    assert mended("x;y\n1.234;1\n", 1).frame["x"][0] == 1234
    assert mended(table(["01/02/2024"] * 2)).frame["x"][0] == pd.Timestamp("2024-02-01")
    assert mended(table(["5 kg", "6 kg"])).frame["x"].tolist() == ["5 kg", "6 kg"]
    assert mended(table(["5", "6", "later"])).frame["x"].sum() == 11
    assert list(mended("цена,y\n1,2\n".encode("cp1251"), 1).frame) == ["цена", "y"]
    assert list(mended("x,y\n1,2\n".encode("utf-16-le")).frame) == ["x", "y"]
    assert list(mended("400,410\n1.5,2\n").frame) == ["400", "410"]
    second = mended(table(NUMBERS) + "\nYearly\nyear\tlow\thigh\n2020\t1\t2\n2021\t3\t4\n")
    assert second.frame.to_dict("list") == {"year": [2020, 2021], "low": [1, 3], "high": [2, 4]}


def test_the_files_own_lines_are_shown_with_their_roles():
    reading = inspect("Sales\n\nx;y\n" + "1;2,5\n" * 60 + "Source: us\n")
    roles = {line.number: line.role for line in reading.lines}
    assert [roles[n] for n in (1, 2, 3, 4, 40)] == ["skipped", "skipped", "header", "data", "data"]
    assert reading.lines[-1] == (64, "Source: us", "skipped") and 41 not in roles
    found = {"header": 3, "separator": ";", "decimal": ",", "encoding": "utf-8", "missing": []}
    assert reading.chosen == found


def test_a_refused_file_still_shows_its_lines():
    reading = inspect("x;y\n1.234;1\n")
    assert reading.frame is None and "=" not in reading.refusal.text
    assert [line.text for line in reading.lines] == ["x;y", "1.234;1"]
    assert (reading.chosen["separator"], reading.chosen["decimal"]) == (";", None)


def workbook(rows, merged=(), edit=lambda name, part: part):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(name, old.read(name)))
    return edited.getvalue()


def test_merged_cells_durations_and_times_of_day():
    rows = [
        ["Runs"],
        ["club", "day", "Times"],
        [None, None, "took", "start"],
        ["North", date(2024, 1, 2), timedelta(hours=26, seconds=5), time(8, 30)],
        [None, date(2024, 1, 3), timedelta(minutes=4), time(9)],
    ]
    frame = inspect(workbook(rows, ["A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5"])).frame
    assert frame.to_dict("list") == {
        "club": ["North", "North"],
        "day": list(pd.to_datetime(["2024-01-02", "2024-01-03"])),
        "took": [timedelta(hours=26, seconds=5), timedelta(minutes=4)],
        "start": [timedelta(hours=8.5), timedelta(hours=9)],
    }


def test_a_formula_gives_its_saved_value_or_a_note():
    rows = [["a", "b"], [1, "=A2*7"], [2, "=A3*7"]]
    assert "2 formulas with no saved value" in said(inspect(workbook(rows)))

    def calculate(name, part):
        return re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>7</v>", part)

    reading = inspect(workbook(rows, edit=calculate))
    assert reading.frame["b"].tolist() == [7, 7] and not reading.notes


def test_one_long_text_in_many_cells_is_refused_before_it_is_loaded():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "not loaded")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 30_000}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", '<c t="s"><v>0</v></c>' * 100_000)
    assert "repeated texts" in inspect(packed.getvalue()).refusal.text
