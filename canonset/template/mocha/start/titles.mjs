export function shorten(title, width) {
  if (title.length <= width) return title;
  return `${title.slice(0, width)}...`;
}
