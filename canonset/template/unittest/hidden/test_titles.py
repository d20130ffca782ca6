import unittest

from titles import shorten


class Shorten(unittest.TestCase):
    def test_a_title_that_fits_is_kept(self):
        self.assertEqual(shorten("Dune", 4), "Dune")
        self.assertEqual(shorten("Emma", 10), "Emma")

    def test_the_dots_count_towards_the_width(self):
        self.assertEqual(shorten("Middlemarch", 9), "Middle...")
