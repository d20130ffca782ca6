from feedline import Decoder, Event


def decode(chunks):
    decoder = Decoder()
    return [event for chunk in chunks for event in decoder.feed(chunk)]


def check(stream, *expected):
    if isinstance(stream, str):
        stream = stream.encode()
    assert decode([stream]) == list(expected)
    assert decode(bytes([byte]) for byte in stream) == list(expected)
    for cut in range(len(stream)):
        assert decode([stream[:cut], b"", stream[cut:]]) == list(expected), f"cut at {cut}"


def test_fields():
    check(
        "event: add\nid: 7\ndata: a: 1\ndata:b\n\ndata: c\n\nid\nevent:\ndata: d\n\n",
        Event("a: 1\nb", "add", "7"),
        Event("c", "message", "7"),
        Event("d", "message", ""),
    )


def test_comments_and_unknown_fields():
    check("\n: ping\n\nData: x\n data: y\ndata : z\nretry: 5\ndata: a\n\n", Event("a"))


def test_empty_data_is_an_event():
    check("data\n\ndata:\ndata:\n\ndata: unfinished\n", Event(""), Event("\n"))


def test_invalid_bytes_are_replaced():
    check(b"data: a\xffb\xc3\n\n", Event("a\ufffdb\ufffd"))


def test_only_cr_and_lf_end_lines():
    check("data: a\x0bb\x0cc\x1cd\n\n", Event("a\x0bb\x0cc\x1cd"))


def test_characters_across_chunks():
    text = "caf\xe9 \u2028 \x85 \U0001f600"
    check(f"data: {text}\n\n", Event(text))


def test_only_the_first_byte_order_mark_is_dropped():
    check("\ufeffdata: \ufeffa\n\n\ufeffdata: b\n\n", Event("\ufeffa"))
    check("\ufeff\ufeffdata: a\n\n")
    check("\n\ufeffdata: a\n\n")


def test_only_one_space_is_dropped():
    check("data:   a \ndata:\tb\nevent:  c\nid: d \n\n", Event("  a \n\tb", " c", "d "))


def test_crlf():
    check("data: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n", Event("a\nb"), Event("c"))


def test_mixed_line_endings():
    check("data: a\rdata: b\r\rdata: c\n\rdata: d\r\n\n", Event("a\nb"), Event("c"), Event("d"))


def test_event_is_returned_as_soon_as_it_is_complete():
    decoder = Decoder()
    assert decoder.feed(b"data: a\r\n") == []
    assert decoder.feed(b"\r") == [Event("a")]
    assert decoder.feed(b"\n") == []


def test_event_without_data_clears_its_type_and_keeps_its_id():
    check("event: ping\nid: 3\n\ndata: a\n\n", Event("a", "message", "3"))
