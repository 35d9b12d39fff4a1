"""Each kind of statement with each of its clauses, and the mistakes that can be put into one."""

import re

CATALOG = """
CREATE SERVER company FOREIGN DATA WRAPPER sqlite OPTIONS (path 'dept.db');
CREATE FOREIGN TABLE dept () SERVER company;
CREATE FOREIGN TABLE emp () SERVER files OPTIONS (path 'emp.csv');
CREATE VIEW staff AS SELECT empno, ename, dname FROM emp JOIN dept USING (deptno);
CREATE SCHEMA hr; CREATE ROLE analysts; CREATE ROLE ada;
CALL tenon.create_rule('checks', 'paid', 'emp', 'salary > 0');
COPY dept TO 'dept.csv'; COPY emp TO 'emp.parquet'; COPY emp TO 'emp.jsonl'; COPY dept TO 'dept.xlsx';
"""
SET_UP = [
    "CREATE TEMP TABLE t (a int PRIMARY KEY, b text, c numeric(9,2), d date)",
    "INSERT INTO t VALUES (1, 'x', 1.5, '2024-02-29'), (2, 'y', NULL, '1999-12-31'), (10, NULL, -3, NULL)",
    "DECLARE c CURSOR WITH HOLD FOR SELECT * FROM t",
]

# A slot is {kind:what it holds in the sound statement}. The kinds are the keys of MISTAKES.
TEMPLATES = """
SELECT {e:a}, {e:b} AS {n:x} FROM {t:t} WHERE {e:a > 0} ORDER BY {e:a} DESC, {e:2} LIMIT {e:2} OFFSET {e:1}
SELECT DISTINCT ON ({e:b}) a FROM t ORDER BY b, {e:a} FETCH FIRST ({e:1}) ROWS WITH TIES
SELECT DISTINCT {e:b} FROM t ORDER BY {e:b} NULLS FIRST
SELECT {e:b}, sum({e:a}) FILTER (WHERE {e:a > 1}) FROM t GROUP BY {e:b} HAVING {e:count(*) > 0} ORDER BY {e:1}
SELECT grouping({e:b}), count(DISTINCT {e:a}) FROM t GROUP BY ROLLUP ({e:b}), GROUPING SETS (({e:c}), ()), CUBE ({e:d})
SELECT string_agg({e:b}, {e:','} ORDER BY {e:a}), percentile_cont({e:0.5}) WITHIN GROUP (ORDER BY {e:a}) FROM t
SELECT sum({e:a}) OVER (PARTITION BY {e:b} ORDER BY {e:a} RANGE BETWEEN {e:1} PRECEDING AND {e:1} FOLLOWING) FROM t
SELECT lag({e:a}, {e:1}, {e:0}) OVER {n:w} FROM t WINDOW w AS (ORDER BY {e:a} ROWS {e:1} PRECEDING EXCLUDE TIES)
SELECT * FROM {t:t} JOIN {t:dept} d ON {e:a = deptno} LEFT JOIN emp e USING ({n:deptno})
SELECT * FROM t FULL JOIN dept ON {e:a = deptno} RIGHT JOIN emp ON {e:a < empno} NATURAL JOIN {t:t} u
SELECT * FROM t, LATERAL (SELECT {e:a + 1} WHERE {e:a > 1} LIMIT {e:1}) s ({n:x})
SELECT * FROM generate_series({e:1}, {e:3}, {e:1}) g, unnest({e:ARRAY[1, 2]}) WITH ORDINALITY u ({n:x}, n)
SELECT (SELECT {e:max(deptno)} FROM dept WHERE {e:deptno > a}) FROM t
SELECT 1 FROM t WHERE EXISTS ({q:SELECT 1}) OR {e:a} IN ({q:SELECT 1})
SELECT {e:a} = ANY ({e:ARRAY[1]}), {e:a} < ALL ({q:SELECT 5}), ARRAY({q:SELECT 1}), ({e:a}, b) = ({e:1}, 'x') FROM t
SELECT CASE {e:a} WHEN {e:1} THEN {e:b} ELSE {e:'z'} END, coalesce({e:c}, 0), CAST({e:a} AS {y:text}) FROM t
SELECT {e:a} BETWEEN {e:1} AND 2, a IN ({e:1}, 2), {e:b} LIKE {e:'x%'} ESCAPE {e:'#'}, (ARRAY[{e:a}])[{e:1}] FROM t
SELECT extract(year FROM {e:d}), substring({e:b} FROM {e:1}), d::timestamp AT TIME ZONE {e:'UTC'} FROM t
WITH {n:w} ({n:x}) AS ({q:SELECT a FROM t}) SELECT {e:u.x} FROM w u, w v
WITH RECURSIVE r (n) AS (SELECT {e:1} UNION ALL SELECT {e:n + 1} FROM {t:r} WHERE n < 3 AND {e:true}) TABLE r LIMIT 9
SELECT {e:a} FROM t UNION ({q:SELECT 1}) INTERSECT ALL SELECT {e:1} EXCEPT SELECT 2 ORDER BY {e:1} LIMIT {e:1}
VALUES ({e:1}, 'a'), ({e:2}, {e:'b'}) ORDER BY {e:1} LIMIT {e:1}
TABLE {t:staff} ORDER BY {e:ename}
SELECT {e:dname}, {e:count(*)} FROM dept a JOIN dept b USING (dname) WHERE {e:a.deptno > 10} GROUP BY 1 ORDER BY {e:1}
SELECT * FROM read_csv({s:'emp.csv'}, {n:delimiter} => {s:','}, types => {s:'empno int'}, sorted_by => {s:'empno'})
SELECT * FROM {s:'emp.parquet'} p, read_jsonl({s:'emp.jsonl'}, on_error => {s:'reject'}), read_xlsx({s:'dept.xlsx'})
SELECT /*+ MASTER({n:d}) JOINER({n:e} d, {n:data_cache_size}={s:'1kB'}) */ * FROM emp e, dept d
SELECT /*+ LOOKUP({n:d}, persistent={s:'kept'}) */ * FROM emp e JOIN {t:dept} d ON {e:e.deptno = d.deptno}
SELECT * FROM profile({s:'t'})
SELECT * FROM profile_join({s:'emp'}, {s:'dept'}, {s:'deptno'})
SELECT * FROM failing_rows({s:'checks'}, {s:'paid'})
SELECT {e:a} INTO TEMP {n:fresh} FROM t
INSERT INTO {t:t} ({n:a}, b) VALUES ({e:5}, {e:'z'}), (6, DEFAULT)
INSERT INTO t {q:SELECT 7}
INSERT INTO {t:dept} SELECT {e:10}, 'a', 'b' ON CONFLICT ({n:deptno}) DO NOTHING
INSERT INTO dept TABLE dept ON CONFLICT (deptno) DO UPDATE SET {n:city} = {e:excluded.city} WHERE {e:true}
UPDATE {t:t} SET {n:b} = {e:'z'}, c = {e:c + 1} FROM {t:dept} WHERE {e:a = deptno}
DELETE FROM {t:t} USING {t:dept} WHERE {e:a = deptno}
TRUNCATE {t:t}
COPY {t:t} ({n:a}) TO {s:'out.csv'} (format {n:csv}, {n:delimiter} {s:';'}, header {n:true}, null {s:'-'})
COPY ({q:TABLE t}) TO 'out.parquet' (compression {n:zstd})
COPY (SELECT {e:a} FROM t) TO 'out.xlsx' (sheet {s:'one'})
CREATE TABLE {n:fresh} ({n:x} {y:int} NOT NULL DEFAULT {e:1}, y text, PRIMARY KEY ({n:x}), UNIQUE ({n:y}))
CREATE TEMP TABLE fresh ({n:x}) AS {q:TABLE t}
CREATE TABLE fresh (x {y:int} PRIMARY KEY) WITH ({n:server} = {n:company}, table_name = {s:'made'})
CREATE TABLE fresh WITH (server = company) AS {q:TABLE t}
CREATE UNIQUE INDEX {n:i} ON {t:t} ({n:b})
CREATE OR REPLACE VIEW {n:fresh} ({n:x}) AS {q:TABLE emp}
CREATE TEMP VIEW fresh AS SELECT {e:a} FROM {t:t}
CREATE SCHEMA {n:fresh}
CREATE SERVER {n:fresh} FOREIGN DATA WRAPPER {n:sqlite} OPTIONS ({n:path} {s:'dept.db'})
ALTER SERVER {n:company} OPTIONS (SET {n:path} {s:'dept.db'})
CREATE FOREIGN TABLE {n:fresh} ({n:empno} {y:int}) SERVER {n:files} OPTIONS ({n:path} {s:'emp.csv'})
IMPORT FOREIGN SCHEMA {n:main} LIMIT TO ({n:dept}) FROM SERVER {n:company} INTO {n:hr}
DROP TABLE {t:t}
DROP VIEW {t:staff}
DROP FOREIGN TABLE {t:dept} CASCADE
DROP INDEX IF EXISTS {n:i}
DROP SCHEMA {n:hr} CASCADE
DROP SERVER {n:company} CASCADE
CREATE USER {n:fresh} PASSWORD {s:'word'} IN ROLE {n:analysts}
ALTER ROLE {n:ada} {n:SUPERUSER}
DROP ROLE {n:ada}
GRANT {n:SELECT} ON {t:staff} TO {n:ada}
REVOKE USAGE ON SCHEMA {n:public} FROM {n:ada}
GRANT {n:analysts} TO {n:ada}
ALTER VIEW {t:staff} OWNER TO {n:ada}
SET {n:application_name} = {s:'me'}
SET TIME ZONE {s:'UTC'}
SET search_path = {n:hr}, public
SET data_cache_size = {s:'1kB'}
RESET {n:pushdown}
SHOW {n:threads}
BEGIN ISOLATION LEVEL READ {n:COMMITTED}
DECLARE {n:fresh} CURSOR WITH HOLD FOR {q:TABLE t}
FETCH {s:1} FROM {n:c}
MOVE {s:1} IN {n:c}
CLOSE {n:c}
DISCARD {n:TEMP}
DEALLOCATE {n:ALL}
EXPLAIN ({n:ANALYZE}, FORMAT {n:JSON}) {q:TABLE staff}
EXPLAIN (ANALYZE, FORMAT HTML, FILE {s:'plan.html'}) SELECT {e:a} FROM t
EXPLAIN (PREVIEW {s:1}, ROWS {s:2}) {q:TABLE staff}
CALL tenon.{n:create_rule}({s:'checks'}, {s:'new'}, {s:'emp'}, {s:'empno > 0'}, {n:threshold} => {e:0.5})
CALL tenon.run_scorecard({s:'checks'}, report => {s:'report.html'}, strict => {e:false})
CALL tenon.drop_rule({s:'checks'}, {s:'paid'})
""".strip().splitlines()

MISTAKES = {
    # an expression
    "e": [
        *("salry", "nowhere.a", "t.salry", "t.*", "t", "nothing(a)", "abs()", "abs('x', 1)", "a + b", "NOT a"),
        *("1 / 0", "'x'::int", "a::nothing", "99", "-1", "1e400", "9223372036854775807", "NULL", "''", "true"),
        *("DEFAULT", "$9", "(1, 2)", "ARRAY[]", "ARRAY[a, b]", "interval '1 day'", "random()", "count(*)"),
        *("sum(count(*))", "sum(a) OVER ()", "rank() OVER nowhere", "grouping(a)", "generate_series(1, 2)"),
        *("(SELECT 1, 2)", "(SELECT a FROM t)", "(SELECT salry)", "(SELECT max(t.a))", "EXISTS (TABLE nowhere)"),
    ],
    # a table
    "t": [
        *("nowhere", "nowhere.t", "a.b.c.d", "'nowhere.csv'", "'dept.db'", "staff", "dept", "t", "pg_class"),
        *("tenon.queries", "information_schema.columns", "(SELECT salry) s", "(SELECT) s", "nothing()", "count(*)"),
    ],
    # a query
    "q": [
        *("SELECT salry", "TABLE nowhere", "SELECT", "SELECT 1, 2, 3, 4, 5, 6, 7", "SELECT 1 / 0", "SELECT NULL"),
        *("SELECT a, a FROM t", "TABLE t ORDER BY salry", "SELECT ARRAY[1]", "SELECT 't'::regclass", "SELECT $9"),
        *("VALUES (1), (1, 2)", "SELECT 1 INTO other", "DELETE FROM t", "SELECT interval '1 day' WHERE false"),
    ],
    # a name
    "n": ["nowhere", "a", "t", "public", "pg_temp", "tenon", '""', '"a.b c/d"', "a.b", "1", "x" * 300, "a, a"],
    # a type
    "y": ["nothing", "numeric(99, 1)", "numeric(1, 5)", "varchar(0)", "int[][]", "interval[]", "regclass", "json"],
    # a literal
    "s": [
        *("''", "'nowhere'", "' '", "'*'", "'.'", "'('", "'a, a'", "'salry > 0'", "'é😀'", f"'{'x' * 5000}'"),
        *("0", "-1", "1.5", "99999999999999999999", "NULL", "salry", "$9"),
    ],
}
SLOT = re.compile(r"\{(\w):([^}]*)\}")


def sound(text):
    return SLOT.sub(r"\2", text)


def sound_statements():
    return [sound(template) for template in TEMPLATES]


def mistaken_statements(template):
    return [
        sound(template[: slot.start()]) + mistake + sound(template[slot.end() :])
        for slot in SLOT.finditer(template)
        for mistake in MISTAKES[slot[1]]
    ]
