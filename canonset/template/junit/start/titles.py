def shorten(title, width):
    if len(title) <= width:
        return title
    return title[:width] + "..."
