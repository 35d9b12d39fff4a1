"""The data and the queries of bench/dashboard."""

# Orders arrive in a batch this often, so a bound that moves with the clock seldom passes a row.
BATCH_SECONDS = 600

# Two years of orders, up to now, in the order of their time.
TABLES = f"""
CREATE TABLE orders AS
SELECT n::bigint AS id,
       date_bin('{BATCH_SECONDS} seconds', now() - interval '730 days' * (1 - n / {{rows}}.0), '2000-01-01') AS placed,
       abs(hashint4(n) % 500000) AS customer_id,
       abs(hashint4(-n) % 1000) AS store_id,
       abs(hashint8(n * 3::bigint) % 5000) AS product_id,
       (ARRAY['paid', 'paid', 'paid', 'shipped', 'shipped', 'returned', 'open'])[1 + n % 7] AS status,
       (ARRAY['web', 'web', 'app', 'store', 'phone'])[1 + abs(hashint8(n * 5::bigint) % 5)] AS channel,
       1 + n % 9 AS quantity,
       (abs(hashint8(n * 7::bigint) % 50000) * 0.01)::numeric(12,2) AS amount
FROM generate_series(1, {{rows}}) n;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (placed);
CREATE TABLE stores AS
SELECT n AS store_id, 'Store ' || n AS name, 'Region ' || lpad((n % 12)::text, 2, '0') AS region
FROM generate_series(0, 999) n;
CREATE TABLE loads AS
SELECT n AS id, date_trunc('hour', now()) - n * interval '6 hours' AS finished FROM generate_series(1, 100) n;
VACUUM (FREEZE, ANALYZE);
CHECKPOINT
"""

DASHBOARD = {
    "last-day": """
        SELECT count(*) AS orders, sum(amount) AS revenue, avg(amount) AS basket
        FROM orders WHERE placed > now() - interval '1 day'""",
    "hourly": """
        SELECT date_trunc('hour', placed) AS hour, count(*) AS orders
        FROM orders WHERE placed >= now() - interval '48 hours' GROUP BY 1 ORDER BY 1""",
    "daily": """
        SELECT placed::date AS day, channel, sum(amount) AS revenue
        FROM orders WHERE placed::date >= current_date - 30 GROUP BY 1, 2 ORDER BY 1, 2""",
    "monthly": """
        SELECT date_trunc('month', placed) AS month, count(*) AS orders, sum(amount) AS revenue, avg(quantity) AS items
        FROM orders GROUP BY 1 ORDER BY 1""",
    "heat-map": """
        SELECT extract(isodow FROM placed) AS weekday, extract(hour FROM placed) AS hour, count(*) AS orders
        FROM orders WHERE placed >= date_trunc('week', now()) - interval '12 weeks' GROUP BY 1, 2 ORDER BY 1, 2""",
    "active-customers": """
        SELECT date_trunc('week', placed) AS week, count(DISTINCT customer_id) AS customers
        FROM orders WHERE placed >= now() - interval '90 days' GROUP BY 1 ORDER BY 1""",
    "returns": """
        SELECT channel, count(*) AS orders, count(*) FILTER (WHERE status = 'returned') AS returned,
               sum(amount) FILTER (WHERE status <> 'returned') AS revenue, count(DISTINCT product_id) AS products
        FROM orders WHERE date_trunc('month', placed) = date_trunc('month', now() - interval '1 month')
        GROUP BY channel ORDER BY channel""",
    "running-total": """
        SELECT day, revenue, sum(revenue) OVER (ORDER BY day) AS to_date,
               avg(revenue) OVER (ORDER BY day ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS weekly_mean
        FROM (SELECT CAST(placed AS date) AS day, sum(amount) AS revenue FROM orders
              WHERE placed >= now() - interval '6 months' GROUP BY 1) AS days ORDER BY day""",
    "watermark": """
        SELECT status, count(*) AS orders, max(placed) AS latest
        FROM orders WHERE placed > (SELECT max(finished) FROM loads) GROUP BY status ORDER BY status""",
    "top-products": """
        SELECT product_id, sum(amount) AS revenue, sum(quantity) AS items
        FROM orders WHERE extract(year FROM placed) = extract(year FROM current_date) - 1 AND status <> 'returned'
        GROUP BY product_id ORDER BY revenue DESC, product_id LIMIT 10""",
    "latest-orders": """
        SELECT id, placed, customer_id, amount
        FROM orders WHERE status = 'open' ORDER BY placed DESC, id DESC LIMIT 50 OFFSET 50""",
    "order-sizes": """
        SELECT CASE WHEN amount < 50 THEN 'small' WHEN amount < 250 THEN 'medium' ELSE 'large' END AS size,
               count(*) AS orders, avg(amount) AS basket, sum(CASE WHEN channel = 'app' THEN 1 ELSE 0 END) AS by_app
        FROM orders WHERE placed BETWEEN current_date - interval '1 year' AND current_date GROUP BY 1 ORDER BY 1""",
}

# PostgreSQL has `stores` as a table, and Tenon as a CSV file.
JOINS = {
    "join": """
        SELECT s.region, count(*) AS orders, sum(o.amount) AS revenue, avg(o.amount) AS basket
        FROM orders o JOIN stores s ON s.store_id = o.store_id GROUP BY s.region ORDER BY s.region""",
}
