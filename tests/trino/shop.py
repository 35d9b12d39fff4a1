"""Orders in PostgreSQL, and their customers in MariaDB."""

from tests.trino.cluster import ClusterTest

ORDERS = """
DROP TABLE IF EXISTS orders;
CREATE TABLE orders AS SELECT n AS id, n * 7919::bigint % 21000 AS customer, (n % 9973 / 100.0)::numeric(9,2) AS amount
FROM generate_series(1, 200000) n;
ANALYZE orders
"""
CUSTOMERS = (
    "CREATE OR REPLACE TABLE customers (id int PRIMARY KEY, city varchar(9)) "
    "SELECT seq AS id, elt(1 + seq % 5, 'Oslo', 'oslo', 'Oslo ', 'Öslo') AS city FROM seq_1_to_20000",
    "ANALYZE TABLE customers",
)
JOIN = (
    "SELECT city, count(*), sum(amount), max(amount) FROM orders o JOIN customers c ON c.id = o.customer "
    "GROUP BY city ORDER BY city"
)
TRINO = "SET engine = 'trino'"


class ShopTest(ClusterTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.on_postgres(ORDERS)
        cls.on_mariadb(*CUSTOMERS)

    def setUp(self):
        super().setUp()
        self.rows("CREATE FOREIGN TABLE orders () SERVER pg", "CREATE FOREIGN TABLE customers () SERVER my")
