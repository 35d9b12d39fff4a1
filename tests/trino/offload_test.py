"""A join of PostgreSQL and MariaDB, sent to the cluster or kept here."""

from pathlib import Path

from tests.trino.shop import JOIN, TRINO, ShopTest


class OffloadTest(ShopTest):
    def test_the_join_runs_on_both_workers_and_gives_the_local_answer(self):
        local = self.rows(JOIN)
        self.assertEqual(len(local), 5)
        self.assertEqual(self.rows(TRINO, JOIN), local)
        query, state = self.queries_like("customers")[-1]
        tasks = (
            f"SELECT DISTINCT node_id FROM system.runtime.tasks WHERE query_id = '{query}' AND processed_input_rows > 0"
        )
        self.assertEqual(state, "FINISHED")
        self.assertLessEqual({"worker1", "worker2"}, {node for (node,) in self.trino.rows(tasks)})
        through_odbc = [self.odbc(f"engine={engine}").execute(JOIN).fetchall() for engine in ("local", "trino")]
        self.assertEqual(*through_odbc)

    def test_a_bound_before_the_year_1_does_not_reach_postgresql_through_the_cluster(self):
        self.on_postgres(
            "CREATE TABLE eras AS SELECT (date '0001-01-01' + n)::timestamp AS at FROM generate_series(0, 9) n"
        )
        self.rows("CREATE FOREIGN TABLE eras () SERVER pg")
        for bound in ("(SELECT min(at) FROM eras) - interval '24 hours'", "'0044-03-15 BC'"):
            self.assertEqual(self.rows(TRINO, f"SELECT count(*) FROM eras WHERE at > {bound}"), ["10"])

    def test_an_order_by_an_aggregate_of_a_subquerys_column_that_is_also_selected(self):
        first = "SELECT id FROM customers ORDER BY id LIMIT 3"
        query = f"SELECT id, max(id + 1) FROM ({first}) c GROUP BY id ORDER BY max(id + 1) DESC"
        self.assertEqual(self.rows(TRINO, query), self.rows(query))

    def test_the_plan_says_what_ran_where_and_why(self):
        plan = self.plan(TRINO, JOIN)
        self.assert_sent_whole(plan)
        self.assertEqual((plan["server"], sorted(plan["offloaded"])), ("lake", ["customers", "orders"]))
        self.assertEqual(plan["reason"], "engine is trino")
        self.assertEqual({scan["server"] for scan in self.operators(JOIN, "RemoteQuery")}, {"pg", "my"})
        self.assertEqual(self.plan(TRINO, "SET pushdown = off", JOIN)["local_because"], ["pushdown is off"])

    def test_auto_goes_by_the_estimated_rows(self):
        auto = "SET engine = 'auto'"
        (kept,) = self.plan(auto, "SET offload_rows = 300000", JOIN)["local_because"]
        self.assertRegex(kept, r"reads about 2\d{5} rows, under offload_rows \(300000\)")
        sent = self.plan(auto, "SET offload_rows = 200000", JOIN)
        self.assert_sent_whole(sent)
        self.assertIn("at least offload_rows (200000)", sent["reason"])
        (alone,) = self.plan(auto, "SET offload_rows = 1", "SELECT count(*) FROM orders")["local_because"]
        self.assertIn("joins no two sources", alone)

    def test_small_tables_travel_with_the_query(self):
        Path("cities.csv").write_text('city,note\nOslo,"it\'s ""x"" \\ \');--"\nÖslo,\n', "utf-8")
        setup = ("CREATE TEMP TABLE wanted AS SELECT n * 3 AS id FROM generate_series(1, 5000) n",)
        query = (
            "SELECT note, count(*) FROM orders o JOIN customers c ON c.id = o.customer JOIN 'cities.csv' USING (city) "
            "JOIN wanted w ON w.id = c.id GROUP BY note ORDER BY note"
        )
        plan = self.plan(TRINO, *setup, query)
        self.assert_sent_whole(plan)
        self.assertEqual(sorted(plan["carried"]), ["cities.csv", "wanted"])
        self.assertEqual(len(local := self.rows(*setup, query)), 2)
        self.assertEqual(self.rows(TRINO, *setup, query), local)

    def test_a_large_file_is_joined_here_to_what_the_cluster_gives(self):
        self.rows("COPY (SELECT n AS id, n % 3 AS lot FROM generate_series(1, 300000) n) TO 'lots.parquet'")
        query = (
            "SELECT lot, count(*), max(city) FROM 'lots.parquet' l JOIN orders o USING (id) "
            "JOIN customers c ON c.id = o.customer WHERE amount < 1 GROUP BY lot ORDER BY lot"
        )
        self.assertIn('"lots.parquet", and it cannot be carried', self.plan(TRINO, query)["local_because"][0])
        self.assertEqual(self.rows(TRINO, query), self.rows(query))

    def test_one_of_two_clusters_must_be_named(self):
        self.rows("CREATE SERVER far FOREIGN DATA WRAPPER trino OPTIONS (url 'http://127.0.0.1:1', catalog 'c')")
        self.assertIn("ADD trino_server", self.error(TRINO, JOIN))
        self.rows(*(f"ALTER SERVER {name} OPTIONS (ADD trino_server 'lake')" for name in ("pg", "my")))
        self.assertEqual(self.rows(TRINO, JOIN), self.rows(JOIN))
