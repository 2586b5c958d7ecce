//go:build wine && linux

// Package wine runs the Windows program, Windows' Node and the Windows dsh under Wine. As root:
//
//	go test -tags wine ./e2e/wine
//
// With -run '^$' it only fetches what it needs.
package wine

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"dsh-retry-five/fixtures"
)

// workVariable names the folder of a run, for the process that runs its tests.
const workVariable = "RETRY_FIVE_WINE_WORK"

// debian is the root folder of Wine's processes. They see the temporary folder
// and the checkout at the same paths as the tests do.
var debian string

func TestMain(m *testing.M) {
	work := os.Getenv(workVariable)
	if work == "" {
		if err := runUnshared(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := mountDebian(work); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// runUnshared runs the tests in a process with mounts of its own. So nobody who
// deletes the cache or the temporary folder can reach /dev, /proc or the
// checkout through them, and no process of Wine's outlives the tests.
func runUnshared() error {
	if os.Geteuid() != 0 {
		return errors.New("these tests need root, for debootstrap and chroot")
	}
	// A fixture's lock lies in the temporary folder, which that process shares with no other.
	for _, fetch := range []func() (string, error){fixtures.Wine, fixtures.WindowsDSH, fixtures.WindowsNode, fixtures.Harness, fixtures.Tools} {
		if _, err := fetch(); err != nil {
			return err
		}
	}
	work, err := os.MkdirTemp("", "retry-five-wine-")
	if err != nil {
		return err
	}
	defer os.Remove(work)
	cmd := fixtures.Unshared(os.Args[0], os.Args[1:]...)
	cmd.Env = append(os.Environ(), workVariable+"="+work)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// mountDebian lays a writable layer over the cached Debian, which stays as it is.
// All that a run writes is in memory, and goes with its mounts.
func mountDebian(work string) error {
	if os.Getpid() != 1 {
		return fmt.Errorf("%s is not for setting by hand", workVariable)
	}
	cached, err := fixtures.Wine()
	if err != nil {
		return err
	}
	debian = work + "/debian"
	upper, scratch, temp := work+"/upper", work+"/scratch", work+"/temp"
	if err := mount("tmpfs", work, 0, ""); err != nil {
		return err
	}
	if err := cmp.Or(os.Mkdir(upper, 0o755), os.Mkdir(scratch, 0o755), os.Mkdir(temp, 0o755), os.Setenv("TMPDIR", temp)); err != nil {
		return err
	}
	if err := mount("overlay", debian, 0, "lowerdir="+cached+",upperdir="+upper+",workdir="+scratch); err != nil {
		return err
	}
	for _, dir := range []string{"/dev", "/proc", temp, fixtures.Checkout()} {
		if err := mount(dir, filepath.Join(debian, dir), unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return err
		}
	}
	return nil
}

// mount takes the kind of a file system, or the folder to bind.
func mount(what, dir string, flags uintptr, options string) error {
	if err := cmp.Or(os.MkdirAll(dir, 0o755), unix.Mount(what, dir, what, flags, options)); err != nil {
		return fmt.Errorf("cannot mount %s on %s: %w", what, dir, err)
	}
	return nil
}
