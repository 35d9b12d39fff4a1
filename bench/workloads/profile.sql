-- The two engines' figures differ in kind, so only the counts are compared.

-- profile:
WITH t AS (SELECT * FROM x) SELECT column_name, rows FROM profile('t') ORDER BY 1;
