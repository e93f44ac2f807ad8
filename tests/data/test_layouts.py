"""One table, as banks, instruments, statistics offices, R and spreadsheets surround it."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from riskviz.data.tables import inspect_upload, read_upload

pytestmark = pytest.mark.filterwarnings("error")


def sales(rows, first):
    rng = np.random.default_rng(rows)
    keys = {
        "label": ["".join(rng.choice(list("abcdefgh"), 7)).title() for _ in range(rows)],
        "date": pd.date_range("2020-01-01", periods=rows),
        "year": range(1950, 1950 + rows),
    }
    price, units = rng.uniform(10, 90, rows).round(2), rng.integers(10, 90, rows)
    return pd.DataFrame({"key": keys[first], "price": price, "units": units})


# H is the header, R all the rows, A and B their halves, and P and U the sums of the two columns.
FORMS = {
    "title": "Sales report\n\n{H}{R}",
    "title with commas": "Sales, by shop, in 2024, final\n{H}{R}",
    "title with a quote": '"Big" sales, "so far\n{H}{R}',
    "padded settings": "Source,Bureau,\nUpdated,2020-01-02,\n{H}{R}",
    "numeric settings": "Device,X1,\nGain,2.5,\nRows,30,\n{H}{R}",
    "wide settings": "Station,Lat,Lon\nOslo,59.9,10.7\n\n{H}{R}",
    "many settings": "".join(f"setting {n},{n}\n" for n in range(15)) + "\n{H}{R}",
    "sections": "[Header]\nVersion,3\n[Data]\n{H}{R}[End]\n",
    "long comments": "# one, two, three\n" * 600 + "{H}{R}",
    "commented header": "# made by a script\n# {H}{R}",
    "commented row": "{H}{A}# 7,1.5,2\n{B}",
    "group names": ",Sales,\n{H}{R}",
    "units": "{H},EUR,pieces\n{R}",
    "bracketed units": "{H}[name],[EUR],[1]\n{R}",
    "numbered columns": "{H}(1),(2),(3)\n{R}",
    "bare column numbers": "{H}1,2,3\n{R}",
    "lettered and numbered columns": "{H}A,1,2\n{R}",
    "columns in Roman numbers": "{H}I,II,III\n{R}",
    "wavy and starred rules": "**********\n{H}~~~,~~~~~,~~~~~\n{A}* * * ***\n{B}",
    "drawn rules": "┌────────┐\n{H}═══,═══,═══\n{R}———\n",
    "ruled box": "+---+-----+---+\n{H}+===+=====+===+\n{A}+--+--+--+\n{B}+---+-----+---+\n",
    "rule under the header": "{H}---,-----,-----\n{R}",
    "gap under the header": "{H}\n{R}",
    "gap among the rows": "{H}{A}\n,,\n{B}",
    "repeated header": "{H}{A}{H}{B}",
    "printed pages": "Sales page 1\n{H}{A}\nSales page 2\n{H}{B}",
    "gap after every row": "{H}{spaced}",
    "footnotes": "{H}{R}\nSource: a survey\n(1) provisional, see annex, part 2, line 4\n",
    "close footnote": "{H}{R}Source: the national survey of shops,,\n",
    "footer of settings": "{H}{R}\nRows,30\nPrinted,2024-01-31\n",
    "count of rows": "{H}{R}(30 rows)\n",
    "total": "{H}{R}Gesamt,{P},{U}\n",
    "total in Japanese": "{H}{R}合計,{P},{U}\n",
    "unnamed total": "{H}{R},{P},{U}\n",
    "total of one column": "{H}{R}Итого,,{U}\n",
    "total with a ratio": "{H}{R}Razem,51.3,{U}\n",
    "total with some withheld": "{H}{R}Total,{more}\n",
    "total first": "{H}España,{P},{U}\n{R}",
    "total, then more": "{H}{R}Somme,{P},{U}\nMin,10.0,10\nMax,90.0,90\n\nSource: INSEE\n",
    "total among the rows": "{H}{A}Total,{P},{U}\n{B}",
    "more, then total": "{H}{R}Anzahl,30,30\nSumme,{P},{U}\n",
    "mean": "{H}{R}Media,{mean}\n",
    "subtotals": "{H}{groups}Alle,{P},{U}\n",
    "subtotals above": "{H}{above}Alle,{P},{U}\n",
    "a subtotal of one row": "{H}{uneven}Alle,{P},{U}\n",
    "second table, no header": "{H}{R}\n9000,7000.5,8000\n9001,7100.5,8100\n",
    "second table, the same key": "{H}{R}key,low,high\n2021,1.5,2\n2022,2.5,3\n",
    "second table": "{H}{R}\nYearly\n{H}2021,1.5,2\n2022,2.5,3\n",
    "second table, no title": "{H}{R}\nyear,low,high\n2021,1.5,2\n2022,2.5,3\n",
    "second table, no gap": "{H}{R}year,price,units\n2021,1.5,2\n2022,2.5,3\n",
    "second table by years": "{H}{R}\nland,2019,2020\nA,1.5,2\nB,2.5,3\n",
    "second table, wider": "{H}{R}\na,b,c,d,e\n1,2,3,4,5\n6,7,8,9,0\n",
    "second table, narrower": "{H}{R}\ncode,meaning\n1,shop\n2,web\n",
    "summary first": "Summary\nkind,low,high\nA,1.5,2\nB,2.5,3\n\nDetails\n{H}{R}",
}


@pytest.mark.parametrize(
    ("first", "rows"), [("label", 12), ("label", 150), ("date", 150), ("year", 12)]
)
@pytest.mark.parametrize("form", FORMS)
def test_the_table_is_found_and_the_rest_reported(form, first, rows):
    table = sales(rows, first)
    header, *lines = table.to_csv(index=False, lineterminator="\n").splitlines(keepends=True)
    numbers, half = table[["price", "units"]], rows // 2
    quarters = [n * rows // 4 for n in range(5)]

    def grouped(cuts, form):
        return "".join(
            form.format(rows="".join(lines[a:b]), sums="{:.2f},{:.0f}".format(*numbers[a:b].sum()))
            for a, b in pairwise(cuts)
        )

    text = FORMS[form].format(
        H=header,
        R="".join(lines),
        A="".join(lines[:half]),
        B="".join(lines[half:]),
        spaced="\n".join(lines),
        more="{:.2f},{:.0f}".format(*1.03 * numbers.sum()),
        P=f"{table.price.sum():.2f}",
        U=table.units.sum(),
        mean="{:.2f},{:.2f}".format(*numbers.mean()),
        groups=grouped(quarters, "{rows}Summe,{sums}\n"),
        above=grouped(quarters, "Gruppe,{sums}\n{rows}"),
        uneven=grouped([0, 1, *quarters[1:]], "{rows}Summe,{sums}\n"),
    )
    for written in (text, text.translate(str.maketrans(",.", ";,"))):
        reading = inspect_upload(written.encode(), "t")
        assert not reading.refusal
        pd.testing.assert_frame_equal(reading.frame, table, check_dtype=False)
        assert ("Skipped" in str(reading.notes)) == ("gap " not in form)
        found = {name: reading.chosen[name] for name in ("header", "separator", "decimal")}
        pd.testing.assert_frame_equal(read_upload(written.encode(), "t", **found), reading.frame)


@pytest.mark.parametrize("seed", range(100, 140))
def test_a_clean_table_with_a_name_for_each_row_loses_nothing(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(10, 60), rng.integers(1, 5)
    scales = 10.0 ** rng.integers(0, 4, columns)
    values = (rng.normal(rng.choice([0, 3]), 1, (rows, columns)) * scales).round(seed % 3)
    table = pd.DataFrame(values).add_prefix("x").assign(key=sales(rows, "label").key)
    frame = read_upload(table.to_csv(index=False).encode(), "t")
    pd.testing.assert_frame_equal(frame, table, check_dtype=False)


def test_a_double_spaced_file_keeps_its_line_numbers():
    lines = [f"{n * 7 % 13},{'oops' if n == 400 else n % 17}\n\n" for n in range(900)]
    reading = inspect_upload(("a,b\n\n" + "".join(lines)).encode(), "t")
    assert len(reading.frame) == 900
    assert "“oops” on line 803" in str(reading.notes)


def test_words_after_a_gap_are_a_footer_where_the_first_column_holds_numbers():
    rows = "".join(f"{n / 2},{n * 7 % 13}\n" for n in range(20))
    reading = inspect_upload(f"time,temp\n{rows}\nSamples,20\nBattery,87\n".encode(), "t")
    assert len(reading.frame) == 20 and "below the table" in str(reading.notes)


def test_a_short_table_beside_the_long_one_is_skipped():
    table = sales(20, "label")
    box = pd.DataFrame({"": ["", ""], "measure": ["mean", "sd"], "value": [51.2, 3.5]})
    reading = inspect_upload(pd.concat([table, box], axis=1).to_csv(index=False).encode(), "t")
    pd.testing.assert_frame_equal(reading.frame, table, check_dtype=False)
    assert "“measure”, “value”" in str(reading.notes)


def test_an_unnamed_count_that_starts_again_is_the_index():
    parts = pd.concat([sales(12, "label"), sales(15, "label")])
    assert list(read_upload(parts.to_csv().encode(), "t")) == list(parts)


def test_tables_of_like_length_side_by_side_are_pointed_out():
    both = pd.concat([sales(14, "label"), pd.DataFrame({"": []}), sales(20, "date")], axis=1)
    reading = inspect_upload(both.to_csv(index=False).encode(), "t")
    assert "“key” ends on line 15" in str(reading.notes)


@pytest.mark.parametrize(
    "rows",
    [
        "1,2,3 4.5,5.5,6.5 7.5,1.5,2.5",
        "1,2,3 4,5,6 7,8,9",
        "1,2,3 2,4,6 3,6,9 4,8,12",
        "A,1,2 B,3,4 C,5,6",
        "I,II,III II,I,IV III,IV,I",
    ],
)
def test_a_first_row_that_counts_but_is_like_the_others_is_data(rows):
    text = "\n".join(["a,b,c", *rows.split()])
    assert len(read_upload(text.encode(), "t")) == len(rows.split())


def test_a_comma_that_both_parts_cells_and_marks_decimals_is_pointed_out():
    content = b'picks,n\n"1,2",4\n3,7\n"2,4",1\n'
    (note,) = inspect_upload(content, "t").notes
    assert read_upload(content, "t", **note.remedies[0].options).picks.tolist() == [
        "1,2",
        "3",
        "2,4",
    ]


@pytest.mark.parametrize("every", [1, 2, 70])
def test_cells_of_several_lines_keep_their_text_and_later_line_numbers(every):
    table = sales(900, "label").astype({"units": object})
    table.loc[::every, "key"] += '\n\nsaid "so", twice\n---'
    table.loc[600, "units"] = "oops"
    text = table.to_csv(index=False, lineterminator="\n")
    reading = inspect_upload(text.encode(), "t")
    assert reading.frame.key.tolist() == table.key.tolist()
    line = text[: text.index(table.key[600][:7])].count("\n") + 1
    assert f"“oops” on line {line}" in str(reading.notes)


@pytest.mark.parametrize("top", ["---,---\n", "x,y\n---,---\n"])
def test_a_ruled_line_is_neither_taken_nor_offered_as_the_header(top):
    reading = inspect_upload((top + "1.5,2\n2.5,7\n0.5,3\n").encode(), "t")
    assert list(reading.frame) == (["x", "y"] if "x" in top else ["column 1", "column 2"])
    assert f"header={top.count(chr(10))}" not in str([str(note) for note in reading.notes])
