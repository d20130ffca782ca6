// Package prefix labels the lines of a stream.
package prefix

import (
	"bytes"
	"io"
)

var newline = []byte("\n")

// Writer puts a prefix before each line that is written to it.
type Writer struct {
	out    io.Writer
	prefix string
}

// NewWriter returns a Writer that writes to out.
func NewWriter(out io.Writer, prefix string) *Writer {
	return &Writer{out: out, prefix: prefix}
}

// Write implements io.Writer.
func (w *Writer) Write(p []byte) (int, error) {
	written := 0
	for _, line := range bytes.SplitAfter(p, newline) {
		if len(line) == 0 {
			continue
		}
		n, err := io.WriteString(w.out, w.prefix+string(line))
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
