-- Tenon is timed beside itself under other conditions.

-- threads_star:
SELECT d.calendar_year, t.region, p.category, count(*) AS sales, sum(s.quantity * s.price) AS revenue
FROM sales s
JOIN days d ON d.day_id = s.day_id
JOIN customers c ON c.customer_id = s.customer_id
JOIN products p ON p.product_id = s.product_id
JOIN stores t ON t.store_id = s.store_id
WHERE d.calendar_year BETWEEN 2020 AND 2023 AND c.segment IN ('segment-1', 'segment-3') AND p.size <= 30
GROUP BY d.calendar_year, t.region, p.category
ORDER BY d.calendar_year, t.region, p.category;

-- threads_large:
SELECT count(*) AS payments, sum(p.amount) AS paid, sum(a.balance) AS balances, max(p.payment_id) AS last_payment,
       min(a.holder) AS holder, max(a.address) AS address, min(a.note) AS note, max(p.reference) AS reference
FROM payments p
JOIN accounts a ON a.account_id = p.account_id;

-- cliff:
SELECT count(*) AS payments, sum(p.amount) AS paid, sum(a.balance) AS balances, max(p.payment_id) AS last_payment,
       min(a.holder) AS holder, max(a.address) AS address, min(a.note) AS note, max(p.reference) AS reference
FROM payments p
JOIN accounts a ON a.account_id = p.account_id;

-- growth:
SELECT count(*) AS payments, sum(p.amount) AS paid, sum(a.balance) AS balances, max(p.payment_id) AS last_payment,
       min(a.holder) AS holder, max(a.address) AS address, min(a.note) AS note, max(p.reference) AS reference
FROM payments p
JOIN accounts a ON a.account_id = p.account_id;

-- lookup:
SELECT /*+ LOOKUP(a, persistent='accounts', cache_directory='{scratch}') */
       count(*) AS found, sum(a.balance) AS balances, min(a.holder) AS holder, max(a.address) AS address
FROM requests r
JOIN accounts a ON a.account_id = r.account_id;

-- numeric:
SELECT shop, sum(price * (1 - discount)), max(price) FROM amounts WHERE price > 10 GROUP BY 1 ORDER BY 1;

-- peek:
SELECT * FROM flat LIMIT 5;
