# Its own settings download and build FreeTDS. This takes one ready-built.
name: pymssql
python: [3.13]
source: {pypi: pymssql}
libraries:
  freetds: {package: freetds}
build:
  env: {PYMSSQL_FREETDS: $PREFIX, LINK_FREETDS_STATICALLY: "NO", LINK_OPENSSL: "NO", LINK_KRB5: "NO"}
test:
  run: python -c "import pymssql; print(pymssql.version_info())"
