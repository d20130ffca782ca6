// This file joins the package testing through an overlay, and drivers/go_hooks.py adds the calls
// to it. It talks to the driver on a socket, so nothing that a test prints is taken for a result.
//
// A message is one line: the token, then the hexadecimal form of each word.

package testing

import (
	"bufio"
	"fmt"
	"os"
	"sort"
	"strings"
	"sync"
	"syscall"
)

const canonsetLongestText = 4000

type canonsetChannel struct {
	sync.Mutex
	token   string
	socket  *os.File
	replies *bufio.Reader
}

// This is nil in a copy of the test binary that a test has started itself.
var canonset = canonsetConnect()

func canonsetConnect() *canonsetChannel {
	var descriptor int
	var token string
	if _, err := fmt.Sscan(os.Getenv("CANONSET_GO_CHANNEL"), &descriptor, &token); err != nil {
		return nil
	}
	os.Unsetenv("CANONSET_GO_CHANNEL")
	syscall.CloseOnExec(descriptor)
	socket := os.NewFile(uintptr(descriptor), "canonset")
	return &canonsetChannel{token: token, socket: socket, replies: bufio.NewReader(socket)}
}

func (c *canonsetChannel) write(words []string) {
	line := "\n" + c.token
	for _, word := range words {
		line += fmt.Sprintf(" %x", word)
	}
	c.socket.WriteString(line + "\n")
}

func (c *canonsetChannel) tell(kind, test, text string) {
	if c == nil {
		return
	}
	c.Lock()
	defer c.Unlock()
	c.write([]string{kind, test, text[:min(len(text), canonsetLongestText)]})
}

func (c *canonsetChannel) ask(words ...string) string {
	c.Lock()
	defer c.Unlock()
	c.write(words)
	reply, _ := c.replies.ReadString('\n')
	return strings.TrimSpace(reply)
}

// plan reports the package's tests, and puts them in the order that the driver gives.
func (c *canonsetChannel) plan(tests []InternalTest, targets []InternalFuzzTarget, examples []InternalExample) {
	if c == nil {
		return
	}
	words := []string{"plan"}
	for _, test := range tests {
		words = append(words, test.Name)
	}
	for _, target := range targets {
		words = append(words, target.Name)
	}
	for _, example := range examples {
		words = append(words, example.Name)
	}
	place := map[string]int{}
	for n, name := range strings.Fields(c.ask(words...)) {
		place[name] = n
	}
	sort.SliceStable(tests, func(i, j int) bool { return place[tests[i].Name] < place[tests[j].Name] })
}

func (c *canonsetChannel) wants(test string) bool {
	return c == nil || c.ask("wants", test) == "yes"
}

func (c *canonsetChannel) testEnded(test *common) {
	status := "pass"
	if test.Failed() {
		status = "fail"
	} else if test.Skipped() {
		status = "skip"
	}
	c.tell("end", test.name, status)
}

func (c *canonsetChannel) exampleEnded(example *InternalExample, output string, passed bool, recovered any) {
	status := "fail"
	if recovered != nil {
		c.tell("panic", example.Name, fmt.Sprint(recovered))
	} else if passed {
		status = "pass"
	} else {
		c.tell("log", example.Name, fmt.Sprintf("got %q, want %q", output, example.Output))
		c.tell("fail", example.Name, "")
	}
	c.tell("end", example.Name, status)
}
