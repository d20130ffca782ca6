package titles

// Shorten cuts a title that has more than width characters.
func Shorten(title string, width int) string {
	letters := []rune(title)
	if len(letters) <= width {
		return title
	}
	return string(letters[:width-3]) + "..."
}
