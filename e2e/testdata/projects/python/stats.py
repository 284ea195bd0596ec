"""Sums squares in worker processes and keeps them in SQLite."""

import multiprocessing
import sqlite3


def square(n):
    return n * n


def total(numbers):
    with multiprocessing.Pool(2) as pool:
        squares = pool.map(square, numbers)
    db = sqlite3.connect(":memory:")
    db.execute("create table squares (n)")
    db.executemany("insert into squares values (?)", [(n,) for n in squares])
    return db.execute("select sum(n) from squares").fetchone()[0]
