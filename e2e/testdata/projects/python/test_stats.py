import asyncio
import sys
import unittest

import stats


class StatsTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(stats.total([1, 2, 3]), 14)

    def test_runs_in_the_virtualenv(self):
        self.assertNotEqual(sys.prefix, sys.base_prefix)

    def test_subprocess(self):
        async def run():
            child = await asyncio.create_subprocess_exec(sys.executable, "-c", "exit(3)")
            return await child.wait()

        self.assertEqual(asyncio.run(run()), 3)
