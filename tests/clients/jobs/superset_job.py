"""Apache Superset through its own API: a database, datasets, charts, SQL Lab and a CSV upload."""

import contextlib
import io
import os
import re
import sys
import tempfile
from pathlib import Path

HOME = Path(tempfile.mkdtemp())
(HOME / "config.py").write_text(
    f"SECRET_KEY = 'a key that serves only the tests of Tenon'\nSQLALCHEMY_DATABASE_URI = 'sqlite:///{HOME}/superset.db'\n"
    "WTF_CSRF_ENABLED = TALISMAN_ENABLED = RATELIMIT_ENABLED = JWT_VERIFY_SUB = False\n"
)
os.environ.update(SUPERSET_HOME=str(HOME), SUPERSET_CONFIG_PATH=str(HOME / "config.py"), SCARF_ANALYTICS="false")
GRAINS = ("PT1S", "PT1M", "PT1H", "P1D", "P1W", "P1M", "P3M", "P1Y")


def start():
    import flask_migrate
    from superset.app import create_app

    app = create_app()
    with app.app_context():
        flask_migrate.upgrade()
        security = app.appbuilder.sm
        app.appbuilder.add_permissions(update_perms=True)
        security.sync_role_definitions()
        security.add_user("admin", "An", "Admin", "admin@example.com", security.find_role("Admin"), "admin")
    client = app.test_client()
    login = client.post("/api/v1/security/login", json={"username": "admin", "password": "admin", "provider": "db"})
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {login.json['access_token']}"
    return client


def call(method: str, route: str, **options: object) -> dict:
    response = CLIENT.open(f"/api/v1/{route}", method=method, **options)
    assert response.status_code < 300, (route, response.text)
    return response.json


def show(label: str, value: object) -> None:
    print(label, re.sub(r"::(numeric|text)|[()]", "", repr(value)))


def make_dataset(schema: str, table: str) -> int:
    dataset = call("POST", "dataset/", json={"database": DATABASE, "schema": schema, "table_name": table})["id"]
    columns = call("GET", f"dataset/{dataset}")["result"]["columns"]
    show(table, sorted((each["column_name"], each["type"], each["is_dttm"]) for each in columns))
    return dataset


def chart(label: str, dataset: int, **query: object) -> None:
    asked = {"datasource": {"id": dataset, "type": "table"}, "queries": [{"row_limit": 100, **query}]}
    show(label, sorted(call("POST", "chart/data", json=asked)["result"][0]["data"], key=str))


def by_time(grain: str) -> dict:
    return {"label": "when", "sqlExpression": "placed", "columnType": "BASE_AXIS", "timeGrain": grain}


with contextlib.redirect_stdout(io.StringIO()):
    CLIENT = start()
SERVER = {"database_name": "shop", "sqlalchemy_uri": sys.argv[1]}
show("test", call("POST", "database/test_connection/", json=SERVER))
DATABASE = call("POST", "database/", json={**SERVER, "allow_file_upload": True})["id"]
show("schemas", sorted(call("GET", f"database/{DATABASE}/schemas/")["result"]))
show(
    "tables",
    [
        (each["value"], each["type"])
        for each in call("GET", f"database/{DATABASE}/tables/?q=(schema_name:public)")["result"]
    ],
)
for name in ("customers", "emp"):
    facts = call("GET", f"database/{DATABASE}/table_metadata/?name={name}&schema=public")
    show(name, {part: facts[part] for part in ("columns", "primaryKey", "foreignKeys", "indexes", "comment")})

TOTAL = {"label": "total", "expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": "amount"}}
ORDERS, DATED, KINDS = make_dataset("sales", "orders"), make_dataset("sales", "dated"), make_dataset("public", "kinds")
for grain in GRAINS:
    chart(grain, ORDERS, columns=[by_time(grain)], metrics=[TOTAL, "count"])
FILTERS = [
    {"col": "placed", "op": "TEMPORAL_RANGE", "val": "2024-02-01 : 2025-01-01"},
    {"col": "name", "op": "ILIKE", "val": "%a%"},
    {"col": "amount", "op": "IN", "val": [4, 99.99]},
]
chart("filtered", DATED, columns=[by_time("P1M"), "name"], metrics=[TOTAL], filters=FILTERS)
chart("top", DATED, columns=[by_time("P1Y"), "name"], metrics=[TOTAL], series_columns=["name"], series_limit=1)
chart("raw", KINDS, columns=["id", "b", "n", "t", "dt", "tz", "iv", "u"])
show("values", sorted(call("GET", f"datasource/table/{DATED}/column/name/values/")["result"], key=str))
SAVED = {
    "slice_name": "Sales",
    "viz_type": "echarts_timeseries_line",
    "datasource_id": DATED,
    "datasource_type": "table",
}
show("saved", call("POST", "chart/", json=SAVED)["id"])
LAB = {"database_id": DATABASE, "schema": "sales", "sql": "SELECT name, amount FROM dated ORDER BY 2"}
show("lab", call("POST", "sqllab/execute/", json=LAB)["data"])

for mode in ("fail", "replace", "append"):
    file = (io.BytesIO("day,city,visits\n2024-01-01,Zürich,3\n2024-01-02,,4\n".encode()), "visits.csv")
    form = {"file": file, "table_name": "visits", "schema": "sales", "already_exists": mode, "column_dates": "day"}
    call("POST", f"database/{DATABASE}/csv_upload/", data=form)
show("uploaded", call("POST", "sqllab/execute/", json={**LAB, "sql": "SELECT * FROM visits ORDER BY 1"})["data"])
