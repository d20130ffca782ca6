use titles::shorten;

#[test]
fn a_title_that_fits_is_kept() {
    assert_eq!(shorten("Dune", 4), "Dune");
    assert_eq!(shorten("Emma", 10), "Emma");
}

#[test]
fn the_dots_count_towards_the_width() {
    assert_eq!(shorten("Middlemarch", 9), "Middle...");
}
