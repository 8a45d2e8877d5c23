import csv
import datetime as dt
import io
import random

import pytest

from lakeway import LakewayError, UsageError

CLEAN = 'id,name,amount,day\n1,Anna,1234.5,2026-01-15\n2,"Bo, Jr",20.25,2026-02-03\n'
ROWS = [(1, "Anna", 1234.5, dt.date(2026, 1, 15)), (2, "Bo, Jr", 20.25, dt.date(2026, 2, 3))]
SEMICOLONS = "id;name;amount;day\n1;Anna;1234.5;2026-01-15\n2;Bo, Jr;20.25;2026-02-03\n"

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "no last line end": CLEAN.strip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "line of spaces": CLEAN.replace("\n2", "\n   \n2"),
    "rows of separators": CLEAN + ',,,\n"","","",""\n,\n',
    "separator ends each line": CLEAN.replace("\n", ",\n"),
    "separator ends each row": CLEAN.replace("15\n", "15,\n").replace("03\n", "03,\n"),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "pipes": SEMICOLONS.replace(";", "|"),
    "excel hint": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace("1234.5", "1234,5").replace("20.25", "20,25"),
    "thousands points": SEMICOLONS.replace("1234.5", "1.234,5").replace("20.25", "20,25"),
    "thousands spaces": SEMICOLONS.replace("1234.5", "1\xa0234,5").replace("20.25", "20,25"),
    "thousands commas": SEMICOLONS.replace("1234.5", "1,234.5"),
    "title": "Sales, spring\n\n" + CLEAN,
    "title with no gap": "Sales in spring\n" + SEMICOLONS,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "title as wide as the table": "Sales,in,spring,now\n\n" + CLEAN,
    "end of file mark": CLEAN + "\x1a",
    "export details": "By,Anna,Oslo\nOn,2026-01-01\n\n" + CLEAN,
    "spaces around names": CLEAN.replace("id,name", " id , name "),
    "space after separators": CLEAN.replace(",", ", ").replace(",  Jr", ", Jr"),
    "spaces around numbers": CLEAN.replace("20.25", " 20.25 "),
    "day first": CLEAN.replace("2026-01-15", "15/01/2026").replace("2026-02-03", "03/02/2026"),
    "month first": CLEAN.replace("2026-01-15", "1/15/2026").replace("2026-02-03", "2/3/2026"),
    "dots": CLEAN.replace("2026-01-15", "15.01.2026").replace("2026-02-03", "3.2.2026"),
    "names": CLEAN.replace("2026-01-15", "15-JAN-2026").replace("2026-02-03", '"Feb 3, 2026"'),
}


@pytest.mark.parametrize("text", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_an_ordinary_file_needs_no_options(project, text):
    project.load_text(text)
    assert project.types() == {"id": "bigint", "name": "string", "amount": "double", "day": "date"}
    assert project.rows() == ROWS


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ('a||b\n1||x|y\n2||"p||q"\n', {"sep": "||"}, [(1, "x|y"), (2, "p||q")]),
        ("a§b\n1§é\n", {"delimiter": "§"}, [(1, "é")]),
        ("a\tb\n1\tx,y\n", {"SEP": "\\t"}, [(1, "x,y")]),
        ("a,b\n1,'x,''y'\n", {"quote": "'"}, [(1, "x,'y")]),
        ('a,b\n1,"x\n2,y"\n', {"quote": ""}, [(1, '"x'), (2, 'y"')]),
        ('a,b\n1,"x\\",\\\\"\n2,C:\\temp\n', {"escape": "\\"}, [(1, 'x",\\'), (2, "C:\\temp")]),
        ('# "x\na,b\n# y\n1,"p\n#q"\n2,#\n', {"comment": "#"}, [(1, "p\n#q"), (2, "#")]),
        ("x,y\np,q\na,b\n1,z\n", {"skipRows": 2}, [(1, "z")]),
        ("1,x\n2,y\n", {"header": False}, [(1, "x"), (2, "y")]),
        ("a,b\n1,-\n2,x\n", {"nullValue": "-"}, [(1, None), (2, "x")]),
        ("a,b\n01,1.50\n", {"inferSchema": "false"}, [("01", "1.50")]),
        ("a,b\n1, x \n", {"ignoreLeadingWhiteSpace": True}, [(1, "x ")]),
        ("a,b\n1, x \n", {"ignoreTrailingWhiteSpace": True}, [(1, " x")]),
        ("a,b\n1,blå\n".encode("cp1252"), {"encoding": "cp1252"}, [(1, "blå")]),
        ("a\tb\r\n1\t北\r\n".encode("utf-16"), {"charset": "UTF-16"}, [(1, "北")]),
        ("a,b\n1\n2,x,y\n3,z\n", {"mode": "DROPMALFORMED"}, [(3, "z")]),
        ("a,b\n1\n2,x,y\n", {"mode": "PERMISSIVE"}, [(1, None), (2, "x")]),
    ],
)
def test_options(project, text, options, rows):
    project.load_text(text, options=options)
    assert project.rows() == rows


def test_quotes_that_quote_nothing_are_text(project):
    project.load_text('id,name\n1,5" pipe\n2,"Big" Al\n3,"a,\nb"\n4,7" pipe\n')
    assert project.rows() == [(1, '5" pipe'), (2, '"Big" Al'), (3, "a,\nb"), (4, '7" pipe')]


def test_an_empty_field_is_null_and_empty_quotes_are_text(project):
    project.load_text('id,name,n\n1,,""\n2,"",3\n3,x,4\n')
    assert project.rows() == [(1, None, None), (2, "", 3), (3, "x", 4)]


def test_names_are_made_distinct_and_years_may_head_columns(project):
    project.load_text(",Name,name,2025,2026\n0,a,b,1,2\n")
    assert list(project.types()) == ["_c0", "Name", "name_2", "2025", "2026"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("item;n;price, net\nA;1;1,50\nB;2;2,75\n", ["item", "n", "price, net"]),
        ("Last, First\tage\nSmith, J\t4\n", ["Last, First", "age"]),
        ("Report:,Sales,\nregion,qty,amount\nN,1,2\n", ["region", "qty", "amount"]),
        ("Sales report, Q1 2026\nregion,qty,amount\nN,1,2\n", ["region", "qty", "amount"]),
        ("Exported on Jan 5, 2026\nname,qty\nAnn,1\n", ["name", "qty"]),
        ("Customer list\nname,city\nAnn,Oslo\n", ["name", "city"]),
        ("name,score\nAnn,absent\nBo,5\n", ["name", "score"]),
        (",My report,\n,,\n,k,v\n,a,1\n", ["k", "v"]),
        ("land,2020,2021,total,\nNO,,5,5,\n", ["land", "2020", "2021", "total"]),
        ("name,score\nAnn,5\n\nBo,absent\nCy,6\n", ["name", "score"]),
        ("name,score\n\nAnn,absent\n\nBo,5\n", ["name", "score"]),
    ],
)
def test_the_header_is_found(project, text, names):
    project.load_text(text)
    assert list(project.types()) == names


def test_a_header_alone_makes_an_empty_table(project):
    assert project.load_text("id,name\n").rows == 0
    project.load_text("id,name\n1,x\n", "more.csv")
    assert project.rows() == [(1, "x")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,x\n2,y,z\n", r"data\.csv, line 3: 3 fields where 2"),
        ('a,b\n1,"x\ny"\n\n2\n', r"line 5: 1 field where 2"),
        ('a,b\n1,x\n2,"cut sho', r"line 3: a quoted field is never closed"),
        ('a,b,c\n1,"open,3\n2,"also,4\n', r"line 2: a quoted field is never closed"),
        ("a,b\n1,x\n2,blå\n".encode("cp1252"), r"line 3: the text is not UTF-8.*encoding"),
        ("a,b\n1,x\n".encode("utf-16"), r"not UTF-8.*utf-16"),
        ("a,b\n1,x\n".encode("utf-16-le"), r"utf-16"),
        ('a,b\n1,"say \\"hi\\""\n', r"line 2: .*option escape"),
        ("name,city,,\nAnn,Oslo,x,tbd\nBo,Rome,1,2\nCy,Bern,3,4\n", r"or it is the header"),
        ("Full name\nSmith, John\nDoe, Jane\n", r"or it is the header"),
        ("name,,,city\nAnn,a,b,Oslo\nCy,7,f,Bern\nBo,c,d,Rome\n", r"or it is the header"),
        ("Ann,2020-01-01,2021-01-01\nBo,2019-01-01,2022-01-01\n", r"looks like data"),
        ("1,Anna\n2,Bo\n", r"looks like data.*header"),
        ("name\nSmith, John\nDoe, Jane\n", r"is a title .* or it is the header.*skipRows"),
    ],
)
def test_a_doubtful_file_stops_with_the_cause(project, text, message):
    with pytest.raises(LakewayError, match=message):
        project.load_text(text)
    assert not project.has_table()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seperator": ";"}, "not an option of CSV files. Did you mean sep"),
        ({"heder": True}, "Did you mean header"),
        ({"wholeText": True}, "wholeText: not an option of CSV"),
        ({"header": "perhaps"}, "options.header: expected a valid boolean"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"dateFormat": "%d/%m/%Y"}, "dd/MM/yyyy"),
        ({"dateFormat": "YYYY-MM-dd"}, "unsupported field YYYY"),
        ({"locale": "xx"}, "unknown locale"),
        ({"timeZone": "Mars/Base"}, "unknown time zone"),
        ({"sep": ";", "delimiter": ","}, "given twice"),
    ],
)
def test_a_wrong_option_is_an_error(project, options, message):
    with pytest.raises(UsageError, match=message):
        project.load_text(CLEAN, options=options)


def test_a_record_past_the_limit_is_refused(project, small_blocks, monkeypatch):
    monkeypatch.setattr("lakeway.formats.textual.MAX_RECORD_SIZE", 2000)
    with pytest.raises(LakewayError, match="line 2: one record is larger than the limit"):
        project.load_text('a,b\n1,"' + "x\n" * 5000)


@pytest.mark.parametrize("seed", range(25))
def test_any_standard_csv_reads_back_exactly(project, small_blocks, seed):
    chance = random.Random(seed)
    sep, end = chance.choice(",;\t|"), chance.choice(["\n", "\r\n"])
    escapes = chance.random() < 0.3

    def cell():
        return "x" + "".join(chance.choices('ab ,;|\t"\n\\#é北', k=chance.choice([1, 5, 400])))

    rows = [(number, cell(), cell()) for number in range(60)]
    text = io.StringIO()
    if escapes:
        for row in [("id", "a", "b"), *rows]:
            fields = (str(each).replace("\\", "\\\\").replace('"', '\\"') for each in row)
            text.write(sep.join(f'"{field}"' for field in fields) + end)
    else:
        csv.writer(text, delimiter=sep, lineterminator=end).writerows([("id", "a", "b"), *rows])
    project.load_text(text.getvalue(), options={"escape": "\\", "sep": sep} if escapes else {})
    assert project.rows() == rows


def test_lines_are_counted_across_blocks(project, small_blocks):
    rows = "".join(f'{number},"a\nb"\n' for number in range(200))
    with pytest.raises(LakewayError, match="line 404, column id: 'x'"):
        project.load_text(f"A title\n\nid,note\n{rows}x,y\n{rows}z,y\n", columns={"id": "int"})
