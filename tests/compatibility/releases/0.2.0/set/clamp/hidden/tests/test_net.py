def test_fetch():
    raise ConnectionError
