import unittest

from calc import add


class Add(unittest.TestCase):
    def test_small(self):
        self.assertEqual(add(1, 2), 3)
