package txn

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
)

// HeldLimit is how long an operation waits for a file that another program has
// open. On Windows a virus scanner opens each new file, and may keep it for seconds.
const HeldLimit = 10 * time.Second

// ErrHeld means that another program still had a file open after [HeldLimit].
// It comes in an [fs.PathError], and only on Windows.
var ErrHeld = errors.New("another program has it open")

// RemoveTemp removes a temporary folder, and waits as [Commit] does for a file in it that is held.
func RemoveTemp(dir string) error {
	return outwait(func() error { return os.RemoveAll(dir) })
}

// outwait runs op, which renames or removes the named files or folders, until
// no other program is in its way.
func outwait(op func() error, names ...string) error {
	err := op()
	for limit := time.Now().Add(HeldLimit); isAny(err, maybeHeld); err = op() {
		if time.Now().After(limit) {
			if i := slices.IndexFunc(names, isHeld); i >= 0 {
				return &fs.PathError{Op: "replace", Path: names[i], Err: ErrHeld}
			}
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}
