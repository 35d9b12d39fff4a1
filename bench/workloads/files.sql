-- The same totals from each kind of file.

-- flat:
SELECT city, count(*), sum(amount), max(id) FROM flat GROUP BY 1 ORDER BY 1;

-- nested:
SELECT customer -> 'address' ->> 'city', count(*), sum(amount), max(id) FROM nested GROUP BY 1 ORDER BY 1;

-- packed:
SELECT city, count(*), sum(amount), max(id) FROM flat GROUP BY 1 ORDER BY 1;

-- workbook:
SELECT city, count(*), sum(amount), max(id) FROM flat GROUP BY 1 ORDER BY 1;
