"""All of SQLAlchemy's inspector, reflection, and pandas on top of them."""

import re
import sys

import pandas
import sqlalchemy

SCHEMAS = {None: ("customers", "emp", "kinds", "totals", "best"), "sales": ("orders", "dated")}
OF_TABLE = "columns pk_constraint foreign_keys indexes unique_constraints check_constraints table_comment"


def show(label: str, value: object) -> None:
    # Tenon keeps an expression as it was written, and PostgreSQL adds brackets and casts.
    print(label, re.sub(r"::(numeric|text)|[()]", "", repr(value)))


def inspect(engine: sqlalchemy.Engine) -> None:
    inspector = sqlalchemy.inspect(engine)
    show("schemas", (inspector.default_schema_name, sorted(inspector.get_schema_names()), inspector.has_schema("x")))
    show("temporary", (inspector.get_temp_table_names(), inspector.get_temp_view_names()))
    show("types", (inspector.get_enums("*"), inspector.get_domains(), inspector.has_type("mood")))
    show("has", [inspector.has_table("emp"), inspector.has_table("x"), inspector.has_sequence("tickets")])
    show("has index", [inspector.has_index("customers", name) for name in ("one_name", "x")])
    for schema, tables in SCHEMAS.items():
        for kind in ("table", "view", "materialized_view", "sequence", "foreign_table"):
            show(f"{schema} {kind}", sorted(getattr(inspector, f"get_{kind}_names")(schema)))
        show("sorted", [name for name, _ in inspector.get_sorted_table_and_fkc_names(schema)])
        for part in OF_TABLE.split():
            show(f"{schema} all {part}", sorted(getattr(inspector, f"get_multi_{part}")(schema), key=str))
            for table in tables:
                found = getattr(inspector, f"get_{part}")(table, schema)
                for each in found if isinstance(found, list) else [found]:
                    show(f"{table} {part}", each)
    with engine.connect() as connection:
        definition = inspector.get_view_definition("totals").rstrip(";")
        show("view", sorted(connection.exec_driver_sql(definition)))
        oid = inspector.get_table_oid("emp")
        show("oid", connection.exec_driver_sql(f"SELECT {oid}::oid::regclass::text").scalar())


def use_tables(engine: sqlalchemy.Engine) -> None:
    reflected = sqlalchemy.MetaData()
    reflected.reflect(engine, views=True)
    emp, dept = reflected.tables["emp"], reflected.tables["dept"]
    joined = sqlalchemy.select(emp.c.name, dept.c.dname).join_from(emp, dept).where(emp.c.empno > 1).order_by("name")
    with engine.connect().execution_options(stream_results=True, isolation_level="REPEATABLE READ") as connection:
        show("joined", connection.execute(joined).all())
    made = sqlalchemy.Table(
        "made",
        sqlalchemy.MetaData(),
        sqlalchemy.Column("id", sqlalchemy.Integer, primary_key=True, comment="Its number"),
        sqlalchemy.Column("size", sqlalchemy.Enum("s", "l", name="size"), index=True),
    )
    made.metadata.create_all(engine)
    with engine.begin() as connection:
        insert = made.insert().returning(made.c.id, sort_by_parameter_order=True)
        show("inserted", connection.execute(insert, [{"size": "l"}, {"size": "s"}]).all())
    made.metadata.drop_all(engine)


def use_pandas(engine: sqlalchemy.Engine) -> None:
    frame = pandas.read_sql_table("kinds", engine, columns=["id", "b", "l", "n", "d", "t", "dt", "ts", "tz"])
    show("read", (frame.dtypes.to_dict(), frame.to_dict("records")))
    for mode in ("replace", "replace", "append"):
        frame.to_sql(
            "From pandas", engine, schema="sales", if_exists=mode, method="multi" if mode == "append" else None
        )
    again = pandas.read_sql('SELECT * FROM sales."From pandas" ORDER BY id', engine, chunksize=4)
    show("written", [chunk.to_dict("records") for chunk in again])


for driver in ("psycopg2", "psycopg"):
    engine = sqlalchemy.create_engine(sys.argv[1].replace("postgresql", f"postgresql+{driver}"))
    inspect(engine)
    use_tables(engine)
    use_pandas(engine)
