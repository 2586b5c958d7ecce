package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
)

// lookCounter is a context that ends after AwaitQuit has looked a number of
// times, so that no test depends on the clock.
type lookCounter struct {
	context.Context
	left   int
	onLook func()
}

func (c *lookCounter) Done() <-chan struct{} {
	c.onLook()
	c.left--
	if c.left >= 0 {
		return nil
	}
	done := make(chan struct{})
	close(done)
	return done
}

func (c *lookCounter) Err() error { return context.Canceled }

func TestAwaitQuit(t *testing.T) {
	defer func(was time.Duration) { lookEvery = was }(lookEvery)
	lookEvery = time.Millisecond
	dir := write(t, files{
		"d/DSH.exe": "", "d/resources/app.asar": "", "d/resources/app-update.yml": "provider: x\r\nupdaterCacheDirName: dsh-desktop-updater\r\n",
		"dsh-desktop-updater/pending/x": "", "chat-updater/pending/x": "",
	})
	in := find(t, filepath.Join(dir, "d"))
	waits := func(looks int, onLook func()) bool {
		err := in.AwaitQuit(&lookCounter{t.Context(), looks, onLook})
		if !errors.Is(err, context.Canceled) {
			fixtures.Check(t, err)
		}
		return err != nil
	}
	if !waits(quietLooks-1, func() {}) || waits(quietLooks, func() {}) {
		t.Errorf("with nothing running, it must take %d looks", quietLooks)
	}
	for _, tt := range []struct {
		exe, arg string
		want     bool
	}{
		{"d/DSH.exe", "", true},
		{"dsh-desktop-updater/pending/setup.exe", "--updated", true},
		{"dpkg.exe", filepath.Join(dir, "dsh-desktop-updater/pending/dsh.deb"), true},
		{"chat-updater/pending/setup.exe", "--updated", false},
		{"d/dsh-retry-five.exe", "", false},
	} {
		stop := start(t, filepath.Join(dir, tt.exe), dir, tt.arg)
		if got := waits(2*quietLooks, func() {}); got != tt.want {
			t.Errorf("%s %s: waits = %v", tt.exe, tt.arg, got)
		}
		stop()
	}

	t.Chdir(in.Path("resources"))
	waits(quietLooks, func() {
		if here, _ := os.Getwd(); here != dir {
			t.Errorf("it waits in %s", here)
		}
	})
	if here, _ := os.Getwd(); here != in.Path("resources") {
		t.Errorf("it came back to %s", here)
	}
}
