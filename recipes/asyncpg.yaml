# Its own tests need a PostgreSQL server and another user.
name: asyncpg
python: [3.13]
source: {pypi: asyncpg}
test:
  run: python -c "import asyncpg.protocol.protocol"
