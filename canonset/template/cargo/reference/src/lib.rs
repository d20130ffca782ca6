pub fn shorten(title: &str, width: usize) -> String {
    if title.chars().count() <= width {
        return title.to_string();
    }
    title.chars().take(width - 3).collect::<String>() + "..."
}
