version: "2"
sql:
  - engine: sqlite
    schema: migrations
    queries: queries.sql
    gen:
      go:
        package: db
        out: db
        emit_prepared_queries: true
