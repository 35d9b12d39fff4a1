"""connectorx, in each of its protocols, whole and in partitions."""

import sys

import connectorx

COLUMNS = "id, s, i, l, n, r, d, t, v, c, dt, tm, ts::timestamp(0), tz, u"

for protocol in ("binary", "csv", "cursor", "simple"):
    for query in (f"SELECT {COLUMNS} FROM kinds WHERE id <> 2 ORDER BY id", "SELECT * FROM emp WHERE empno < 0"):
        frame = connectorx.read_sql(sys.argv[1], query, protocol=protocol)
        print(protocol, frame.dtypes.to_dict(), frame.to_dict("records"))
print(
    connectorx.read_sql(
        sys.argv[1], "SELECT name, mood, notes, b, y FROM customers JOIN kinds USING (id) ORDER BY 1"
    ).to_dict("records")
)
parts = connectorx.read_sql(
    sys.argv[1], "SELECT i FROM generate_series(1, 50000) AS i", partition_on="i", partition_num=3
)
print(len(parts), parts["i"].sum())
