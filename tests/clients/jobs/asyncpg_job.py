"""asyncpg: its search for types, prepared statements, cursors, COPY and its pool."""

import asyncio
import datetime
import io
import sys

import asyncpg


async def read(connection: asyncpg.Connection) -> None:
    for table in ("kinds", "customers", "sales.orders"):
        print(await connection.fetch(f"SELECT * FROM {table} ORDER BY id"))
    prepared = await connection.prepare("SELECT name FROM customers WHERE mood = ANY($1) AND joined < $2 ORDER BY 1")
    print(prepared.get_parameters()[1:], prepared.get_attributes())
    print(await prepared.fetch(["sad", "glad"], datetime.date(2030, 1, 1)))
    print(await connection.fetchval("SELECT ($1::place).street", ("Low St", 2)))
    async with connection.transaction(isolation="repeatable_read", readonly=True):
        cursor = await connection.cursor("SELECT generate_series(1, $1::int)", 9000)
        print(await cursor.fetch(2), await cursor.forward(4000), await cursor.fetchrow())
        print(sum([row[0] async for row in connection.cursor("SELECT generate_series(1, 500)", prefetch=70)]))


async def write(connection: asyncpg.Connection) -> None:
    await connection.execute("CREATE TABLE again AS SELECT * FROM kinds LIMIT 0")
    print(await connection.copy_records_to_table("again", records=await connection.fetch("TABLE kinds")))
    await connection.executemany("INSERT INTO again (id, t) VALUES ($1, $2)", [(4, "a"), (5, None)])
    try:
        async with connection.transaction():
            await connection.execute("DELETE FROM again")
            await connection.execute("INSERT INTO customers (name) VALUES ('Ada')")
    except asyncpg.UniqueViolationError as error:
        print(error.sqlstate)
    copied = io.BytesIO()
    print(await connection.copy_from_query("TABLE again ORDER BY id", output=copied, format="csv"), copied.getvalue())
    try:
        await connection.execute(
            "SELECT count(*) FROM generate_series(1, 99999) a, generate_series(1, 9999999) b WHERE a * 1.0 * b % 7 = 3",
            timeout=0.3,
        )
    except asyncio.exceptions.TimeoutError:
        print("stopped", await connection.fetchval("SELECT 1"))


async def main() -> None:
    async with asyncpg.create_pool(sys.argv[1], min_size=1, max_size=1) as pool:
        for job in (read, write, read):
            async with pool.acquire() as connection:
                await job(connection)


asyncio.run(main())
