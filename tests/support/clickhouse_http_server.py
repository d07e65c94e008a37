"""ClickHouse's HTTP interface over chdb, so that tests use the real HTTP client and the real engine.

Usage: python clickhouse_http_server.py PORT DIRECTORY
"""

import re
import sys
import tempfile

import chdb
from aiohttp import web

engine = chdb.connect(sys.argv[2])


async def handle_query(request):
    if request.headers.get("Authorization") != "Basic ZW5kZXJzOnNlc2FtZQ==":
        return web.Response(status=403, text="Code: 516. Authentication failed")
    body = await request.read()
    text = request.query.get("query", "").encode() + b"\n" + body
    parameters = {name[6:]: value for name, value in request.query.items() if name.startswith("param_")}
    try:
        engine.query(f"USE {request.query.get('database', 'default')}")
        if insert := re.match(rb"\s*(INSERT INTO .*?) FORMAT (\w+)\s+", text, re.DOTALL):
            with tempfile.NamedTemporaryFile() as rows:
                rows.write(text[insert.end() :])
                rows.flush()
                engine.query(f"{insert[1].decode()} FROM INFILE '{rows.name}' FORMAT {insert[2].decode()}")
            return web.Response()
        query, _, output = text.decode().partition("\n FORMAT ")
        return web.Response(body=engine.query(query, output or "TabSeparated", params=parameters).bytes())
    except Exception as error:
        return web.Response(status=500, text=str(error))


app = web.Application(client_max_size=2**30)
app.router.add_route("*", "/", handle_query)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=lambda _: print("ready", flush=True))
