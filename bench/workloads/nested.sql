-- Ten million orders, each with a JSON document and two lists.

-- json_key:
SELECT count(*), sum((doc ->> 'customer')::bigint) FROM orders;

-- json_path:
SELECT count(*), max(doc -> 'address' ->> 'city') FROM orders;

-- unnest_numbers:
SELECT count(*), sum(item) FROM (SELECT unnest(items) AS item FROM orders) u;

-- unnest_texts:
SELECT tag, count(*) FROM orders, unnest(tags) AS u (tag) GROUP BY 1 ORDER BY 1;
