-- Makes dept.db:  sqlite3 dept.db < dept.sql
PRAGMA page_size = 512;
CREATE TABLE dept (deptno INTEGER PRIMARY KEY, dname TEXT NOT NULL, city TEXT NOT NULL);
INSERT INTO dept VALUES
  (10, 'Finance', 'Lisbon'),
  (20, 'Research', 'Tallinn'),
  (30, 'Sales', 'Nairobi'),
  (40, 'Logistics', 'Osaka');
