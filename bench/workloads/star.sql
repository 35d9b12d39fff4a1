-- Twenty million facts and four dimensions.

-- star:
SELECT d.calendar_year, t.region, p.category, count(*) AS sales, sum(s.quantity * s.price) AS revenue
FROM sales s
JOIN days d ON d.day_id = s.day_id
JOIN customers c ON c.customer_id = s.customer_id
JOIN products p ON p.product_id = s.product_id
JOIN stores t ON t.store_id = s.store_id
WHERE d.calendar_year BETWEEN 2020 AND 2023 AND c.segment IN ('segment-1', 'segment-3') AND p.size <= 30
GROUP BY d.calendar_year, t.region, p.category
ORDER BY d.calendar_year, t.region, p.category;
