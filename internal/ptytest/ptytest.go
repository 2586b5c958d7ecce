//go:build unix

// Package ptytest lets a test use a program through a real pseudo-terminal, as
// a person would.
package ptytest

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A Terminal has a program running on it.
type Terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	keys   *os.File
	output chan string // closed when the program has let go of the terminal
	exited chan struct{}
	// screen is all the output so far, and seen how much of it, without its
	// spacing, lies before the end of the last expected text.
	screen string
	seen   int
}

// Start runs cmd on a new terminal of 80 columns, until the test ends at most.
// If cmd has a standard input already, it keeps it.
func Start(t *testing.T, cmd *exec.Cmd) *Terminal {
	t.Helper()
	attrs := cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	attrs.Setsid, attrs.Setctty, attrs.Ctty = true, true, 1
	keys, err := pty.StartWithAttrs(cmd, &pty.Winsize{Rows: 200, Cols: 80}, attrs)
	if err != nil {
		t.Fatal(err)
	}
	term := &Terminal{t: t, cmd: cmd, keys: keys, output: make(chan string, 1<<12), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Exit looks at the code
		close(term.exited)
	}()
	go func() {
		defer close(term.output)
		for buf := make([]byte, 1<<12); ; {
			n, err := keys.Read(buf)
			if term.output <- string(buf[:n]); err != nil {
				return
			}
		}
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-term.exited
		_ = keys.Close()
	})
	return term
}

// spacing matches white space, and the cursor moves that Wine prints in its place.
var spacing = regexp.MustCompile(`\s|\x1b\[[0-9;?]*[A-Za-z]`)

func squeeze(text string) string { return spacing.ReplaceAllString(text, "") }

// read takes more output, or reports that there is no more. Its limit is only
// there to name a hang.
func (term *Terminal) read() bool {
	term.t.Helper()
	select {
	case text, ok := <-term.output:
		term.screen += text
		return ok
	case <-time.After(3 * time.Minute):
		term.t.Fatalf("the program is stuck at:\n%s", term.screen)
		return false
	}
}

// Expect waits for each text in turn, however it is spaced or folded.
func (term *Terminal) Expect(texts ...string) {
	term.t.Helper()
	for _, text := range texts {
		for {
			rest := squeeze(term.screen)
			if at := strings.Index(rest[min(term.seen, len(rest)):], squeeze(text)); at >= 0 {
				term.seen += at + len(squeeze(text))
				break
			}
			if !term.read() {
				term.t.Fatalf("want %q next on the screen:\n%s", text, term.screen)
			}
		}
	}
}

// Type sends keys, in which "\r" is Enter.
func (term *Terminal) Type(keys string) {
	term.t.Helper()
	if _, err := term.keys.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// Stays fails the test if the program ends by itself in the next moments.
func (term *Terminal) Stays() {
	term.t.Helper()
	select {
	case <-term.exited:
		term.t.Fatalf("the program did not wait at:\n%s", term.screen)
	case <-time.After(time.Second):
	}
}

// Exit waits for the program to end with code, and returns all that it printed.
func (term *Terminal) Exit(code int) string {
	term.t.Helper()
	for term.read() {
	}
	<-term.exited
	if got := term.cmd.ProcessState.ExitCode(); got != code {
		term.t.Fatalf("exit code %d, want %d, after:\n%s", got, code, term.screen)
	}
	return term.screen
}
