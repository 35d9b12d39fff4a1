"""Files as banks, shops, statistics offices and surveys save them."""

import datetime
import gzip
import json
import resource
import subprocess
import unittest
from pathlib import Path

from tests.support.files import write, write_workbook
from tests.support.programs import TENON
from tests.support.statements import StatementTest


class FileTest(StatementTest):
    def read(self, text, columns="*", name="t.csv", options=""):
        write(name, text)
        return self.rows(f"SELECT {columns} FROM read_file('{name}'{options and ', '}{options})")

    def refusal(self, text, columns="*", name="t.csv"):
        write(name, text)
        return self.error(f"SELECT {columns} FROM '{name}'")


class ValuesTest(FileTest):
    def column(self, *values, delimiter=","):
        return self.read(f"id{delimiter}v\n" + "".join(f'1{delimiter}"{value}"\n' for value in values), "v")

    def test_numbers_as_people_write_them(self):
        for values, wanted in (
            (["$1,036.47", "-$961.47", "($5.00)", "$ -"], ["1036.47", "-961.47", "-5", ""]),
            (["12,500", "980", "1,23,456"], ["12500", "980", "123456"]),
            (["1.234,5 €", "7,25- €"], ["1234.5", "-7.25"]),
            (["1'234.50", "−3", "1 000"], ["1234.5", "-3", "1000"]),
            (["12.5%", "100 %", "0"], ["0.125", "1", "0"]),
            (["１２．５", "-", "n/a"], ["12.5", "", ""]),
        ):
            with self.subTest(values):
                self.assertEqual(self.column(*values), wanted)

    def test_codes_stay_as_they_are(self):
        for values in (["12E3", "417"], ["007", "12"], ["+4930123", "+3312345"], ["10.2.1", "1.2.3"], ["$5", "€5"]):
            self.assertEqual(self.column(*values), values)

    def test_dates_as_people_write_them(self):
        for values, wanted in (
            (["2/20/19", "11/5/69"], ["2019-02-20", "2069-11-05"]),
            (["5. März 2024", "1st Jan 99", "05JAN2024"], ["2024-03-05", "1999-01-01", "2024-01-05"]),
            (["2019.04.19."], ["2019-04-19"]),
            (["2024-03-01T23:30:00-05:00", "2024-03-01 12:00Z"], ["2024-03-02 04:30:00+00", "2024-03-01 12:00:00+00"]),
        ):
            with self.subTest(values):
                self.assertEqual(self.column(*values), wanted)

    def test_a_mark_is_settled_by_the_other_columns_or_asked_for(self):
        self.assertEqual(self.read("a;b\n1.200;4.153,57\n250;2,5\n"), ["1200,4153.57", "250,2.5"])
        self.assertRegex(self.refusal("a;b\nx;1.200\ny;250\n"), '(?s)line 2, column "b".*"1.200".*decimal_mark')
        self.assertEqual(self.read("a,b\nx,1 200\n", "b", options="thousands_mark => ''"), ["1 200"])


class TypesTest(FileTest):
    def test_numbers_among_words_are_not_ordered_or_added_as_text(self):
        write("t.csv", "id,qty\n1,9\n2,10\n3,pending\n4,100\n")
        for query in (
            "SELECT max(qty) FROM {}",
            "SELECT sum(qty) FROM {}",
            "SELECT id FROM {} ORDER BY qty",
            "SELECT id FROM {} WHERE qty > '9'",
            "SELECT id FROM {} WHERE qty BETWEEN 1 AND 9",
            "SELECT id FROM {} WHERE (qty, id) < ('9', 1)",
            "SELECT rank() OVER (ORDER BY qty) FROM {}",
            "SELECT array_agg(id ORDER BY qty) FROM {}",
            "SELECT DISTINCT qty FROM {} ORDER BY 1",
            "SELECT max(q) FROM (SELECT coalesce(qty, '0') AS q FROM {} GROUP BY qty) g",
            "WITH w AS MATERIALIZED (SELECT qty FROM {}) SELECT qty FROM w UNION SELECT '1' ORDER BY 1",
            "SELECT id FROM {} JOIN (SELECT 9 AS qty) n USING (qty)",
            "SELECT CASE WHEN id = 1 THEN qty ELSE 0 END FROM {}",
        ):
            for path in ("'t.csv'", "'t*.csv'"):
                with self.subTest(query, path=path):
                    self.assertIn('file "t.csv", line 4, column "qty" has "pending"', self.error(query.format(path)))
        for query, wanted in (
            ("SELECT max(try_cast(qty AS int)) FROM 't.csv'", ["100"]),
            ("SELECT max(qty::text) FROM 't.csv'", ["pending"]),
            ("SELECT max(q) FROM (SELECT qty::text AS q FROM 't.csv') t", ["pending"]),
            ("SELECT DISTINCT qty FROM 't.csv' ORDER BY qty::text LIMIT 1", ["10"]),
            ("SELECT max(qty) FROM read_csv('t.csv', types => 'qty text')", ["pending"]),
            ("SELECT max(qty) FROM read_csv('t.csv', nulls => 'pending')", ["100"]),
            ("SELECT count(DISTINCT qty) FROM 't.csv' WHERE qty <> 'pending'", ["3"]),
        ):
            self.assertEqual(self.rows(query), wanted)

    def test_strings_that_all_spell_numbers_are_added_and_ordered_as_those(self):
        text = '{"v": "9"}\n{"v": "10.5"}\n'
        self.assertEqual(self.read(text, "sum(v), max(v), min(pg_typeof(v)::text)", "t.jsonl"), ["19.5,10.5,text"])
        self.assertEqual(self.rows("SELECT DISTINCT v FROM 't.jsonl' ORDER BY v"), ["9", "10.5"])
        self.assertIn("ordered as text", self.refusal('{"v": "1.10"}\n{"v": "10.1"}\n', "max(v)", "t.jsonl"))

    def test_what_has_no_value_takes_the_type_that_is_needed(self):
        write("a.csv", "id,day\n1,2024-01-31\n")
        write("header.csv", "id,amount,day,ok\n")
        write("blank.csv", "id,amount,day,ok\n2,,NA,\n")
        write("none.json", "[]")
        for name in ("header.csv", "blank.csv", "none.json"):
            joined = f"FROM 'a.csv' a LEFT JOIN '{name}' b USING (id)"
            with self.subTest(name):
                values = "count(*), sum(amount), max(amount) + 1, min(coalesce(amount, 0.5)), max(b.day - a.day)"
                self.assertEqual(self.rows(f"SELECT {values} {joined} WHERE ok IS NOT TRUE"), ["1,,,0.5,"])
                united = f"SELECT day FROM 'a.csv' UNION ALL SELECT day FROM '{name}'"
                self.assertEqual(self.rows(f"SELECT max(day) + 1 FROM ({united}) u"), ["2024-02-01"])
        self.assertEqual(self.rows("SELECT max(day) + 1 FROM '*.*[vn]' WHERE id < 3"), ["2024-02-01"])

    def test_an_answer_does_not_depend_on_what_ran_before(self):
        write("t.csv", "id,v\n" + "".join(f"{i},{1.5 if i == 387_655 else i % 1000}\n" for i in range(400_000)))
        for query in ("SELECT v / 2 FROM 't.csv' WHERE id = 3", "SELECT v / 2 FROM 't.csv' OFFSET 3 LIMIT 1"):
            self.assertEqual(self.rows(query), ["1.5"])
            self.assertEqual(self.rows("SELECT sum(v) FROM 't.csv'", query)[1:], ["1.5"])

    def test_nor_does_a_look_at_the_first_rows_of_a_large_file(self):
        for name, head, row, late in (
            ("t.csv", "id,v\n", "1,1.10\n", "2,many\n"),
            ("t.jsonl", "", '{"id": 1, "v": 1.10}\n', '{"id": 2, "v": "many"}\n'),
        ):
            half = row * (9_000_000 // len(row))
            write(name, head + half + row * 7_777 + late + half)
            for path in (name, name.replace(".", "*.")):
                look = f"SELECT * FROM '{path}' LIMIT 1"
                for earlier in ("max(id)", "count(DISTINCT v)"):
                    with self.subTest(path=path, earlier=earlier):
                        self.assertEqual(self.rows(f"SELECT {earlier} FROM '{path}'", look), ["2", *self.rows(look)])
                self.assertEqual(self.rows(f"COPY ({look}) TO 'first.csv'", "SELECT * FROM 'first.csv'"), ["1,1.10"])


class LayoutTest(FileTest):
    ROWS = "nut,2,10\nbolt,4,40\n"
    HEADER = "item,qty,amount\n"

    def test_what_is_around_the_table_is_left_out(self):
        for text in (
            "Stock report\nPrinted: today\n\n{header}{rows}",
            "# made by a script\n# on a Monday\n{header}{rows}",
            "Account:,12345,\n,,\n{header}{rows}",
            "{header}Item name,How many did you buy?,What did you pay?\n{rows}",
            "{header}nut,2,10\n{header}bolt,4,40\n",
            "{header}{rows}Total,6,50\nAverage,3,25\n,,\nPrices include tax.,,\n",
            "{header}nut,2,10\nnut total,2,10\nbolt,4,40\nbolt total,4,40\nGrand total,6,50\n",
            "{header}{rows}\nSource: the office of statistics\n",
            "{header}nut,2,10,\nbolt,4,40,\n",
            '"item","qty","amount"\n"nut","2","10"\n"","",""\n"bolt","4","40"\n',
        ):
            with self.subTest(text):
                text = text.format(header=self.HEADER, rows=self.ROWS)
                self.assertEqual(self.read(text, "item, qty + 0, amount + 0"), self.ROWS.split())

    def test_rows_that_only_look_like_margins_are_kept(self):
        for rows in (
            "Shell,2,10\nBP,4,40\nTotal,5,35\n",
            "Total,9,9\nnut,2,10\n",
            "nut,2,10\nbolt,,\n",
            "A_total,2020,5\nB-total,2020,7\n",
        ):
            self.assertEqual(self.read(self.HEADER + rows), rows.split())

    def test_totals_deep_within_a_large_file_are_left_out(self):
        rows = "7,nut,5\n" * 299_017
        for totals in (",Subtotal,1495085\n", "Total,,1495085\n", "7,nut total,1495085\n", "7,Nut TOTAL:,1495085\n"):
            for name in ("t.csv", "t*.csv"):
                write("t.csv", f"id,item,amount\n{rows}{totals}{rows[:-808]}")
                self.assertEqual(self.rows(f"SELECT count(*), sum(amount) FROM '{name}'"), ["597933,2989665"])
                self.assertEqual(self.rows(f"SELECT max(id + 1) FROM '{name}'"), ["8"])
                self.assertEqual(self.rows(f"SELECT count(*) FROM '{name}'"), ["597933"])

    def test_a_deep_subtotal_is_found_in_any_of_the_first_texts(self):
        rows = "a,b,nut,5\n" * 299_017
        for labels in (
            "a,Subtotal North,nut",
            "a,b,Nut total",
            "a,b,Zwischensumme",
            "a,Sub-total Bo's,nut",
            "a,Sum,",
        ):
            with self.subTest(labels):
                write("t.csv", f"shop,shelf,item,amount\n{rows}{labels},1495085\n{rows[:-1010]}")
                self.assertEqual(self.rows("SELECT count(*), sum(amount) FROM 't.csv'"), ["597933,2989665"])

    def test_headers(self):
        for text, wanted in (
            ('"Source","Yearbook",\n\n"land","2022","2023",\n"A","1.5","2.5",\n', {"land": "A", "2022": 1.5}),
            (",2023,,2024,\nshop,in,out,in,out\nA,1,2,3,4\n", {"shop": "A", "2023 out": 2, "2024 in": 3}),
            ('"","score"\n"ann",NA\n"ben",3\n', {"column1": "ann", "score": None}),
            ("id,Which?,,\n,Tea,Milk,Jam\n17,Tea,,Jam\n18,,Milk,\n", {"id": 17, "Which? Jam": "Jam"}),
            ("id,Age,Sex\n,Response,Response\n17,young,f\n", {"id": 17, "Age": "young"}),
        ):
            with self.subTest(text):
                write("t.csv", text)
                self.assertLessEqual(wanted.items(), self.records("SELECT * FROM 't.csv'")[0].items())
        self.assertEqual(self.read("a,b\nx,y\np,q\n", '"b y"', options="header_rows => 2"), ["q"])
        self.assertEqual(self.read("land,2023,2024\n", "count(*)"), ["0"])

    def test_what_is_ambiguous_names_the_line_and_the_option(self):
        for text, wanted in (
            ("firm,n\nBP,1\nShell,2\nTotal,3\n", "line 4.*totals_row"),
            ("shop,sold,\nnorth,1,\nsouth,2,\n,,\nname,role,age\nann,boss,40\n", "line 5.*skip to 0.*to 4"),
            ("May,\nland,n\nNY,1\nNJ,2\n,\nJune,\nland,n\nNY,3\n", "line 6.*second table"),
            ("27 Feb 2018,shop,7.80\n", "line 1.*header"),
            ("Table 2,,,\nArea,Crime,,\n,a,b,\n,,c,d\nx,y,z,w\n", "line 1.*skip"),
            ("a,b,c,\n1,2,\n3,4,\n5,6,7,\n", "line 2.*short_rows"),
            ("a,b,c\n1,2,3\n4,5", "line 3.*short_rows"),
        ):
            with self.subTest(text):
                self.assertRegex(self.refusal(text), "(?s)" + wanted)

    def test_short_empty_and_lone_rows(self):
        self.assertEqual(self.read("a,b,c\nx,4,new\ny,5\nz,6\n"), ["x,4,new", "y,5,", "z,6,"])
        self.assertEqual(self.read("a,b\n1,2\n\n,\n3,4\n", options="empty_rows => 'keep'"), ["1,2", ",", ",", "3,4"])
        self.assertEqual(
            self.read("day,a,b\nPosted items\n2024-01-31,1,2\n2024-02-01,3,4\n", "sum(b), count(*)"), ["6,2"]
        )

    def test_quoting(self):
        self.assertEqual(self.read('id,t\n1,"a \\"big\\" box, red"\n', "length(t)"), ["16"])
        self.assertEqual(self.read('id\tt\n1\t"Hi\n2\ta, b\n3\t"x" y\n', "length(t)", "t.tsv"), ["3", "4", "5"])

    def test_file_layout_says_what_was_found_and_why(self):
        write("t.csv", "Stock\n\nitem;kg\nnut;20,5\nbolt;?\nTotal;20,5\n")
        found = {row["what"]: row for row in self.records("SELECT * FROM file_layout('t.csv', totals_row => true)")}
        self.assertEqual(found["delimiter"]["value"], ";")
        self.assertEqual([found[what]["line"] for what in ("title", "header", "column kg", "totals")], [1, 3, 5, 6])
        self.assertEqual((found["column kg"]["value"], found["column kg"]["why"]), ("text", 'it has "?"'))


class JsonTest(FileTest):
    def test_records_within_an_envelope(self):
        self.assertEqual(self.read('{"next": null, "data": [{"v": 2}, {"v": 3}]}', "sum(v)", "t.json"), ["5"])
        text = '{"a": {"b": [{"v": 1}]}, "c": [{"v": 2}]}'
        self.assertIn("records", self.refusal(text, name="t.json"))
        self.assertEqual(self.read(text, "v", "t.json", "records => 'a.b'"), ["1"])

    def test_geojson(self):
        feature = {"type": "Feature", "properties": {"name": "A"}, "geometry": {"coordinates": [1, 2]}}
        text = json.dumps({"type": "FeatureCollection", "features": [feature]})
        self.assertEqual(self.read(text, "name, geometry -> 'coordinates' ->> 1", "t.geojson"), ["A,2"])

    def test_what_text_cannot_hold_matters_only_where_it_is_read(self):
        text = '{"a": 1, "s": "cut \\ud83d"}\n{"a": 2, "s": "x\\u0000"}\n'
        self.assertEqual(self.read(text, "sum(a)", "t.jsonl"), ["3"])
        self.assertIn('line 1, column "s"', self.error("SELECT s FROM 't.jsonl'"))

    def test_a_late_key_or_type_in_a_large_file_is_found(self):
        many = '{"a": 1, "b": "a text that makes the file large"}\n' * 100_000
        write("t.jsonl", many + '{"a": 2, "b": [1], "late": 5}\n' + many)
        for query, wanted in (
            ("SELECT sum(late) FROM 't.jsonl'", "5"),
            ("SELECT * FROM 't.jsonl' ORDER BY a DESC LIMIT 1", "2,[1],5"),
            ("SELECT count(*) FROM json_object_keys((SELECT to_json(t) FROM 't.jsonl' t LIMIT 1))", "3"),
            ("SELECT max(pg_typeof(b)::text) FROM 't.jsonl'", "json"),
        ):
            with self.subTest(query):
                self.assertEqual(self.rows(query), [wanted])
        shown = self.run_program(TENON, "--format=csv", "-c", "SELECT * FROM 't.jsonl' WHERE false")
        self.assertEqual(shown[0], "a,b,late\n")


class WorkbookTest(FileTest):
    def test_a_merged_cell_belongs_to_all_its_rows(self):
        write_workbook("t.xlsx", [["region", "n"], ["N", 1], [None, 2], ["S", 4]], lambda s: s.merge_cells("A2:A3"))
        self.assertEqual(self.rows("SELECT * FROM 't.xlsx'"), ["N,1", "N,2", "S,4"])

    def test_errors_and_formulas_are_never_numbers(self):
        write_workbook("t.xlsx", [["id", "v", "f"], [1, 10.5, 6], [2, "#DIV/0!", "=A3*3"], [3, 9, 1]])
        self.assertIn('row 3, column "v" has "#DIV/0!"', self.error("SELECT max(v) FROM 't.xlsx'"))
        self.assertIn("formula was saved without its value", self.error("SELECT sum(f) FROM 't.xlsx'"))
        self.assertEqual(self.rows("SELECT sum(id) FROM 't.xlsx'"), ["6"])

    def test_cells_keep_their_kinds(self):
        row = ["1.1", 1.234, datetime.time(18), datetime.timedelta(hours=30), datetime.datetime(2024, 1, 2, 3, 4)]
        write_workbook("t.xlsx", [list("abcde"), row, ["1.10", "A.1"]])
        self.assertEqual(
            self.rows("SELECT * FROM 't.xlsx'"), ["1.1,1.234,18:00:00,30:00:00,2024-01-02 03:04:00", "1.10,A.1,,,"]
        )

    def test_a_sheet_that_is_named_as_a_cover_is_passed(self):
        def add_table(cover):
            cover.title = "Read me"
            table = cover.parent.create_sheet("Prices")
            table.append(["a", "b"])
            table.append([1, 2])

        write_workbook("t.xlsx", [["Exported on Monday"]], add_table)
        self.assertEqual(self.rows("SELECT * FROM 't.xlsx'"), ["1,2"])


class ManyFilesTest(FileTest):
    def test_files_need_no_descriptor_each(self):
        Path("m").mkdir()
        for i in range(3000):
            Path(f"m/{i}.csv.gz").write_bytes(gzip.compress(f"a,b\n{i},{'0.5' if i == 2999 else 1}\n".encode()))
        done = subprocess.run(
            self.command("SELECT count(*), sum(a), sum(b) FROM 'm'"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
            capture_output=True,
            text=True,
        )
        self.assertEqual((done.stdout, done.stderr), ("3000,4498500,2999.5\n", ""))

    def test_each_row_can_tell_its_file(self):
        write("s/a.csv", "n\n1\n")
        write("s/b.csv", "n\n2\n")
        self.assertEqual(self.rows("SELECT * FROM read_file('s', filename => 'f') WHERE f > 's/a.csv'"), ["2,s/b.csv"])
        self.assertEqual(self.rows("SELECT f FROM read_file('s/a.csv', filename => 'f')"), ["s/a.csv"])
        self.assertIn("already has a column", self.error("SELECT * FROM read_file('s', filename => 'n')"))
        self.assertEqual(self.rows("\\d 's'"), ['n,bigint,""'])

    def test_the_files_of_a_table_with_a_log_are_not_read_as_plain_ones(self):
        for log, name in (("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")):
            write(f"{name}/{log}", "{}")
            write(f"{name}/a.csv", "n\n1\n")
            self.assertRegex(self.error(f"SELECT * FROM '{name}/*.csv'"), f"0A000: reading the {name}")
            self.assertRegex(self.error(f"SELECT * FROM '{name}'"), f"ERROR .*{name}")


if __name__ == "__main__":
    unittest.main()
