package titles

import "testing"

func TestATitleThatFitsIsKept(t *testing.T) {
	for _, width := range []int{4, 10} {
		if got := Shorten("Dune", width); got != "Dune" {
			t.Errorf("got %q at width %d", got, width)
		}
	}
}

func TestTheDotsCountTowardsTheWidth(t *testing.T) {
	if got, want := Shorten("Middlemarch", 9), "Middle..."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
