//go:build linux && servers

// Package servers_test runs the whole real dsh command against llama-server,
// nginx and LiteLLM, without retries of ours and with them. See
// docs/testing.md.
package servers_test

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// programVariable holds the path of our program, once the tests are isolated.
const programVariable = "RETRY_FIVE_ISOLATED_PROGRAM"

func TestMain(m *testing.M) {
	log.SetFlags(0)
	if os.Getenv(programVariable) == "" {
		if err := runIsolated(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := raiseLoopback(); err != nil {
		log.Fatal("cannot bring up loopback: ", err)
	}
	dshtest.Main(m)
}

// runIsolated fetches all that the tests need, and then runs them in a network
// of their own that has only loopback. There no server's defaults can reach
// another host, and nobody else takes the port of a server that is down.
func runIsolated() error {
	for _, fetch := range []func() (string, error){fixtures.Node, fixtures.V021.Whole, fixtures.Servers, fixtures.SmolLM} {
		if _, err := fetch(); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", "retry-five-servers-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program, err := fixtures.Program(dir)
	if err != nil {
		return err
	}

	// Some events only wait, so three at once keep two processors busy.
	cmd := exec.Command(os.Args[0], append([]string{"-test.parallel=3"}, os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), programVariable+"="+program)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf(`these tests need user namespaces, as "unshare -rn true" does: %w`, err)
	}
	return cmd.Wait()
}

func raiseLoopback() error {
	socket, socketErr := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	request, requestErr := unix.NewIfreq("lo")
	if err := cmp.Or(socketErr, requestErr); err != nil {
		return err
	}
	defer unix.Close(socket)
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
