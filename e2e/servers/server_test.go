//go:build linux && servers

package servers_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// A server is a port on loopback, the program that listens there if any, and
// the log of all that have.
type server struct {
	port, dir string
	// request matches the log's line for a request, and captures its status.
	request string
	// kill ends the program with SIGKILL, and waits until it has gone.
	kill func()
	// skip is how much of the log belongs to earlier tests.
	skip int
}

// ports counts the ports in use. The network is ours, so all are free.
var ports atomic.Int32

func newServer(t *testing.T, request string) *server {
	return &server{port: fmt.Sprint(20000 + ports.Add(1)), dir: t.TempDir(), request: request}
}

func (s *server) address() string { return "127.0.0.1:" + s.port }

// start runs a program of [fixtures.Servers], and waits until it logs ready.
func (s *server) start(t *testing.T, ready string, env []string, program string, args ...string) {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	fixtures.Check(t, err)
	defer log.Close()
	before := len(s.find(t, ready))

	cmd := exec.Command(filepath.Join(fixtures.Must(t, fixtures.Servers), program), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	cmd.Env = append([]string{"HOME=" + s.dir}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	ended := launch(t, cmd)
	s.kill = func() {
		_ = cmd.Process.Kill() // It may have ended already.
		<-ended
	}
	t.Cleanup(s.kill)
	if !await(t, ready, ended, func() bool { return len(s.find(t, ready)) > before }) {
		t.Fatalf("%s ended with %v:\n%s", program, cmd.ProcessState, s.log(t))
	}
}

func (s *server) log(t *testing.T) string {
	text, err := os.ReadFile(filepath.Join(s.dir, "log"))
	fixtures.Check(t, err)
	return string(text[s.skip:])
}

// find returns each match of pattern in the log, or its group if it has one.
func (s *server) find(t *testing.T, pattern string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(s.log(t), -1) {
		found = append(found, match[len(match)-1])
	}
	return found
}

// flush waits for the log to catch up, since a server may log a request after
// its reply. It asks for a page that is not there, and waits for that line.
func (s *server) flush(t *testing.T) {
	t.Helper()
	const page = "/end-of-the-test"
	response, err := http.Get("http://" + s.address() + page)
	fixtures.Check(t, err)
	response.Body.Close()
	dshtest.Eventually(t, "the end of the log", func() bool { return strings.Contains(s.log(t), page) })
}

// launch starts cmd, and returns a channel that is closed once it has ended.
func launch(t *testing.T, cmd *exec.Cmd) <-chan struct{} {
	t.Helper()
	fixtures.Check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // How it ended is in cmd.ProcessState.
		close(ended)
	}()
	return ended
}

// await waits until done says yes or ended is closed, and reports whether done did.
func await(t *testing.T, what string, ended <-chan struct{}, done func() bool) bool {
	t.Helper()
	dshtest.Eventually(t, what, func() bool {
		select {
		case <-ended:
			return true
		default:
			return done()
		}
	})
	return done()
}
