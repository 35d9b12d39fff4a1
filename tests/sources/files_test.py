"""Every file format, read and written through the shell."""

import csv
import datetime
import gzip
import json
import shutil
import unittest
from pathlib import Path

import openpyxl

from tests.support.files import write
from tests.support.programs import BUILD
from tests.support.statements import EVERY_TYPE, StatementTest

VARIANTS = Path(__file__).resolve().with_name("variant.parquet")


class TargetsTest(StatementTest):
    def test_what_is_written_reads_back(self):
        wanted = self.rows(EVERY_TYPE)
        for name in ("t.csv", "t.csv.gz", "t.tsv.zst", "t.json", "t.jsonl", "t.parquet"):
            with self.subTest(name):
                read = f"SELECT * FROM read_file('{name}', types => 'd numeric(9,3), b boolean')"
                self.assertEqual(self.rows(f"COPY ({EVERY_TYPE}) TO '{name}'", read), wanted)

    def test_instants_read_back_in_every_zone(self):
        query = "SELECT at::timestamptz AS at FROM unnest(ARRAY['2024-03-31 00:30Z', '2024-10-27 01:30:00.25Z']) at"
        for zone in ("UTC", "Europe/Paris", "America/St_Johns", "Asia/Kathmandu"):
            for name in ("t.csv", "t.tsv", "t.json", "t.jsonl", "t.parquet", "t.xlsx"):
                with self.subTest(zone=zone, name=name):
                    written = f"SET TimeZone = '{zone}'", f"COPY ({query}) TO '{name}'"
                    read = f"SELECT count(*) FROM '{name}' JOIN ({query}) q USING (at)"
                    self.assertEqual(self.rows(*written, "SET TimeZone = 'Asia/Tokyo'", read), ["2"])

    def test_texts_that_look_like_something_else_read_back(self):
        for texts in (
            ["1.1", "1.10"],
            ["1.10", "1.1"],
            ["$5", "$6", "$7"],
            ["1", "NA", "2"],
            ["TRUE", "False"],
            ["03/04/2024", "04/05/2024"],
            ["2024-01-31", "NA"],
            ["1.10"],
            ["1,000", "2,000"],
            ["a", "b", "Total"],
            ["a", "t", "b"],
            ["a", "b", "Source: a survey of 2024"],
        ):
            query = f"SELECT t, n * 21 AS n FROM unnest(ARRAY{texts}) WITH ORDINALITY u (t, n)"
            for name in ("t.csv", "t.tsv", "t.jsonl", "t.xlsx"):
                with self.subTest(texts=texts, name=name):
                    self.assertEqual(
                        self.rows(f"COPY ({query}) TO '{name}'", f"SELECT * FROM '{name}'"), self.rows(query)
                    )

    def test_a_lone_column_of_texts_reads_back_until_its_file_is_changed(self):
        self.rows("COPY (VALUES ('1,000.5'), ('2,000.5')) TO 't.csv'", "COPY (VALUES ('1'), ('')) TO 't.csv.gz'")
        self.assertEqual(
            self.rows("SELECT * FROM 't.csv'", "SELECT * FROM 't.csv.gz'"), ['"1,000.5"', '"2,000.5"', "1", '""']
        )
        with Path("t.csv").open("a") as file:
            file.write("3\n")
        self.assertEqual(self.rows("SELECT sum(column1) FROM 't.csv'"), ["3004"])

    def test_such_texts_can_still_be_added_or_read_as_dates(self):
        self.rows("COPY (SELECT '12.50' AS price, '03/04/2024' AS day) TO 't.csv'")
        self.assertEqual(self.rows("SELECT sum(price) = 12.5, max(day) FROM 't.csv'"), ["t,03/04/2024"])
        self.assertEqual(self.rows("SELECT day FROM read_csv('t.csv', date_order => 'dmy')"), ["2024-04-03"])

    def test_parquet_keeps_arrays_of_any_shape(self):
        query = """SELECT * FROM (VALUES (ARRAY[1], NULL, ROW('{}'::text[])),
            (ARRAY[2, 3], ARRAY[[1, 2], [3, NULL]], NULL),
            (NULL, '{}', ROW('[0:1]={a,"b c"}'::text[]))) v (list, grid, holder)"""
        self.rows(f"COPY ({query}) TO 't.parquet'")
        self.assertEqual(self.rows("SELECT * FROM 't.parquet'"), self.rows(query))
        self.assertEqual(self.rows("SELECT sum(grid[2][1]), sum(list[2]) FROM 't.parquet'"), ["3,3"])

    def test_parquet_keeps_the_rarer_types_in_every_codec(self):
        query = (
            "SELECT -1234567890123456789012.5 AS w, '\\x00ff'::bytea AS y, md5('a')::uuid AS u, TIME '01:02:03.4' AS t,"
            " TIMESTAMPTZ '2024-01-01 10:00+02' AS z, 'NaN'::float8 AS f, NULL::int AS n"
        )
        for codec in ("none", "gzip", "zstd"):
            copied = self.rows(f"COPY ({query}) TO 't.parquet' (compression {codec})", "SELECT * FROM 't.parquet'")
            self.assertEqual(copied, self.rows(query))

    def test_a_workbook_holds_no_formula_and_loses_no_digit(self):
        values = "'=1+1' AS a, '007' AS b, 9007199254740993 AS c, 1.5 AS d, DATE '2024-02-29' AS e, '_x0041_' AS f"
        self.rows(f"COPY (SELECT {values}) TO 't.xlsx'")
        cells = openpyxl.load_workbook("t.xlsx").active[2]
        self.assertEqual([cell.data_type for cell in cells], list("sssnds"))
        self.assertEqual(self.rows("SELECT * FROM 't.xlsx'"), ["=1+1,007,9007199254740993,1.5,2024-02-29,_x0041_"])

    def test_a_target_is_replaced_only_when_complete(self):
        for name in ("t.csv", "t.parquet", "t.xlsx"):
            write(name, "old")
            before = set(self.folder.iterdir()) | {self.folder / "shop.tenon"}
            self.assertIn(
                "division by zero", self.error(f"COPY (SELECT 1 / (i - 20000) FROM 'numbers.csv') TO '{name}'")
            )
            self.assertEqual(Path(name).read_text(), "old")
            self.assertLessEqual(set(self.folder.iterdir()), before)


class ReadersTest(StatementTest):
    def test_encodings(self):
        write("a.csv", "city\nŁódź 🚚\n", "utf-16")
        write("b.csv", "city\nto €\n", "cp1252")
        self.assertEqual(self.rows("SELECT * FROM 'a.csv'"), ["Łódź 🚚"])
        self.assertEqual(self.rows("SELECT * FROM read_csv('b.csv', encoding => 'windows-1252')"), ["to €"])
        self.assertRegex(self.error("SELECT * FROM 'b.csv'"), r"(?s)line 2.*option encoding")

    def test_a_packed_file_that_is_cut_short_is_an_error(self):
        Path("t.csv.gz").write_bytes(gzip.compress(Path("numbers.csv").read_bytes())[:-20])
        self.assertIn('"t.csv.gz" cannot be unpacked', self.error("SELECT count(*) FROM 't.csv.gz'"))

    def test_standard_input_can_be_joined_to_itself(self):
        self.assertEqual(self.rows("SELECT count(*) FROM '-' a JOIN '-' b USING (k)", given="k\n1\n1\n2\n"), ["5"])

    def test_json(self):
        write("t.jsonl", '{"id": 9007199254740993, "zip": "123"}\n\n{}\n{"tags": [1.50, {"a": null}], "id": 2}\n')
        wanted = ["9007199254740993,123,,text", ",,,text", '2,,"[1.50,{""a"":null}]",text']
        self.assertEqual(self.rows("SELECT *, pg_typeof(zip) FROM 't.jsonl'"), wanted)
        write("bad.jsonl", '{"a": 1}\n{"a": tru}\n{"a": 3} x\n')
        self.assertIn('"bad.jsonl", line 2', self.error("SELECT * FROM 'bad.jsonl'"))
        self.assertEqual(self.rows("SELECT * FROM read_file('bad.jsonl', on_error => 'reject')"), ["1"])
        write("nan.json", '[{"a": NaN, "b": 1}, {"a": 2, "b": -Infinity}]')
        self.assertEqual(self.rows("SELECT a + b FROM 'nan.json'"), ["NaN", "-Infinity"])
        write("cut.json", '[{"a": 1},\n{"a": 2}')
        self.assertIn("ends within", self.error("SELECT * FROM 'cut.json'"))

    def test_a_variant_is_jsonb_whether_or_not_it_is_shredded(self):
        # DuckDB 1.5 wrote it. Its objects are partly in typed columns, and the other values are encoded.
        rows = self.rows(f"SELECT v FROM '{VARIANTS}' ORDER BY id")
        values = [json.loads(text) for (text,) in csv.reader(rows)]
        long = "a long string that takes more than sixty-three bytes to write it out"
        self.assertEqual(values[0], {"a": 1, "b": {"c": [1, "x", None]}, "d": 1.5})
        self.assertEqual(values[1:3], [{"a": "one", "e": True}, {"a": 3, "b": {"c": [2, 3]}}])
        self.assertEqual(values[3:8], [12.5, "2024-02-29", None, [1, {"z": long}], "2024-02-29T10:00:00.5"])
        self.assertEqual(values[8:], ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", -7000000000])

    def test_json_as_people_type_it(self):
        first, second = '{"a": [1, 2,], /* } */ "b": "// x, ]",}', '{"a": [], "b": "\\"#"}'
        write("t.json", f"// orders\n[{first},\n{second}, # last\n]")
        write("t.jsonl", f"```json\n# orders\n{first}\n{second}, // last\n```\n")
        for name in ("t.json", "t.jsonl"):
            self.assertEqual(self.rows(f"SELECT * FROM '{name}'"), ['"[1,2]","// x, ]"', '[],"""#"'])
        write("t.jsonl", '```\n{"a": 1}\n{"a": 2} /* open\n```')
        self.assertIn("line 3", self.error("SELECT * FROM 't.jsonl'"))

    def test_units_and_totals_are_left_out_with_a_notice(self):
        rows = [["id", "name", "kg", "paid"], ["", "", "[kg]", "€"], [1, "a", 2, "1,5"], [2, "b", 3, "2,25"]]
        rows.append(["Total:", "", 5, "3,75"])
        write("t.csv", "```csv\n" + "".join(";".join(map(str, row)) + "\n" for row in rows) + "\n```\n")
        book = openpyxl.Workbook()
        for row in ([], *rows):
            book.active.append([cell or None for cell in row])
        book.save("t.xlsx")
        for name in ("t.csv", "t.xlsx"):
            output, notices = self.run_program(*self.command(f"SELECT sum(id), sum(kg), sum(paid) FROM '{name}'"))
            self.assertEqual(output, "3,5,3.75\n")
            self.assertRegex(notices, "(?s) 3 is left out as a row of units.* 6 is left out as a row of totals")
            kept = f"SELECT count(*) FROM read_file('{name}', units_row => false, totals_row => false)"
            self.assertEqual(self.rows(kept), ["4"])

    def test_a_row_that_may_be_data_is_kept(self):
        for text, count, notice in (
            ("firm,n\nBP,1\nShell,2\nTotal,4\n", 3, "^$"),
            ("firm,land,n\nBP,UK,1\nShell,UK,2\nTotal,,4\n", 3, "^$"),
            ("id,n\n,many\n1,2\n", 2, "^$"),
            ("size,n\nm,\nl,2\n", 2, "^$"),
        ):
            write("t.csv", text)
            output, notices = self.run_program(*self.command("SELECT count(*) FROM 't.csv'"))
            self.assertEqual(int(output), count)
            self.assertRegex(notices, notice)
        self.assertEqual(self.rows("SELECT * FROM read_csv('t.csv', totals_row => true)"), ["m,"])
        write("t.csv", "id,n\n" + "1,2\n" * 400_000 + "Total,800000\n")
        self.assertEqual(self.rows("SELECT sum(id), sum(n) FROM 't.csv'"), ["400000,800000"])

    def test_a_sheet_with_a_title_gaps_and_dates(self):
        book = openpyxl.Workbook()
        sheet = book.create_sheet("Q2")
        for row in (["Stock"], [], [None, "code", "day"], [None, "007", datetime.date(1999, 12, 31)], [], [None, "8"]):
            sheet.append(row)
        book.save("t.xlsx")
        self.assertEqual(
            self.rows("SELECT code, day + 1 FROM read_xlsx('t.xlsx', sheet => 'q2')"), ["007,2000-01-01", "8,"]
        )
        self.assertEqual(self.rows("SELECT * FROM read_xlsx('t.xlsx', sheet => '2', range => 'B3:B4')"), ["007"])
        self.assertIn('"Sheet", "Q2"', self.error("SELECT * FROM read_xlsx('t.xlsx', sheet => 'Q3')"))

    def test_a_cover_sheet_is_not_taken_for_the_table(self):
        book = openpyxl.Workbook()
        book.active.append(["Exported on Monday"])
        sheet = book.create_sheet("Prices")
        for row in (["typed", "stored"], ["12,5", 1.234]):
            sheet.append(row)
        book.save("t.xlsx")
        self.assertIn("option sheet", self.error("SELECT * FROM 't.xlsx'"))
        self.assertEqual(self.rows("SELECT typed + stored FROM read_xlsx('t.xlsx', sheet => 'Prices')"), ["13.734"])

    def test_fixed_widths_count_characters(self):
        write("t.txt", "name  qty\n----- ---\nCé\xa0     3\nBo\n")
        self.assertEqual(self.rows("SELECT name, qty + 1 FROM read_fixed('t.txt', widths => '6, 3')"), ["Cé,4", "Bo,"])
        self.assertIn("past the last column", self.error("SELECT * FROM read_fixed('t.txt', widths => '6, 2')"))

    def test_files_are_united_by_name_and_folders_give_columns(self):
        write("s/year=2023/a.csv", "id,price,note\n1,1.50,\n")
        write("s/year=2024/b.csv", "NOTE,id,price,extra\n7,2,n/k,x\n")
        wanted = ["1,1.50,,,2023", "2,n/k,8,x,2024"]
        for path in ("s", "s/*/*.csv", "s/**/*.csv"):
            self.assertEqual(self.rows(f"SELECT id, price, note + 1, extra, year FROM '{path}'"), wanted)
        write("s/year=2025/c.csv", "id\n3\n4,5\n")
        self.assertEqual(self.rows("SELECT sum(id) FROM 's' WHERE year < 2025"), ["3"])

    def test_a_late_value_widens_the_type(self):
        for late, query, wanted in (
            ("0.25", "SELECT sum(n) FROM {}", ["800000.25"]),
            ("01234", "SELECT n FROM {} OFFSET 299999 LIMIT 2", ["2", "01234"]),
            ("R-77", "SELECT count(*) FROM {} WHERE n = 'R-77'", ["1"]),
        ):
            write("late.csv", "n,pad\n" + "2,pad\n" * 300_000 + f"{late},pad\n" + "2,pad\n" * 100_000)
            for path in ("'late.csv'", "'lat*.csv'"):
                self.assertEqual(self.rows(query.format(path)), wanted)
        self.assertEqual(self.rows("SELECT n FROM 'late.csv'").count("R-77"), 1)

    def test_rejected_rows_are_kept_whole_and_counted(self):
        write("t.csv", "part,qty\nbolt,1\nnut,brass,2\npin,many\ncog,4\n")
        table = "read_csv('t.csv', on_error => 'reject', types => 'qty int')"
        output, notices = self.run_program(*self.command(f"SELECT count(*) FROM {table} a JOIN {table} b USING (part)"))
        self.assertEqual(output, "2\n")
        self.assertIn('2 rows of "t" rejected', notices)
        self.assertEqual(
            self.rows("SELECT row, reason ~ 'line [34]' FROM 't.bad'"), ['"nut,brass,2",t', '"pin,many",t']
        )
        write("t.csv", "part,qty\nbolt,1\n")
        self.rows(f"SELECT * FROM {table}")
        self.assertEqual(self.rows("SELECT count(*) FROM 't.bad'"), ["2"])

    def test_parquet_skips_row_groups_by_filters_and_by_a_masters_keys(self):
        self.rows("COPY (SELECT n, n % 7 AS m FROM generate_series(1, 400000) n) TO 't.parquet'")
        query = "SELECT sum(m) FROM 't.parquet' t JOIN 'dept.csv' d ON n = deptno"
        self.assertEqual(self.rows(query), ["9"])
        # That is the first page of the first row group.
        self.assertIn(14_336, [scan["rows_read"] for scan in self.operators(query, "Scan")])
        self.assertEqual(
            self.rows("SELECT m FROM 't.parquet' WHERE n IN (122880, 122881) OR n > 399999"), ["2", "3", "6"]
        )

    def test_damaged_files_are_refused_or_read(self):
        names = ["t.csv", "t.json", "t.jsonl", "t.xlsx", "t.parquet"]
        self.rows(*(f"COPY ({EVERY_TYPE} LIMIT 40) TO '{name}'" for name in names))
        self.run_program(BUILD / "bin" / "fuzz_reader", "1", "1000", *names, shutil.copy(VARIANTS, "v.parquet"))


if __name__ == "__main__":
    unittest.main()
