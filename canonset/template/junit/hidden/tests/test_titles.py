from titles import shorten


def test_a_title_that_fits_is_kept():
    assert shorten("Dune", 4) == "Dune"
    assert shorten("Emma", 10) == "Emma"


def test_the_dots_count_towards_the_width():
    assert shorten("Middlemarch", 9) == "Middle..."
