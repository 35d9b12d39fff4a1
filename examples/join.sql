-- Joins a CSV file to a table in a SQLite file. From this folder:  tenon -f join.sql
CREATE FOREIGN TABLE emp () SERVER files OPTIONS (path 'emp.csv', types 'salary numeric(9,2)');

CREATE SERVER company FOREIGN DATA WRAPPER sqlite OPTIONS (path 'dept.db');
IMPORT FOREIGN SCHEMA main FROM SERVER company INTO public;

SELECT e.empno, e.ename, e.salary, d.dname, d.city
FROM emp e JOIN dept d USING (deptno)
ORDER BY e.empno;

-- The Joiner caches the smaller side, the master, and streams the other past it.
EXPLAIN
SELECT e.empno, e.ename, e.salary, d.dname, d.city
FROM emp e JOIN dept d USING (deptno);
