"""What Metabase, Grafana, DBeaver, dbt and Npgsql ask of the catalog, in queries that use the same names and joins."""

import itertools
import unittest

import psycopg

from tests.clients.shop import ShopTest
from tests.support.service import rows

OWN = "nspname IN ('public', 'sales')"
OWN_CLASSES = f"pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND {OWN}"
OWN_TABLES = "table_schema IN ('public', 'sales')"


class CatalogTest(ShopTest):
    def test_every_table_has_the_columns_of_postgres(self) -> None:
        columns = (
            "SELECT attrelid::regclass::text, array_agg(attname::text ORDER BY attnum) FROM pg_attribute"
            " JOIN pg_class c ON c.oid = attrelid WHERE c.oid < 16384 AND attnum > 0 GROUP BY 1"
        )
        ours, theirs = dict(rows(self.tenon, columns)), dict(rows(self.oracle, columns))
        self.assertGreater(len(ours), 80)
        self.assertEqual(ours, {name: theirs[name] for name in ours})
        for name in ours:
            self.assertEqual(len(self.tenon.execute(f"SELECT * FROM {name}").description), len(ours[name]))

    def test_no_argument_upsets_a_function(self) -> None:
        names = """pg_get_serial_sequence pg_get_viewdef pg_get_indexdef pg_get_constraintdef pg_table_size format_type
            obj_description shobj_description col_description acldefault has_table_privilege has_column_privilege
            has_any_column_privilege has_schema_privilege has_database_privilege pg_has_role pg_table_is_visible"""
        objects = (
            "'0'",
            "''",
            "0",
            "'-'",
            "'pg_class'",
            "'totals'",
            "'place'::regclass",
            "'emp_pkey'::regclass",
            "'tickets'::regclass",
        )
        rests = (
            "",
            ", 1",
            ", -1",
            ", 'x'",
            ", 99, 'select'",
            ", 1, 'update'",
            ", 'select'",
            ", 1, true",
            ", 'emp', 'usage'",
        )
        for name, first, rest in itertools.product(names.split(), objects, rests):
            try:
                self.tenon.execute(f"SELECT {name}({first}{rest})")
            except psycopg.Error as error:
                self.assertNotIn(error.sqlstate, (None, "XX000"), f"{name}({first}{rest}): {error}")

    def test_types_with_modifiers(self) -> None:
        types = (
            "time(2)",
            "timetz(0)",
            "timestamptz(3)",
            "interval(2)",
            "interval year to month",
            "interval second(3)",
        )
        for connection in (self.tenon, self.oracle):
            connection.execute(f"CREATE TABLE t ({', '.join(f'c{i} {name}' for i, name in enumerate(types))})")
        self.assert_same_rows(
            "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0"
        )
        self.assertEqual(self.failure(self.tenon, "SELECT format_type('interval'::regtype, 5)")[0], "22023")

    def test_metabase(self) -> None:
        self.assert_same_rows(
            f"""SELECT nspname, c.relname, relkind, description, s.relid IS NULL FROM {OWN_CLASSES}
                LEFT JOIN pg_description d ON objoid = c.oid AND objsubid = 0 AND classoid = 'pg_class'::regclass
                LEFT JOIN pg_stat_user_tables s ON (s.schemaname, s.relname) = (nspname, c.relname) ORDER BY 1, 2"""
        )
        self.assertEqual(rows(self.tenon, "SELECT n_live_tup FROM pg_stat_user_tables WHERE relname = 'best'"), [(1,)])
        self.assert_same_rows(
            f"""SELECT table_name, column_name, udt_schema, udt_name, data_type, is_nullable, is_identity, is_generated,
                  column_default LIKE '%nextval(%', identity_start, datetime_precision, collation_name,
                  col_description(format('%I.%I', table_schema, table_name)::regclass::oid, ordinal_position)
                FROM information_schema.columns WHERE {OWN_TABLES} ORDER BY 1, ordinal_position"""
        )
        self.assert_same_rows(
            """SELECT f.attname, p.attname, conrelid::regclass::text FROM pg_constraint
               JOIN pg_attribute f ON f.attrelid = conrelid JOIN pg_attribute p ON p.attrelid = confrelid
               WHERE contype = 'f'::char AND f.attnum = ANY(conkey) AND p.attnum = ANY(confkey) ORDER BY 1"""
        )
        self.assert_same_rows(
            f"""SELECT relname, trim(BOTH '"' FROM pg_get_indexdef(indexrelid, place, false)) FROM (
                  SELECT relname, indexrelid, (information_schema._pg_expandarray(indkey)).n AS place
                  FROM {OWN_CLASSES} JOIN pg_index ON indrelid = c.oid WHERE pg_get_expr(indpred, indrelid) IS NULL) i
                ORDER BY 1, 2"""
        )
        for role in ("current_user", "'clerk'"):
            self.assert_same_rows(
                f"""SELECT tablename, has_any_column_privilege({role}, name, 'update'),
                      has_table_privilege({role}, name, 'update'), has_table_privilege({role}, name, 'delete, insert'),
                      has_schema_privilege({role}, schemaname, 'usage')
                    FROM pg_tables, format('%I.%I', schemaname, tablename) name
                    WHERE schemaname IN ('public', 'sales') ORDER BY 1"""
            )
        self.assert_same_rows(
            """SELECT attname, has_column_privilege('clerk', attrelid, attnum, 'UPDATE') FROM pg_attribute
               WHERE attrelid = 'sales.orders'::regclass AND attnum > 0 ORDER BY attnum"""
        )

    def test_grafana(self) -> None:
        self.assert_same_rows("SELECT current_setting('server_version_num')::int / 100 / 100")
        self.assert_same_rows("SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'", may_be_empty=True)
        path = "string_to_array(current_setting('search_path'), ',')"
        on_path = f"""quote_ident(table_schema) IN (
                      SELECT CASE trim(s[i]) WHEN '"$user"' THEN user ELSE trim(s[i]) END
                      FROM generate_series(array_lower({path}, 1), array_upper({path}, 1)) i, {path} s)"""
        self.assert_same_rows(
            f"SELECT table_name, {on_path} FROM information_schema.tables WHERE {OWN_TABLES} ORDER BY 1"
        )
        for name in ("sales.orders", "emp"):
            self.assert_same_rows(
                f"""SELECT quote_ident(column_name), data_type FROM information_schema.columns, parse_ident('{name}') p
                    WHERE CASE array_length(p, 1) WHEN 2 THEN (table_schema, table_name) = (p[1], p[2])
                          ELSE table_name = p[1] AND {on_path} END ORDER BY ordinal_position"""
            )
        self.assert_same_rows("""SELECT parse_ident(' Aé_1 . "b"".C" '), parse_ident('f.g(x)', false)""")
        for bad in ("", "a.", "1a", '"a', '""', "a b", "a-b"):
            self.assertEqual(self.failure(self.tenon, f"SELECT parse_ident('{bad}')")[0], "22023")

    def test_dbeaver(self) -> None:
        for statement in (
            "SELECT d.oid, d.*, description FROM pg_database d LEFT JOIN pg_shdescription ON objoid = d.oid",
            "SELECT a.oid, a.*, description FROM pg_roles a LEFT JOIN pg_shdescription ON objoid = a.oid",
            "SELECT t.oid, t.*, pg_tablespace_location(t.oid) FROM pg_tablespace t",
            "SELECT l.oid, l.*, pronamespace FROM pg_foreign_data_wrapper l LEFT JOIN pg_proc p ON p.oid = fdwhandler",
            "SELECT l.oid, l.* FROM pg_language l",
            "SELECT c.oid, c.* FROM pg_opclass c",
            "SELECT * FROM pg_settings WHERE name = 'standard_conforming_strings'",
            "SELECT string_agg(word, ',') FROM pg_get_keywords() WHERE word <> ALL ('{a,abs}'::text[])",
            "SELECT pg_total_relation_size(oid), pg_relation_size(oid), pg_get_partkeydef(oid) FROM pg_class",
            "SELECT p.*, pg_get_expr(proargdefaults, 0) FROM pg_proc p WHERE pronamespace = 11",
            "SELECT s.*, pg_stat_get_numscans(indexrelid) FROM pg_stat_user_indexes s",
        ):
            self.assertTrue(rows(self.tenon, statement), statement)
        self.assert_same_rows(
            f"""SELECT typname, relkind, format_type(nullif(t.typbasetype, 0), t.typtypmod), typtype, typcategory
                FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace LEFT JOIN pg_class c ON c.oid = typrelid
                WHERE {OWN} AND typelem = 0 AND (relkind IS NULL OR relkind = 'c') ORDER BY 1"""
        )
        self.assert_same_rows(
            f"""SELECT relname, attname, attidentity, attstorage, description, dep.objid::regclass::text
                FROM {OWN_CLASSES}
                JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0
                LEFT JOIN pg_description d ON d.objoid = c.oid AND d.objsubid = attnum
                LEFT JOIN pg_depend dep ON refobjid = attrelid AND refobjsubid = attnum AND deptype = 'i'
                  AND dep.classid = refclassid
                WHERE relkind NOT IN ('i', 'I') ORDER BY 1, attnum"""
        )
        self.assert_same_rows(
            f"""SELECT conname, contype, description, conkey FROM {OWN_CLASSES} JOIN pg_constraint k ON conrelid = c.oid
                LEFT JOIN pg_description ON objoid = k.oid AND classoid = 'pg_constraint'::regclass ORDER BY 1"""
        )
        self.assert_same_rows(
            f"""SELECT relname, indkey::text, indisunique FROM {OWN_CLASSES}
                JOIN pg_index ON indexrelid = c.oid ORDER BY 1"""
        )
        self.assert_same_rows(
            "SELECT nspname, obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname = 'sales'"
        )
        self.assert_same_rows(
            "SELECT sequencename, data_type::text, last_value, max_value FROM pg_sequences ORDER BY 1"
        )
        self.assert_same_rows("SELECT tablename, policyname, permissive, roles::text, cmd, with_check FROM pg_policies")
        self.assert_same_rows("SELECT col_description('totals'::regclass, 2), col_description('emp'::regclass, 3)")

    def test_dbt_swaps_a_view(self) -> None:
        needs = f"""SELECT DISTINCT c.relname, r.relname FROM {OWN_CLASSES}
            JOIN pg_depend own ON own.refobjid = c.oid AND own.classid = 'pg_rewrite'::regclass AND own.deptype = 'i'
            JOIN pg_depend d ON d.objid = own.objid AND d.classid = own.classid AND d.refobjid <> c.oid
              AND d.refclassid = 'pg_class'::regclass
            JOIN pg_class r ON r.oid = d.refobjid ORDER BY 1, 2"""
        listed = """SELECT tablename, 'table' FROM pg_tables WHERE schemaname ILIKE 'Public' UNION ALL
            SELECT viewname, 'view' FROM pg_views WHERE schemaname ILIKE 'Public' UNION ALL
            SELECT matviewname, 'materialized' FROM pg_matviews UNION ALL
            SELECT proname, 'function' FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace WHERE nspname = 'public'
            ORDER BY 1"""
        for script in (
            """BEGIN; CREATE VIEW "tenon"."public"."totals__tmp" AS (SELECT name AS who, id AS total FROM customers);
               ALTER TABLE "tenon"."public"."totals" RENAME TO "totals__backup";
               ALTER TABLE "tenon"."public"."totals__tmp" RENAME TO "totals";
               COMMENT ON COLUMN "tenon"."public"."totals".who IS $x$It's new$x$; COMMIT""",
            'DROP VIEW IF EXISTS "tenon"."public"."totals__backup" CASCADE',
            """CREATE SCHEMA IF NOT EXISTS sales;
               CREATE UNLOGGED TABLE "tenon"."public"."daily" AS (SELECT * FROM totals);
               CREATE UNIQUE INDEX IF NOT EXISTS "5d41" ON "tenon"."public"."daily" USING btree (who);
               CREATE TEMPORARY TABLE "daily__tmp" AS (SELECT who, -total AS total FROM totals WHERE total > 1);
               DELETE FROM "tenon"."public"."daily" WHERE (who) IN (SELECT (who) FROM "daily__tmp");
               INSERT INTO "tenon"."public"."daily" ("who", "total") (SELECT "who", "total" FROM "daily__tmp");
               GRANT SELECT ON "tenon"."public"."daily" TO clerk""",
        ):
            for connection in (self.oracle, self.tenon):
                connection.execute(script)
            self.assert_same_rows(needs)
            self.assert_same_rows(listed)
        self.assert_same_rows("TABLE daily ORDER BY 1")
        self.assert_same_rows(
            """SELECT table_name, grantee, privilege_type FROM information_schema.role_table_grants
               WHERE grantor = current_role AND grantee <> current_role AND table_name = 'daily'"""
        )

    def test_npgsql(self) -> None:
        self.assert_same_rows(
            """SELECT t.typname, t.typtype, e.typname, proname FROM pg_type t JOIN pg_proc p ON p.oid = t.typreceive
               LEFT JOIN pg_type e ON e.oid = t.typelem AND proname = 'array_recv'
               LEFT JOIN pg_range ON rngtypid = t.oid
               WHERE t.oid = ANY(%s) OR t.typname ~ '^_?(mood|place)$' ORDER BY 1""",
            [
                [
                    oid
                    for (oid,) in rows(self.tenon, "SELECT oid FROM pg_type WHERE oid < 16384 AND typname <> 'anyenum'")
                ]
            ],
        )
        self.assert_same_rows(
            """SELECT typname, attname, atttypid FROM pg_type JOIN pg_class c ON c.oid = typrelid
               JOIN pg_attribute ON attrelid = typrelid WHERE relkind = 'c' AND attnum > 0 ORDER BY attnum"""
        )

    def test_information_schema(self) -> None:
        for columns, view in (
            (
                "table_name, constraint_name, constraint_type",
                "table_constraints WHERE constraint_name !~ 'not_null' AND",
            ),
            ("table_name, column_name, constraint_name", "constraint_column_usage WHERE"),
            ("view_name, table_name", "view_table_usage WHERE"),
            ("column_name, privilege_type", "column_privileges WHERE grantee = 'clerk' AND"),
        ):
            self.assert_same_rows(f"SELECT {columns} FROM information_schema.{view} {OWN_TABLES} ORDER BY {columns}")
        for connection in (self.tenon, self.oracle):
            connection.execute(
                "CREATE VIEW plain AS SELECT name, (SELECT max(empno) FROM emp) FROM customers WHERE id > 1;"
                "CREATE VIEW above AS TABLE plain; CREATE VIEW counted AS SELECT count(*) + 1 FROM plain"
            )
        self.assert_same_rows(
            "SELECT table_name, is_updatable, is_insertable_into FROM information_schema.views"
            f" WHERE {OWN_TABLES} ORDER BY 1"
        )
        self.assert_same_rows("SELECT * FROM information_schema.sequences ORDER BY 3")

    def test_a_listing_follows_each_change_and_each_user(self) -> None:
        count = "SELECT count(*) FROM pg_class WHERE relname IN ('fresh', 'customers')"
        self.tenon.execute("CREATE USER eve PASSWORD 'eve-secret'")
        eve, other = self.connect("eve"), self.connect()
        for script, expected in (
            ("BEGIN; CREATE TABLE fresh (n int)", [2, 1, 0]),
            ("ROLLBACK; CREATE TEMP TABLE fresh (n int)", [2, 1, 0]),
            ("DROP TABLE fresh; GRANT SELECT ON customers TO eve", [1, 1, 1]),
            ("CREATE TABLE fresh (n int); REVOKE ALL ON customers FROM eve", [2, 2, 0]),
        ):
            self.tenon.execute(script)
            self.assertEqual([rows(each, count)[0][0] for each in (self.tenon, other, eve)], expected, script)

    def test_letters_of_the_catalog_are_plain_text_elsewhere(self) -> None:
        self.tenon.execute(
            "CREATE TABLE kept AS SELECT relname, relkind FROM pg_class; INSERT INTO kept VALUES ('a', 'long')"
        )
        self.tenon.execute("COPY (SELECT relkind FROM pg_class) TO 'kinds.parquet'")
        found = self.connect().execute("SELECT relkind FROM kept WHERE relname = 'a'")
        self.assertEqual((found.description[0].type_code, found.fetchall()), (25, [("long",)]))
        self.assert_same_rows(
            "SELECT relkind, relkind::text || 'x', min(relkind::text) FROM pg_class WHERE relname = 'emp' GROUP BY 1"
        )


if __name__ == "__main__":
    unittest.main()
