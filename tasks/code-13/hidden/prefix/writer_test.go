package prefix_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"example.test/logs/prefix"
)

const (
	text     = "up\n\nready\nbye"
	labelled = "db| up\ndb| \ndb| ready\ndb| bye"
)

var errFull = errors.New("the disk is full")

// failingOnce fails the first write that would take it past limit bytes.
type failingOnce struct {
	got    []byte
	limit  int
	failed bool
}

func (f *failingOnce) Write(p []byte) (int, error) {
	if room := f.limit - len(f.got); !f.failed && len(p) > room {
		f.got, f.failed = append(f.got, p[:room]...), true
		return room, errFull
	}
	f.got = append(f.got, p...)
	return len(p), nil
}

func TestOutput(t *testing.T) {
	for _, c := range []struct {
		name   string
		writes []string
		want   string
	}{
		{"whole lines", []string{"a\n", "b\nc\n"}, "db| a\ndb| b\ndb| c\n"},
		{"empty lines", []string{"\n\n"}, "db| \ndb| \n"},
		{"an empty write", []string{"", "a\n", ""}, "db| a\n"},
		{"an unfinished line", []string{"a"}, "db| a"},
		{"a line in two writes", []string{"a", "b\n"}, "db| ab\n"},
		{"a byte at a time", strings.Split(text, ""), labelled},
	} {
		t.Run(c.name, func(t *testing.T) {
			var out strings.Builder
			w := prefix.NewWriter(&out, "db| ")
			for _, piece := range c.writes {
				if _, err := w.Write([]byte(piece)); err != nil {
					t.Fatal(err)
				}
			}
			if out.String() != c.want {
				t.Errorf("got %q, want %q", out.String(), c.want)
			}
		})
	}
}

func TestTheCountLeavesOutThePrefix(t *testing.T) {
	n, err := prefix.NewWriter(io.Discard, "db| ").Write([]byte(text))
	if n != len(text) || err != nil {
		t.Errorf("got %d, %v, want %d, nil", n, err, len(text))
	}
}

func TestAFailureStopsTheWrite(t *testing.T) {
	for limit := range labelled {
		out := &failingOnce{limit: limit}
		_, err := prefix.NewWriter(out, "db| ").Write([]byte(text))
		if !errors.Is(err, errFull) || string(out.got) != labelled[:limit] {
			t.Fatalf("failing after %d bytes: wrote %q and returned %v", limit, out.got, err)
		}
	}
}

func TestWritingTheRestAfterAFailure(t *testing.T) {
	for limit := range labelled {
		out := &failingOnce{limit: limit}
		w := prefix.NewWriter(out, "db| ")
		n, _ := w.Write([]byte(text))
		if n > len(text) {
			t.Fatalf("failing after %d bytes: counted %d of %d bytes", limit, n, len(text))
		}
		if _, err := w.Write([]byte(text[n:])); err != nil || string(out.got) != labelled {
			t.Fatalf("failing after %d bytes: got %q, %v, want %q", limit, out.got, err, labelled)
		}
	}
}
