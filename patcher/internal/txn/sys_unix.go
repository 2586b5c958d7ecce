//go:build unix

package txn

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

var (
	diskFull = []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}
	readOnly = []error{syscall.EROFS}
	// An open file can be renamed and removed.
	maybeHeld []error
)

func isHeld(string) bool { return false }

// Lock keeps other runs out of dir until the result is closed, or fails with
// [ErrLocked]. The system drops the lock when the process dies. It is taken on
// the folder itself, so there is no lock file to leave behind.
func Lock(dir string) (io.Closer, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, &fs.PathError{Op: "lock", Path: dir, Err: err}
	}
	return f, nil
}

func chown(name string, owner fs.FileInfo) {
	if stat, ok := owner.Sys().(*syscall.Stat_t); ok {
		_ = os.Lchown(name, int(stat.Uid), int(stat.Gid))
	}
}

func hasOneName(name string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(name, &stat) == nil && stat.Nlink == 1
}
